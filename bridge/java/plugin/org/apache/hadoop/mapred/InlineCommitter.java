package org.apache.hadoop.mapred;

import java.io.IOException;
import java.security.PrivilegedExceptionAction;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.RejectedExecutionException;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;
import org.mrbridge.Accounts;
import org.mrbridge.Internals;

/**
 * Spares a job the two JVMs that only make and remove its _temporary folder. It stands in for Hadoop's own committer
 * alone, and only while all goes well: after a kill, a failure, or an error or a delay of its own, Hadoop's tasks run as usual.
 */
final class InlineCommitter {

  private static final int MAX_THREADS = 32;
  private static final long DEADLINE_NS = TimeUnit.SECONDS.toNanos(10);

  private final JobTracker tracker;
  private final JobInProgressListener queue;
  private final Configuration conf;
  /** No queue: a job that finds every thread stuck goes to Hadoop at once. */
  private final ExecutorService files = new ThreadPoolExecutor(
    0,
    MAX_THREADS,
    1,
    TimeUnit.MINUTES,
    new SynchronousQueue<>(),
    work -> DaemonLink.thread("mrbridge-committer", work)
  );

  InlineCommitter(JobTracker tracker, JobInProgressListener queue, Configuration conf) {
    this.tracker = tracker;
    this.queue = queue;
    this.conf = conf;
  }

  /** The client asks for this only when the job has the default committer and writes to HDFS. */
  static void claim(WatchedJob watched) {
    if (watched.job.getJobConf().getBoolean("bridge.inline.commit", false)) take(watched, true);
  }

  static boolean aborted(JobInProgress job) {
    return (
      (Boolean) Internals.get(Internals.Plugin.KILLED, job) || (Boolean) Internals.get(Internals.Plugin.FAILED, job)
    );
  }

  void close() {
    files.shutdownNow();
  }

  /** Starts the set-up or the commit if one is due. Needs the JobTracker's lock. */
  void attendTo(WatchedJob watched) {
    JobInProgress job = watched.job;
    if (!watched.committedInline || job.isComplete()) return;
    if (aborted(job)) {
      take(watched, false);
      return;
    }
    if (watched.fileWork != null && !watched.fileWork.isDone()) {
      if (System.nanoTime() - watched.fileWorkSince > DEADLINE_NS) handBack(watched, new IOException("HDFS is slow"));
      return;
    }
    boolean setup = job.getStatus().getRunState() == JobStatus.PREP;
    if ((!setup && !watched.allDone()) || tracker.taskTrackers().isEmpty()) return;
    watched.fileWorkSince = System.nanoTime();
    try {
      watched.fileWork = files.submit(() -> {
        try {
          changeFiles(watched, setup);
        } catch (Throwable e) {
          handBack(watched, e);
        }
      });
    } catch (RejectedExecutionException e) {
      handBack(watched, e);
    }
  }

  static void handBack(WatchedJob watched, Throwable why) {
    if (!watched.committedInline) return;
    JobQueueTaskScheduler.LOG.warn(
      "mrbridge leaves the set-up and clean-up of " + watched.job.getJobID() + " to Hadoop",
      why
    );
    take(watched, false);
  }

  /** As the job's owner, and outside the JobTracker's lock. Any call may return after the job was handed back. */
  private void changeFiles(WatchedJob watched, boolean setup) throws IOException, InterruptedException {
    JobInProgress job = watched.job;
    Path output = FileOutputFormat.getOutputPath(job.getJobConf());
    Path temporary = new Path(output, FileOutputCommitter.TEMP_DIR_NAME);
    Path success = new Path(output, "_SUCCESS");
    boolean mark = !setup && job.getJobConf().getBoolean("mapreduce.fileoutputcommitter.marksuccessfuljobs", true);
    UserGroupInformation owner = UserGroupInformation.createRemoteUser(job.getUser());
    try {
      owner.doAs(
        (PrivilegedExceptionAction<Void>) () -> {
          FileSystem fs = output.getFileSystem(conf);
          if (!setup) Accounts.verify(job.getJobConf(), conf);
          if (!watched.committedInline) return null;
          if (setup && !fs.mkdirs(temporary)) throw new IOException("could not create " + temporary);
          if (!setup) fs.delete(temporary, true);
          boolean marking = mark && fs.exists(output) && watched.committedInline;
          if (marking) fs.create(success).close();
          if (!recordSuccess(watched, setup) && marking && aborted(job)) fs.delete(success, false);
          return null;
        }
      );
    } finally {
      FileSystem.closeAllForUGI(owner);
    }
  }

  /** Books the task as launched and succeeded, which moves the job on just as a heartbeat would. */
  private boolean recordSuccess(WatchedJob watched, boolean setup) throws IOException {
    JobInProgress job = watched.job;
    synchronized (tracker) {
      synchronized (job) {
        TaskInProgress tip = setup ? job.setup[0] : job.cleanup[0];
        if (!watched.committedInline || aborted(job) || !tip.isRunnable()) return false;
        TaskTrackerStatus worker = tracker.taskTrackers().iterator().next();
        JobStatus before = (JobStatus) job.getStatus().clone();
        TaskAttemptID attempt = tip.getTaskToRun(worker.getTrackerName()).getTaskID();
        job.addRunningTaskToTIP(tip, attempt, worker, true);
        TaskStatus done = new MapTaskStatus(
          attempt,
          1f,
          1,
          TaskStatus.State.SUCCEEDED,
          "",
          "done by mrbridge",
          worker.getTrackerName(),
          TaskStatus.Phase.MAP,
          new Counters()
        );
        done.setStartTime(System.currentTimeMillis());
        done.setFinishTime(System.currentTimeMillis());
        job.updateTaskStatus(tip, done);
        queue.jobUpdated(
          new JobStatusChangeEvent(
            job,
            JobStatusChangeEvent.EventType.RUN_STATE_CHANGED,
            before,
            (JobStatus) job.getStatus().clone()
          )
        );
        return true;
      }
    }
  }

  /** Hadoop launches neither task while it believes that they have been launched. */
  private static void take(WatchedJob watched, boolean taken) {
    synchronized (watched.job) {
      Internals.set(Internals.Plugin.LAUNCHED_SETUP, watched.job, taken);
      Internals.set(Internals.Plugin.LAUNCHED_CLEANUP, watched.job, taken);
      watched.committedInline = taken;
    }
  }
}
