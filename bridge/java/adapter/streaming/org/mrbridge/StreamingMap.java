package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Partitioner;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.streaming.BridgeProgram;
import org.apache.hadoop.util.ReflectionUtils;

/** Runs a plain streaming job's mapper with its output going to the agent. Hadoop's own collector gets nothing. */
final class StreamingMap implements StandInMapper.Body {

  private final JobConf job;
  private final JobConf user;
  private final BridgeTask task;
  private final Reporter reporter;
  private final boolean writesLines;
  private final Reduction combiner;
  /** Null until the split is open, and if another attempt's output counts. */
  private MapOutput output;

  private StreamingMap(JobConf job, BridgeTask task) {
    this.job = job;
    this.task = task;
    user = task.conf();
    reporter = task.reporter();
    writesLines = Streams.writesLines(user, user.getMapperClass(), "map") && Streams.shufflesText(user);
    combiner = new Reduction(user, user.getCombinerClass(), Streams.shufflesText(user));
  }

  /** Returns the output, stored and not yet tagged; null if another attempt's counts. {@code job} has the swaps. */
  static MapOutput run(JobConf job, BridgeTask task) throws IOException {
    StreamingMap map = new StreamingMap(job, task);
    try {
      StandInMapper.runWith(map, task);
      if (map.output != null) map.output.finish();
      return map.output;
    } catch (Throwable e) {
      if (map.output != null) map.output.agent.close();
      throw e;
    }
  }

  @Override
  public void run(RecordReader<Object, Object> input, OutputCollector<Object, Object> unused) throws IOException {
    Swaps.restore(user, job);
    KeyOrder.requireUnchanged(user);
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.split = split();
    start.text = Streams.shufflesText(user);
    start.mapsLines = writesLines;
    start.combines = user.getCombinerClass() != null;
    start.feedsLines = combiner.feedsLines;
    start.combinesLines = combiner.writesLines;
    output = new MapOutput(job, start, task);
    if (output.alreadyDone()) output = null;
    else map(input);
  }

  /** Null unless the map reads a range of one file. */
  private String split() {
    if (!(reporter.getInputSplit() instanceof FileSplit)) return null;
    FileSplit split = (FileSplit) reporter.getInputSplit();
    return split.getPath() + ":" + split.getStart() + "+" + split.getLength();
  }

  @SuppressWarnings("unchecked")
  private void map(RecordReader<Object, Object> input) throws IOException {
    ChunkOutput chunks = new ChunkOutput(output.agent, AgentProtocol.DATA);
    OutputCollector<Object, Object> records = collector(chunks, writesLines ? 1 : job.getInt(Swaps.BUCKETS, 1));
    boolean inBlocks =
      Streams.readsLines(user, user.getMapperClass(), "map") &&
      Streams.inputIsLines(user) &&
      SplitLines.canCopy(user, reporter.getInputSplit());
    Mapper<Object, Object, Object, Object> mapper = BridgeProgram.newStage(user.getMapperClass(), user, reporter);
    LastRecords last = new LastRecords(chunks::write);
    try (BridgeProgram program = new BridgeProgram(mapper, writesLines ? last : null, records, reporter, reporter)) {
      output.serve(this::combine, program::close);
      if (inBlocks) {
        new SplitLines(program::write, task::countInput).copy(user, (FileSplit) reporter.getInputSplit(), input);
      } else {
        Object key = input.createKey();
        Object value = input.createValue();
        while (input.next(key, value)) mapper.map(key, value, records, reporter);
      }
      program.finish();
      chunks.flush();
    } catch (IOException | RuntimeException e) {
      output.throwIfFailed();
      last.report(task.counter("MAP_INPUT_RECORDS").getValue(), output.abandon(chunks), split());
      throw e;
    }
  }

  /** What a combiner writes stays in its bucket. */
  private void combine(ChunkOutput out) throws IOException {
    Reporter counters = job.getBoolean(Swaps.KEEPS_COMBINER_COUNTERS, false) ? reporter : Reporter.NULL;
    combiner.run(output.agent, out::write, collector(out, 1), counters, reporter);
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
