package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.BridgeCollector;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.util.ReflectionUtils;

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
  /** Null under the old API. */
  private Mapper<Object, Object, Object, Object> mapper;
  private long bytes;

  private ClassMap(BridgeTask task, MapOutput output, KeyForm form) {
    this.task = task;
    this.output = output;
    this.form = form;
    partitions = task.conf().getNumReduceTasks();
    records = task.counter("MAP_OUTPUT_RECORDS");
    output.serve(out -> combiner.run(new SegmentReader(new ChunkInput(output.agent), form), 0, out), () -> {});
  }

  /** Returns the output, stored and not yet tagged; null if another attempt's counts. {@code job} has the swaps. */
  static MapOutput run(JobConf job, BridgeTask task) throws IOException {
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.keys = job.get(Swaps.KEYS);
    // By name, since a class that loads before its turn could register a comparator that stock would not sort with.
    start.combines = job.get("mapred.combiner.class", job.get("mapreduce.combine.class")) != null;
    MapOutput output = new MapOutput(job, start, task);
    try {
      if (output.alreadyDone()) return null;
      Swaps.restore(task.conf(), job);
      output.explaining(new ClassMap(task, output, KeyForm.of(job))::map);
      output.finish();
      return output;
    } catch (Throwable e) {
      output.agent.close();
      throw e;
    }
  }

  /** Comes before the first record, with the comparator that Hadoop's own sort buffer has taken. */
  private synchronized void open(RawComparator<?> comparator) throws IOException {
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

  @SuppressWarnings("unchecked")
  private void map() throws IOException {
    JobConf user = task.conf();
    // Hadoop makes a mapper of the new API before it takes the comparator, and one of the old API after.
    if (user.getUseNewMapper()) {
      Class<?> type = user.getClass(Family.spelling("mapreduce.map.class"), Mapper.class);
      mapper = (Mapper<Object, Object, Object, Object>) ReflectionUtils.newInstance(type, user);
    }
    StandInMapper.runWith(this, task);
    synchronized (this) {
      if (sorted != null) sorted.spill();
      else chunks.flush();
      task.counter("MAP_OUTPUT_BYTES").increment(bytes);
    }
  }

  @SuppressWarnings("unchecked")
  void run(RecordReader<Object, Object> input, OutputCollector<Object, Object> writer) throws IOException {
    divert(writer, Internals.OLD_COLLECTOR);
    ReflectionUtils.newInstance(task.conf().getMapRunnerClass(), task.conf()).run(input, writer, task.reporter());
  }

  void run(Mapper<Object, Object, Object, Object>.Context context) throws IOException, InterruptedException {
    Object writer = writerOf(context);
    Object sortBuffer = divert(writer, Internals.NEW_COLLECTOR);
    try {
      mapper.run(context);
    } finally {
      Internals.set(Internals.NEW_COLLECTOR, writer, sortBuffer);
    }
  }

  /** {@code writer} is what the mapper writes to. It keeps its partitioner. Returns the sort buffer that it had. */
  private Object divert(Object writer, String field) throws IOException {
    Object sortBuffer = Internals.get(field, writer);
    // What stock would sort with. The job itself may by now give another, which a class has registered since.
    open((RawComparator<?>) Internals.get(Internals.SORT_COMPARATOR, sortBuffer));
    Internals.set(field, writer, this);
    return sortBuffer;
  }

  @Override
  public synchronized void collect(Object key, Object value, int partition) throws IOException {
    task.reporter().progress();
    if (partition < 0 || partition >= partitions) {
      throw new IOException("Illegal partition for " + key + " (" + partition + ")");
    }
    if (sorted != null) bytes += sorted.add(partition, key, value);
    else bytes += encoder.send(partition, key, value, chunks);
    records.increment(1);
  }
}
