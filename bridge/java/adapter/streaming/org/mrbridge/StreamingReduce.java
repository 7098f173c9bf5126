package org.mrbridge;

import java.io.IOException;
import java.util.Collections;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;

/** Runs a plain streaming job's reducer over the agent's input, once for each of a task's partitions. */
final class StreamingReduce implements Group.Work {

  private final JobConf job;
  private final BridgeTask task;
  private final Group group;
  private final Parts parts;
  private final Reduction reduction;
  private AgentProtocol.Account total;

  private StreamingReduce(JobConf job, BridgeTask task) throws IOException {
    this.job = job;
    this.task = task;
    group = new Group(job, task);
    parts = new Parts(task, group);
    reduction = new Reduction(task.conf(), task.conf().getReducerClass(), parts.takesLines);
  }

  /** Null for a task with no partition. {@code job} has the swaps. */
  static AgentProtocol.Account run(JobConf job, BridgeTask task) throws IOException {
    StreamingReduce reduce = new StreamingReduce(job, task);
    task.enterReducePhase();
    reduce.group.forEach(reduce);
    reduce.parts.awaitClosed();
    return reduce.total;
  }

  @Override
  public void run(Member member, boolean mayUndo) throws IOException {
    group.announce(Collections.emptyList());
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.number = member.number;
    start.feedsLines = reduction.feedsLines;
    try (ReduceInput input = new ReduceInput(job, start, task, this::showProgress)) {
      input.fetch();
      try (Parts.Part part = parts.open(member)) {
        Swaps.restore(task.conf(), job);
        LastRecords last = new LastRecords(part.lines::write);
        try {
          reduction.run(input.agent, group.programConf(), last, part, task.reporter(), task.reporter());
        } catch (IOException | RuntimeException e) {
          LastRecords.report(last, input.given, part.count(), group.running(), null);
          throw e;
        }
        AgentProtocol.Account account = input.account();
        part.finish();
        if (total != null) add(account);
        else total = account;
      }
    }
  }

  @Override
  public boolean undo() {
    return true;
  }

  /** Where a map has changed between two partitions, the job's accounts settle whether that matters. */
  private void add(AgentProtocol.Account account) {
    total.received = Accounts.sum(total.received, account.received);
    total.tagged = account.tagged;
  }

  /** The later partitions' fetching counts as reducing, so that the figure never falls. */
  private void showProgress(int phase, float fraction) {
    if (phase == BridgeTask.FETCHING && group.isAtFirstMember()) task.setReduceProgress(phase, fraction);
    else task.setReduceProgress(BridgeTask.REDUCING, group.progress(phase == BridgeTask.FETCHING ? 0 : fraction));
  }
}
