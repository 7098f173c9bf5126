package org.mrbridge;

import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TaskCompletionEvent;
import org.apache.hadoop.mapred.TextOutputFormat;

/** Hadoop hands this reducer one marker record. It answers by running the user's reducer over the agent's input. */
public final class BridgeReducer implements Reducer<Object, Object, Object, Object> {

  private JobConf job;
  private BridgeTask task;
  private AgentProtocol.Account account;
  private int eventsSeen;
  /** How many records the agent has sent for the program. */
  private long given;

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
    task.setReduceProgress(BridgeTask.FETCHING, 0);
    boolean textPart = user.getOutputFormat().getClass() == TextOutputFormat.class;
    Reduction reduction = new Reduction(user, user.getReducerClass(), textPart);
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.feedsLines = reduction.feedsLines;
    try (Agent agent = new Agent(job, user, start, this::showProgress)) {
      awaitReply(agent);
      task.setReduceProgress(BridgeTask.REDUCING, 0);
      PartLines lines = new PartLines(user, part, task);
      LastRecords last = new LastRecords(lines);
      try {
        reduction.run(agent, last, part, reporter, reporter);
      } catch (IOException | RuntimeException e) {
        last.report(given, task.counter("REDUCE_OUTPUT_RECORDS") + lines.held(), null);
        throw e;
      }
      lines.flush();
      agent.send(AgentProtocol.COMMIT, new byte[0], 0);
      awaitReply(agent);
      account = agent.last(AgentProtocol.Account.class);
      ((BridgeCommitter) task.committer()).account = account.received + "_" + account.tagged;
    }
  }

  /** Meanwhile it carries word about the maps between the agent and Hadoop. */
  private void awaitReply(Agent agent) throws IOException {
    while (agent.next() == AgentProtocol.ASK) {
      for (String attempt : agent.last(AgentProtocol.Ask.class).failedFetches.split(" ")) {
        if (!attempt.isEmpty()) task.reportFailedFetch(attempt);
      }
      AgentProtocol.Events events = new AgentProtocol.Events();
      for (TaskCompletionEvent event : Family.mapEvents(task, eventsSeen)) {
        events.status.put(event.getTaskAttemptId().toString(), event.getTaskStatus().toString());
        eventsSeen++;
      }
      agent.send(AgentProtocol.EVENTS, events);
    }
  }

  private void showProgress(AgentProtocol.Progress report) {
    if (report.given != null) given = Long.parseLong(report.given);
    if (report.fetched != null) task.setReduceProgress(BridgeTask.FETCHING, report.fetched);
    else if (report.reduced != null) task.setReduceProgress(BridgeTask.REDUCING, report.reduced);
    else task.reporter().progress();
  }

  /** Only now has Hadoop finished counting the marker. */
  @Override
  public void close() throws IOException {
    if (account != null) task.setCounters(account.counter);
    else if (task == null) throw Swaps.overridden("gives reducers Hadoop's own shuffle");
  }
}
