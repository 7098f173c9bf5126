package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeCollector;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;

/** A map whose classes are the job's own. Hadoop runs them, with this in place of its sort buffer. */
final class ClassMap extends BridgeCollector {

  private final BridgeTask task;
  private final MapOutput output;
  private final ChunkOutput chunks;
  private final RecordEncoder encoder;
  private final int partitions;
  private final Counters.Counter records;
  /** Null where the agent sorts. */
  private final SortBuffer sorted;
  private long bytes;
  /** A mapper that catches this must not go on to succeed. */
  private Exception failure;

  private ClassMap(BridgeTask task, MapOutput output, KeyForm form, ClassCombiner combiner) throws IOException {
    this.task = task;
    this.output = output;
    JobConf user = task.conf();
    chunks = new ChunkOutput(output.agent, AgentProtocol.DATA);
    encoder = new RecordEncoder(user, form);
    partitions = user.getNumReduceTasks();
    records = task.reporter().getCounter(Family.TASK_COUNTERS, "MAP_OUTPUT_RECORDS");
    sorted = form == KeyForm.OPAQUE ? new SortBuffer(user, output.agent, chunks, combiner, task.reporter()) : null;
    output.serve(out -> combiner.run(new SegmentReader(new ChunkInput(output.agent), form), 0, out), () -> {});
  }

  /** Returns the output, stored and not yet tagged; null if another attempt's counts. {@code job} has the swaps. */
  static MapOutput run(JobConf job, BridgeTask task) throws IOException {
    KeyForm form = KeyForm.of(job);
    BridgeTask.Combiner runner = task.combiner();
    ClassCombiner combiner =
      runner == null ? null : new ClassCombiner(runner, new RecordEncoder(task.conf(), form), task.reporter());
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.combines = combiner != null && form != KeyForm.OPAQUE;
    MapOutput output = new MapOutput(job, task.conf(), start, task.reporter());
    try {
      if (output.alreadyDone()) return null;
      new ClassMap(task, output, form, combiner).map();
      output.finish();
      return output;
    } catch (Throwable e) {
      output.close();
      throw e;
    }
  }

  private void map() throws IOException {
    try {
      StandInMapper.runWith(this, task);
      synchronized (this) {
        if (failure != null) throw new IOException("The map's output could not be collected.", failure);
        if (sorted != null) sorted.spill();
        chunks.flush();
        task.addCounter("MAP_OUTPUT_BYTES", bytes);
      }
    } catch (IOException | RuntimeException e) {
      output.throwIfFailed();
      throw e;
    }
  }

  @Override
  public synchronized void collect(Object key, Object value, int partition) throws IOException {
    task.reporter().progress();
    if (partition < 0 || partition >= partitions) {
      throw new IOException("Illegal partition for " + key + " (" + partition + ")");
    }
    bytes += encoder.encode(partition, key, value);
    try {
      if (sorted != null) sorted.add(encoder.record);
      else chunks.write(encoder.record.bytes, 0, encoder.record.used);
    } catch (IOException | RuntimeException e) {
      failure = e;
      throw e;
    }
    records.increment(1);
  }
}
