package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.BridgeCollector;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;

/** A map whose classes are the job's own. Hadoop runs them, with this in place of its sort buffer. */
final class ClassMap extends BridgeCollector {

  private final BridgeTask task;
  private final MapOutput output;
  private final KeyForm form;
  private final int partitions;
  private final Counters.Counter records;
  /** Null if the job has none. The agent's calls for it come on another thread. */
  private volatile ClassCombiner combiner;
  /** Where the agent sorts. */
  private ChunkOutput chunks;
  private RecordEncoder encoder;
  /** Where it cannot. */
  private SortBuffer sorted;
  private long bytes;

  private ClassMap(BridgeTask task, MapOutput output, KeyForm form) {
    this.task = task;
    this.output = output;
    this.form = form;
    partitions = task.conf().getNumReduceTasks();
    records = task.reporter().getCounter(Family.TASK_COUNTERS, "MAP_OUTPUT_RECORDS");
    output.serve(out -> combiner.run(new SegmentReader(new ChunkInput(output.agent), form), 0, out), () -> {});
  }

  /** Returns the output, stored and not yet tagged; null if another attempt's counts. {@code job} has the swaps. */
  static MapOutput run(JobConf job, BridgeTask task) throws IOException {
    AgentProtocol.Start start = new AgentProtocol.Start();
    // By name, since a class that loads before its turn could register a comparator that stock would not sort with.
    start.combines = job.get("mapred.combiner.class", job.get("mapreduce.combine.class")) != null;
    MapOutput output = new MapOutput(job, task.conf(), start, task.reporter());
    try {
      if (output.alreadyDone()) return null;
      new ClassMap(task, output, KeyForm.of(job)).map();
      output.finish();
      return output;
    } catch (Throwable e) {
      output.close();
      throw e;
    }
  }

  /** Comes before the first record, with the comparator that Hadoop's own sort buffer has taken. */
  synchronized void open(RawComparator<?> comparator) throws IOException {
    JobConf user = task.conf();
    BridgeTask.Combiner runner = task.combiner();
    if (runner != null) {
      combiner = new ClassCombiner(runner, new RecordEncoder(user, form, new RecordSpace()), task.reporter());
    }
    if (form != KeyForm.OPAQUE && KeyOrder.isUsual(comparator, user.getMapOutputKeyClass())) {
      chunks = new ChunkOutput(output.agent, AgentProtocol.DATA);
      encoder = new RecordEncoder(user, form, new RecordSpace());
    } else sorted = new SortBuffer(user, form, comparator, output.agent, combiner, task.reporter());
  }

  private void map() throws IOException {
    try {
      StandInMapper.runWith(this, task);
      synchronized (this) {
        if (sorted != null) sorted.spill();
        else chunks.flush();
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
    if (sorted != null) bytes += sorted.add(partition, key, value);
    else {
      bytes += encoder.serialise(key, value);
      encoder.send(partition, chunks);
    }
    records.increment(1);
  }
}
