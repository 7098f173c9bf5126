package org.apache.hadoop.mapred;

import java.io.IOException;
import java.util.function.LongSupplier;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Progress;
import org.mrbridge.Internals;

/** The part of {@link BridgeTask} that is particular to Hadoop 0.20 and 1.x. */
public final class FamilyTask {

  /** Whether {@link #bytesWritten} leaves out what other threads write. */
  public static final boolean COUNTS_BY_THREAD = false;

  private FamilyTask() {}

  static Path workPath(FileOutputCommitter committer, TaskAttemptContext context) {
    return committer.getTempTaskOutputPath(context);
  }

  public static TaskCompletionEvent[] mapEvents(BridgeTask bridged, int from) throws IOException {
    Task task = bridged.task;
    return task.umbilical
      .getMapCompletionEvents(task.getJobID(), from, BridgeTask.EVENTS_PER_CALL, task.getTaskID(), jvmOf(task))
      .getMapTaskCompletionEvents();
  }

  /** As Hadoop's own shuffle does. Its copier makes a runner for a combiner of either API. */
  public static void loadCombiner(BridgeTask task) throws IOException {
    task.combiner();
  }

  /** Hadoop makes these at the first local byte, which its own shuffle always has. Scripts expect them. */
  public static void countShuffle(BridgeTask task, int maps) {
    for (String name : Task.getFileSystemCounterNames("file")) {
      task.reporter().getCounter(Task.FILESYSTEM_COUNTER_GROUP, name);
    }
  }

  static void countFailedFetch(BridgeTask task) {}

  static void commitPending(BridgeTask bridged) throws IOException, InterruptedException {
    Task task = bridged.task;
    task.umbilical.commitPending(task.getTaskID(), task.taskStatus, jvmOf(task));
  }

  static boolean canCommit(BridgeTask bridged) throws IOException {
    return bridged.task.umbilical.canCommit(bridged.attempt(), jvmOf(bridged.task));
  }

  static Progress mapPhase(Task task) {
    return task.getProgress();
  }

  static RecordReader<Object, Object> trackedReader(MapTask task, Task.TaskReporter reporter, JobConf job)
    throws IOException {
    return task.new TrackedRecordReader<Object, Object>(reporter.getInputSplit(), job, reporter);
  }

  /** Tells how much has been written to that path's file system. */
  public static LongSupplier bytesWritten(Path path, JobConf job) throws IOException {
    FileSystem.Statistics statistics = Task.getFsStatistics(path, job);
    return () -> statistics == null ? 0 : statistics.getBytesWritten();
  }

  private static JvmContext jvmOf(Task task) {
    return (JvmContext) Internals.get(Internals.Classic.JVM_CONTEXT, task);
  }
}
