package org.apache.hadoop.mapred;

import java.io.IOException;
import java.util.List;
import java.util.function.LongSupplier;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.util.Progress;

/** The part of {@link BridgeTask} that is particular to Hadoop 2 and 3. */
public final class FamilyTask {

  /** Whether {@link #bytesWritten} leaves out what other threads write. */
  public static final boolean COUNTS_BY_THREAD = true;

  /** What can go wrong between Hadoop's own fetcher and a NodeManager. Scripts expect the counters, which stay at 0. */
  private static final String[] FETCHER_ERRORS = {
    "BAD_ID",
    "CONNECTION",
    "IO_ERROR",
    "WRONG_LENGTH",
    "WRONG_MAP",
    "WRONG_REDUCE",
  };

  private FamilyTask() {}

  static Path workPath(FileOutputCommitter committer, TaskAttemptContext context) throws IOException {
    return committer.getTaskAttemptPath(context);
  }

  public static TaskCompletionEvent[] mapEvents(BridgeTask bridged, int from) throws IOException {
    Task task = bridged.task;
    return bridged
      .umbilical()
      .getMapCompletionEvents(task.getJobID(), from, BridgeTask.EVENTS_PER_CALL, task.getTaskID())
      .getMapTaskCompletionEvents();
  }

  /** As Hadoop's own shuffle does, which knows only combiners of the old API. */
  public static void loadCombiner(BridgeTask task) {
    task.conf().getCombinerClass();
  }

  /** For a partition that has had the output of so many maps. */
  public static void countShuffle(BridgeTask task, int maps) {
    task.counter("SHUFFLED_MAPS").increment(maps);
    task.counter("MERGED_MAP_OUTPUTS").increment(maps);
    for (String error : FETCHER_ERRORS) task.reporter().getCounter("Shuffle Errors", error);
  }

  static void countFailedFetch(BridgeTask task) {
    task.counter("FAILED_SHUFFLE").increment(1);
  }

  static void commitPending(BridgeTask bridged) throws IOException, InterruptedException {
    bridged.umbilical().commitPending(bridged.attempt(), bridged.task.taskStatus);
  }

  static boolean canCommit(BridgeTask bridged) throws IOException {
    return bridged.umbilical().canCommit(bridged.attempt());
  }

  static Progress mapPhase(Task task) {
    return task.getProgress().phase();
  }

  static RecordReader<Object, Object> trackedReader(MapTask task, Task.TaskReporter reporter, JobConf job)
    throws IOException {
    return task.new TrackedRecordReader<Object, Object>(reporter, job);
  }

  /** Tells how much the asking thread has written to that path's file system. */
  public static LongSupplier bytesWritten(Path path, JobConf job) throws IOException {
    List<FileSystem.Statistics> all = Task.getFsStatistics(path, job);
    return () -> {
      long bytes = 0;
      for (FileSystem.Statistics each : all) bytes += each.getThreadStatistics().getBytesWritten();
      return bytes;
    };
  }
}
