package org.apache.hadoop.mapred;

import java.io.ByteArrayOutputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.nio.file.Files;
import java.util.zip.CRC32;
import org.apache.hadoop.fs.LocalDirAllocator;
import org.mrbridge.BridgeCommitter;
import org.mrbridge.Internals;
import org.mrbridge.Marker;

/**
 * Before Hadoop 2 the shuffle has no plug-in point, but a committer runs just ahead of it. A reduce task that takes
 * itself for a local one skips its copier and reads map output from its own disk, where this leaves the marker.
 */
public final class ClassicCommitter extends BridgeCommitter {

  private static final String JOB_TRACKER = "mapred.job.tracker";
  private static final long COMMIT_POLL_MS = 10;
  private static final int COMMIT_POLLS = 300;

  /** A JVM runs one task at a time. */
  private static String realJobTracker;

  @Override
  public void setupTask(TaskAttemptContext context) throws IOException {
    super.setupTask(context);
    Task task = new BridgeTask(context.getProgressible()).task;
    if (task.isMapTask() || !task.isMapOrReduce()) return;
    JobConf job = (JobConf) task.getConf();
    realJobTracker = job.get(JOB_TRACKER);
    job.set(JOB_TRACKER, "local");
    // The marker is plain even where the site has made compression final.
    job.setCompressMapOutput(false);
    Internals.set(Internals.Classic.MAPS, task, 1);
    String path = new LocalDirAllocator("mapred.local.dir").getLocalPathForWrite("output/map_0.out", job).toString();
    Files.write(new File(path).toPath(), markerFile(job));
  }

  /** The task has looked at the address by the time that it makes its reducer. */
  public static void restoreJobTracker(JobConf job) {
    if (realJobTracker != null) job.set(JOB_TRACKER, realJobTracker);
  }

  public static TaskCompletionEvent[] mapEvents(BridgeTask bridged, int from) throws IOException {
    Task task = bridged.task;
    return task.umbilical
      .getMapCompletionEvents(task.getJobID(), from, BridgeTask.EVENTS_PER_CALL, task.getTaskID(), jvmOf(task))
      .getMapTaskCompletionEvents();
  }

  private static JvmContext jvmOf(Task task) {
    return (JvmContext) Internals.get(Internals.Classic.JVM_CONTEXT, task);
  }

  /** Hadoop's IFile: two lengths, key, value, an end mark of two -1s, and the CRC-32 of all that. */
  private static byte[] markerFile(JobConf job) throws IOException {
    byte[] key = Marker.empty(job.getMapOutputKeyClass());
    byte[] value = Marker.empty(job.getMapOutputValueClass());
    ByteArrayOutputStream file = new ByteArrayOutputStream();
    file.write(key.length);
    file.write(value.length);
    file.write(key);
    file.write(value);
    file.write(new byte[] { -1, -1 });
    CRC32 checksum = new CRC32();
    checksum.update(file.toByteArray());
    new DataOutputStream(file).writeInt((int) checksum.getValue());
    return file.toByteArray();
  }

  @Override
  public boolean needsTaskCommit(TaskAttemptContext context) throws IOException {
    if (!super.needsTaskCommit(context)) return false;
    askToCommit(new BridgeTask(context.getProgressible()));
    return true;
  }

  /** Hadoop asks for leave to commit and then sleeps for a second. Asking first, and often, lets it find a yes. */
  public static void askToCommit(BridgeTask bridged) throws IOException {
    Task task = bridged.task;
    JvmContext jvm = jvmOf(task);
    task.setState(TaskStatus.State.COMMIT_PENDING);
    try {
      task.umbilical.commitPending(task.getTaskID(), task.taskStatus, jvm);
      for (int i = 0; i < COMMIT_POLLS && !task.umbilical.canCommit(task.getTaskID(), jvm); i++) Thread.sleep(
        COMMIT_POLL_MS
      );
    } catch (InterruptedException e) {
      throw new InterruptedIOException("The task was stopped.");
    }
  }
}
