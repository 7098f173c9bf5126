package org.apache.hadoop.mapred;

import java.io.IOException;
import java.lang.reflect.Field;
import java.security.PrivilegedExceptionAction;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Spares a job the two JVMs that only make and remove its _temporary folder. It stands in for Hadoop's own committer
 * alone, and only while all goes well: after a kill, a failure or an error of its own, Hadoop's tasks run as usual.
 */
final class InlineCommitter {

  private static final Field LAUNCHED_SETUP = flag("launchedSetup");
  private static final Field LAUNCHED_CLEANUP = flag("launchedCleanup");
  private static final Field KILLED = flag("jobKilled");
  private static final Field FAILED = flag("jobFailed");

  private final JobTracker tracker;
  private final JobInProgressListener queue;
  private final Configuration conf;
  private final ExecutorService files = Executors.newFixedThreadPool(4, work ->
    DaemonLink.thread("mrbridge-committer", work)
  );

  InlineCommitter(JobTracker tracker, JobInProgressListener queue, Configuration conf) {
    this.tracker = tracker;
    this.queue = queue;
    this.conf = conf;
  }

  /** The client asks for this only when the job has the default committer and writes to HDFS. */
  static void claim(WatchedJob watched) {
    if (watched.job.getJobConf().getBoolean("bridge.stand.in", false)) take(watched, true);
  }

  static boolean doomed(JobInProgress job) {
    try {
      return KILLED.getBoolean(job) || FAILED.getBoolean(job);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
  }

  /** Starts the set-up or the commit if one is due. Needs the JobTracker's lock. */
  void attendTo(WatchedJob watched) {
    JobInProgress job = watched.job;
    if (!watched.committedInline || watched.committerBusy || job.isComplete()) return;
    if (doomed(job)) {
      take(watched, false);
      return;
    }
    boolean setup = job.getStatus().getRunState() == JobStatus.PREP;
    if ((!setup && !watched.allDone()) || tracker.taskTrackers().isEmpty()) return;
    watched.committerBusy = true;
    files.execute(() -> {
      try {
        changeFiles(job, setup);
        recordSuccess(job, setup);
      } catch (Exception e) {
        JobQueueTaskScheduler.LOG.warn(
          "mrbridge leaves the set-up and clean-up of " + job.getJobID() + " to Hadoop",
          e
        );
        take(watched, false);
      } finally {
        watched.committerBusy = false;
      }
    });
  }

  /** As the job's owner, and outside the JobTracker's lock. */
  private void changeFiles(JobInProgress job, boolean setup) throws IOException, InterruptedException {
    Path output = FileOutputFormat.getOutputPath(job.getJobConf());
    Path temporary = new Path(output, FileOutputCommitter.TEMP_DIR_NAME);
    boolean mark = job.getJobConf().getBoolean("mapreduce.fileoutputcommitter.marksuccessfuljobs", true);
    UserGroupInformation owner = UserGroupInformation.createRemoteUser(job.getUser());
    try {
      owner.doAs(
        (PrivilegedExceptionAction<Void>) () -> {
          FileSystem fs = output.getFileSystem(conf);
          if (setup && !fs.mkdirs(temporary)) throw new IOException("could not create " + temporary);
          if (!setup) fs.delete(temporary, true);
          if (!setup && mark && fs.exists(output)) fs.create(new Path(output, "_SUCCESS")).close();
          return null;
        }
      );
    } finally {
      FileSystem.closeAllForUGI(owner);
    }
  }

  /** Books the task as launched and succeeded, which moves the job on just as a heartbeat would. */
  private void recordSuccess(JobInProgress job, boolean setup) throws IOException {
    synchronized (tracker) {
      synchronized (job) {
        TaskInProgress tip = setup ? job.setup[0] : job.cleanup[0];
        if (!tip.isRunnable()) return;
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
      }
    }
  }

  /** Hadoop launches neither task while it believes that they have been launched. */
  private static void take(WatchedJob watched, boolean taken) {
    synchronized (watched.job) {
      try {
        LAUNCHED_SETUP.setBoolean(watched.job, taken);
        LAUNCHED_CLEANUP.setBoolean(watched.job, taken);
      } catch (IllegalAccessException e) {
        throw new IllegalStateException(e);
      }
      watched.committedInline = taken;
    }
  }

  private static Field flag(String name) {
    try {
      Field field = JobInProgress.class.getDeclaredField(name);
      field.setAccessible(true);
      return field;
    } catch (NoSuchFieldException e) {
      throw new IllegalStateException("The mrbridge scheduler does not support this Hadoop version.", e);
    }
  }
}
