package org.apache.hadoop.mapred;

import java.io.IOException;
import org.apache.hadoop.fs.Path;

/** The part of {@link BridgeTask} that is particular to Hadoop 2 and 3. */
public final class FamilyTask {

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

  public static void beforeCommit(BridgeTask task) {}
}
