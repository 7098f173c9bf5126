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
  private AgentProtocol.Counts counts;

  @Override
  public void configure(JobConf job) {
    Family.beforeReduce(job);
    this.job = job;
  }

  @Override
  public void reduce(Object marker, Iterator<Object> none, OutputCollector<Object, Object> part, Reporter reporter)
    throws IOException {
    JobConf user = Swaps.original(job);
    task = new BridgeTask(reporter);
    task.setReduceProgress(BridgeTask.FETCHING, 0);
    boolean textPart = user.getOutputFormat().getClass() == TextOutputFormat.class;
    Reduction reduction = new Reduction(user, user.getReducerClass(), textPart);
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.feedsLines = reduction.feedsLines;
    try (Agent agent = new Agent(job, user, start, this::showProgress)) {
      LostMaps lostMaps = new LostMaps(job, task, agent);
      try {
        agent.awaitReply();
      } finally {
        lostMaps.stop();
      }
      task.setReduceProgress(BridgeTask.REDUCING, 0);
      PartLines lines = new PartLines(user, part, task);
      reduction.run(agent, lines, part, reporter, reporter);
      lines.flush();
      agent.awaitReply();
      counts = agent.last(AgentProtocol.Counts.class);
    }
  }

  private void showProgress(AgentProtocol.Progress report) {
    if (report.fetched != null) task.setReduceProgress(BridgeTask.FETCHING, report.fetched);
    else if (report.reduced != null) task.setReduceProgress(BridgeTask.REDUCING, report.reduced);
    else task.reporter().progress();
  }

  /** Only now has Hadoop finished counting the marker. */
  @Override
  public void close() {
    if (counts != null) task.setCounters(counts.counter);
  }
}
