package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.JobContext;
import org.apache.hadoop.mapred.TaskAttemptContext;

/**
 * Hadoop's committer, which also keeps the job's {@link Accounts}, and publishes the tag of a map with side files once
 * it has committed them.
 */
public class BridgeCommitter extends FileOutputCommitter {

  private MapOutput deferred;
  /** Set by a reducer whose program has succeeded. */
  AgentProtocol.Account account;

  @Override
  public void setupTask(TaskAttemptContext context) throws IOException {
    if (!new BridgeTask(context.getProgressible()).isMapOrReduce()) return;
    Swaps.verify(context.getJobConf());
    Accounts.enterStart(context.getJobConf(), context.getTaskAttemptID());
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
    if (account != null) Accounts.enterInput(
      context.getJobConf(),
      context.getTaskAttemptID(),
      account.received,
      account.tagged
    );
    super.commitTask(context);
    if (deferred != null) deferred.publishTag();
  }

  @Override
  public void commitJob(JobContext context) throws IOException {
    Accounts.verify(context.getJobConf(), context.getJobConf());
    super.commitJob(context);
  }
}
