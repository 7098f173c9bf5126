package org.mrbridge;

import java.io.Closeable;
import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.FamilyTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskCompletionEvent;
import org.apache.hadoop.util.Progress;

/** A reduce attempt's dealings with its agent, for one partition. */
final class ReduceInput implements Closeable {

  /** Hears how far one of Hadoop's phases has come. */
  interface Meter {
    void show(int phase, float fraction);
  }

  final Agent agent;
  /** How far the merge has come, and how many records the agent has sent. */
  final Progress merged = new Progress();
  long given;
  private final JobConf job;
  private final BridgeTask task;
  private final Meter meter;
  private int eventsSeen;

  ReduceInput(JobConf job, AgentProtocol.Start start, BridgeTask task, Meter meter) throws IOException {
    this.meter = meter;
    this.job = job;
    this.task = task;
    meter.show(BridgeTask.FETCHING, 0);
    agent = Agent.start(job, task.conf(), start, this::showProgress);
  }

  /** Returns when the agent has all of the input. */
  void fetch() throws IOException {
    awaitReply();
    meter.show(BridgeTask.REDUCING, 0);
  }

  /** For a reducer that has succeeded. */
  AgentProtocol.Account account() throws IOException {
    agent.send(AgentProtocol.COMMIT, new byte[0], 0);
    awaitReply();
    agent.release();
    AgentProtocol.Account account = agent.last(AgentProtocol.Account.class);
    account.counter.forEach((name, value) -> task.counter(name).increment(Long.parseLong(value)));
    FamilyTask.countShuffle(task, job.getNumMapTasks());
    return account;
  }

  private void awaitReply() throws IOException {
    for (int kind; (kind = agent.next()) != AgentProtocol.REPLY; ) {
      if (kind == AgentProtocol.MERGE) new RunMerge(agent, KeyForm.of(job), task.conf()).sendBack();
      else exchangeMapEvents();
    }
  }

  /** Tells Hadoop which maps' output the agent cannot read, and the agent what has become of the maps. */
  private void exchangeMapEvents() throws IOException {
    for (String attempt : agent.last(AgentProtocol.Ask.class).failedFetches.split(" ")) {
      if (!attempt.isEmpty()) task.reportFailedFetch(attempt);
    }
    AgentProtocol.Events events = new AgentProtocol.Events();
    for (TaskCompletionEvent event : FamilyTask.mapEvents(task, eventsSeen)) {
      events.status.put(event.getTaskAttemptId().toString(), event.getTaskStatus().toString());
      eventsSeen++;
    }
    agent.send(AgentProtocol.EVENTS, events);
  }

  private void showProgress(AgentProtocol.Progress report) {
    if (report.given != null) given = Long.parseLong(report.given);
    if (report.reduced != null) merged.set(report.reduced);
    if (report.fetched != null) meter.show(BridgeTask.FETCHING, report.fetched);
    else if (report.reduced != null) meter.show(BridgeTask.REDUCING, report.reduced);
    else task.reporter().progress();
  }

  @Override
  public void close() {
    agent.close();
  }
}
