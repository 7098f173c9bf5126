package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.JobContext;
import org.apache.hadoop.mapred.TaskAttemptContext;

/**
 * Hadoop's committer, which also keeps the job's {@link Accounts}, and publishes the tag of a map with side files once
 * it has committed them.
 */
public class BridgeCommitter extends FileOutputCommitter {

  private MapOutput deferred;
  /** Set by a reducer whose program has succeeded. */
  String account;

  @Override
  public void setupTask(TaskAttemptContext context) throws IOException {
    if (!new BridgeTask(context.getProgressible()).isMapOrReduce()) return;
    JobConf job = context.getJobConf();
    Swaps.verify(job);
    // This tells a reducer that failed, which the job may tolerate, from one that Hadoop never ran.
    if (!context.getTaskAttemptID().isMap() && job.getMaxReduceTaskFailuresPercent() > 0) {
      Accounts.enter(job, String.valueOf(context.getTaskAttemptID().getTaskID().getId()));
    }
  }

  boolean deferIfSideFiles(TaskAttemptContext context, MapOutput output) throws IOException {
    if (!super.needsTaskCommit(context)) return false;
    // So that an outage of Kafka strikes before the files are committed, unless it starts in the last moment.
    output.prepare();
    deferred = output;
    return true;
  }

  @Override
  public boolean needsTaskCommit(TaskAttemptContext context) throws IOException {
    return deferred != null || account != null || super.needsTaskCommit(context);
  }

  @Override
  public void commitTask(TaskAttemptContext context) throws IOException {
    // Before the files, so that even half a commit is on record.
    if (account != null) {
      Accounts.enter(context.getJobConf(), context.getTaskAttemptID().getTaskID().getId() + "_" + account);
    }
    super.commitTask(context);
    if (deferred != null) deferred.publishTag();
  }

  @Override
  public void commitJob(JobContext context) throws IOException {
    Accounts.verify(context.getJobConf(), context.getJobConf());
    super.commitJob(context);
  }
}
