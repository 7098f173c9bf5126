package org.mrbridge;

import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TextOutputFormat;

/** Hadoop hands this reducer one marker record. It answers by running the user's reducer over the agent's input. */
public final class BridgeReducer implements Reducer<Object, Object, Object, Object> {

  private JobConf job;
  private BridgeTask task;
  private AgentProtocol.Account account;

  @Override
  public void configure(JobConf job) {
    Family.beforeReduce(job);
    this.job = job;
  }

  @Override
  public void reduce(Object marker, Iterator<Object> none, OutputCollector<Object, Object> part, Reporter reporter)
    throws IOException {
    task = new BridgeTask(reporter);
    Swaps.verify(job);
    JobConf user = Swaps.original(job);
    boolean textPart = user.getOutputFormat().getClass() == TextOutputFormat.class;
    Reduction reduction = new Reduction(user, user.getReducerClass(), textPart);
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.feedsLines = reduction.feedsLines;
    try (ReduceInput input = new ReduceInput(job, user, start, task)) {
      input.fetch();
      PartLines lines = new PartLines(user, part, task);
      LastRecords last = new LastRecords(lines);
      try {
        reduction.run(input.agent, last, part, reporter, reporter);
      } catch (IOException | RuntimeException e) {
        last.report(input.given, task.counter("REDUCE_OUTPUT_RECORDS") + lines.held(), null);
        throw e;
      }
      lines.flush();
      account = input.account();
      ((BridgeCommitter) task.committer()).account = account;
    }
  }

  /** Only now has Hadoop finished counting the marker. */
  @Override
  public void close() throws IOException {
    if (account != null) task.setCounters(account.counter);
    else if (task == null) throw Swaps.overridden("gives reducers Hadoop's own shuffle");
  }
}
