package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.FamilyTask;
import org.apache.hadoop.mapred.JobConf;

/** A reducer whose classes are the job's own. Hadoop runs them, with the agent's records in place of its shuffle's. */
final class ClassReduce {

  private ClassReduce() {}

  /** {@code job} has the swaps. */
  static AgentProtocol.Account run(JobConf job, BridgeTask task) throws IOException {
    JobConf user = task.conf();
    KeyForm form = KeyForm.of(job);
    // Any class may register a comparator as it loads, so those load first that do on stock, and no others.
    FamilyTask.loadCombiner(task);
    Class<?> keyClass = user.getMapOutputKeyClass();
    Class<?> valueClass = user.getMapOutputValueClass();
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.number = task.attempt().getTaskID().getId();
    start.order = KeyOrder.nameOf(user.getOutputKeyComparator(), keyClass);
    boolean agentMerges = form != KeyForm.OPAQUE && start.order.isEmpty();
    // Otherwise, whatever form the keys have, their order is not the agent's to know.
    start.keys = agentMerges ? job.get(Swaps.KEYS) : "opaque";
    try (ReduceInput input = new ReduceInput(job, start, task, task::setReduceProgress)) {
      input.fetch();
      if (!agentMerges) input.agent.await(AgentProtocol.MERGE);
      RawRecords records = agentMerges
        ? new SegmentReader(new ChunkInput(input.agent), form)
        : new RunMerge(input.agent, form, user);
      records.progress = input.merged;
      task.runReducer(records, keyClass, valueClass);
      records.skipRest();
      return input.account();
    }
  }
}
