package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Partitioner;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/** Runs a plain streaming job's mapper over a task's splits, with all of their output going to one agent. */
final class StreamingMap implements Group.Work {

  private final JobConf job;
  private final JobConf user;
  private final Reporter reporter;
  private final Group group;
  private final SplitMapper mapper;
  private final boolean writesLines;
  private final Reduction combiner;
  private final HeldCounters combinersCounters = new HeldCounters();
  private final MapOutput output;
  private final ChunkOutput chunks;

  private StreamingMap(JobConf job, BridgeTask task, Splits splits) throws IOException {
    this.job = job;
    user = task.conf();
    reporter = task.reporter();
    group = new Group(job, task);
    mapper = new SplitMapper(job, task, group, splits);
    writesLines = Streams.writesLines(user, user.getMapperClass(), "map") && Streams.shufflesText(user);
    combiner = new Reduction(user, user.getCombinerClass(), Streams.shufflesText(user));
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.text = Streams.shufflesText(user);
    start.mapsLines = writesLines;
    start.combines = user.getCombinerClass() != null;
    start.feedsLines = combiner.feedsLines;
    start.combinesLines = combiner.writesLines;
    if (job.getBoolean(Swaps.REUSES, false)) {
      for (Member member : group.fixedMembers())
        start.split.put(String.valueOf(member.number), Splits.nameOf(splits.at(member.offset)));
    }
    output = new MapOutput(job, start, task);
    chunks = new ChunkOutput(output.agent, AgentProtocol.DATA);
  }

  /** Returns the output, stored and not yet tagged; null if another attempt's counts. {@code job} has the swaps. */
  static MapOutput run(JobConf job, BridgeTask task) throws IOException {
    try (Splits splits = new Splits(task.conf(), task.split().getSplitLocation())) {
      return new StreamingMap(job, task, splits).map();
    }
  }

  private MapOutput map() throws IOException {
    try {
      if (output.alreadyDone()) return null;
      output.serve(this::combine, mapper::stop);
      group.forEach(this);
      output.explaining(chunks::flush);
      output.finish();
      combinersCounters.addTo(reporter);
      return output;
    } catch (Throwable e) {
      output.agent.close();
      throw e;
    }
  }

  @Override
  public void run(Member member, boolean mayUndo) throws IOException {
    InputSplit split = mapper.take(member);
    if (mayUndo) output.explaining(chunks::hold);
    LastRecords last = writesLines ? new LastRecords(chunks::write) : null;
    mapper.run(split, last, collector(chunks, writesLines ? 1 : job.getInt(Swaps.BUCKETS, 1)), () -> abandon(last));
    output.explaining(() -> endOutput(last));
    output.splits.put(String.valueOf(member.number), Splits.nameOf(split));
  }

  @Override
  public boolean undo() {
    return chunks.drop();
  }

  private long abandon(LastRecords last) throws IOException {
    output.throwIfFailed();
    if (!group.isGrouped) return output.abandon(chunks);
    return last == null ? -1 : last.count();
  }

  /** A last line must not run into the next mapper's first. */
  private void endOutput(LastRecords last) throws IOException {
    if (last != null && last.isMidLine()) chunks.write('\n');
    chunks.release();
  }

  /** What a combiner writes stays in its bucket. */
  private void combine(ChunkOutput out) throws IOException {
    Reporter counters = job.getBoolean(Swaps.KEEPS_COMBINER_COUNTERS, false)
      ? combinersCounters.before(reporter)
      : Reporter.NULL;
    synchronized (group.folderLock()) {
      combiner.run(output.agent, user, out::write, collector(out, 1), counters, reporter);
    }
  }

  /** For output that is not plain lines. */
  @SuppressWarnings("unchecked")
  private OutputCollector<Object, Object> collector(ChunkOutput out, int buckets) {
    Partitioner<Object, Object> partitioner =
      buckets == 1 ? null : ReflectionUtils.newInstance(user.getPartitionerClass(), user);
    RecordEncoder encoder = new RecordEncoder(user);
    return (key, value) -> {
      encoder.sendBare(buckets == 1 ? 0 : partitioner.getPartition(key, value, buckets), key, value, out);
      reporter.progress();
    };
  }
}
