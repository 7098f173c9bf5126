package org.apache.hadoop.mapred;

import java.io.IOException;
import java.io.InterruptedIOException;
import org.apache.hadoop.fs.Path;
import org.mrbridge.Internals;

/** The part of {@link BridgeTask} that is particular to Hadoop 0.20 and 1.x. */
public final class FamilyTask {

  private static final long COMMIT_POLL_MS = 10;
  private static final int COMMIT_POLLS = 300;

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

  /** Hadoop asks whether it may commit and then sleeps for a second. Asking first, and often, lets it find a yes. */
  public static void beforeCommit(BridgeTask bridged) throws IOException {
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

  private static JvmContext jvmOf(Task task) {
    return (JvmContext) Internals.get(Internals.Classic.JVM_CONTEXT, task);
  }
}
