package org.mrbridge;

import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.lib.output.NullOutputFormat;

/** Every task, and YARN's ApplicationMaster, first asks the output format for a committer. That is the way in. */
public final class StandInFormat extends NullOutputFormat<Object, Object> {

  @Override
  public OutputCommitter getOutputCommitter(TaskAttemptContext context) {
    BridgeTask task = BridgeTask.of(context);
    return task != null ? new TaskInterceptor(task) : Family.masterCommitter(context);
  }
}
