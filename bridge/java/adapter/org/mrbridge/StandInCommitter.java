package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.JobContext;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;

/**
 * Takes over a task whose classes are the job's own. It passes the task off as the job's set-up, so that Hadoop skips
 * its shuffle and calls {@link #setupJob}. There the task starts again with its real settings and committer, and
 * Hadoop's own code runs the mapper or reducer. Hadoop then commits the task through this.
 */
final class StandInCommitter extends OutputCommitter {

  private final BridgeTask task;
  /** With the swaps, which the task's own configuration loses. */
  private final JobConf job;
  /** Null unless the job's committer has something to commit. */
  private OutputCommitter committing;
  private MapOutput deferred;
  private AgentProtocol.Account account;

  StandInCommitter(BridgeTask task) {
    this.task = task;
    job = new JobConf(task.conf());
  }

  @Override
  public void setupTask(TaskAttemptContext context) throws IOException {
    if (task.isMapOrReduce()) {
      Swaps.verify(job);
      Accounts.enterStart(job, task.attempt());
      task.passAsSetUp(true);
      return;
    }
    startAgain();
    if (task.commitsJob()) Accounts.verify(job, job);
  }

  @Override
  public void setupJob(JobContext unused) throws IOException {
    task.passAsSetUp(false);
    OutputCommitter own = startAgain();
    MapOutput output = task.attempt().isMap() ? ClassMap.run(job, task) : null;
    if (!task.attempt().isMap()) account = ClassReduce.run(job, task);
    if (output == null && account == null) own.abortTask(task.context());
    else if (own.needsTaskCommit(task.context())) committing = own;
    // Hadoop lets one attempt commit side files, and the records that count must be that attempt's.
    if (output != null && committing != null) {
      output.prepare();
      deferred = output;
    } else if (output != null) output.publishTag();
    task.setCommitter(this);
  }

  private OutputCommitter startAgain() throws IOException {
    Swaps.restore(task.conf());
    Swaps.hideCachedFiles(task.conf());
    // Under this committer Hadoop has set that to the output folder, and its own committer would keep it.
    Family.unset(task.conf(), Family.spelling("mapred.work.output.dir"));
    task.initialize();
    return (OutputCommitter) task.committer();
  }

  @Override
  public boolean needsTaskCommit(TaskAttemptContext context) throws IOException {
    if (committing == null && account == null) return false;
    Family.beforeCommit(task);
    return true;
  }

  @Override
  public void commitTask(TaskAttemptContext context) throws IOException {
    if (account != null) Accounts.enterInput(job, task.attempt(), account.received, account.tagged);
    if (committing != null) committing.commitTask(context);
    if (deferred != null) deferred.publishTag();
  }

  @Override
  public void abortTask(TaskAttemptContext context) throws IOException {
    if (committing != null) committing.abortTask(context);
  }
}
