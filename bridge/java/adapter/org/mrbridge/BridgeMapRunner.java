package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapRunnable;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Partitioner;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.streaming.BridgeProgram;
import org.apache.hadoop.util.ReflectionUtils;

/** Runs the user's mapper with its output going to the agent. Hadoop's own collector gets nothing. */
public final class BridgeMapRunner implements MapRunnable<Object, Object, Object, Object> {

  private JobConf job;

  @Override
  public void configure(JobConf job) {
    this.job = job;
  }

  @Override
  public void run(RecordReader<Object, Object> input, OutputCollector<Object, Object> unused, Reporter reporter)
    throws IOException {
    Swaps.verify(job);
    JobConf user = Swaps.original(job);
    KeyOrder.requireUnchanged(user);
    boolean lines = Streams.writesLines(user, user.getMapperClass(), "map") && Streams.shufflesText(user);
    BridgeTask task = new BridgeTask(reporter);
    Reduction combiner = new Reduction(user, user.getCombinerClass(), Streams.shufflesText(user));
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.split = splitOf(reporter);
    start.text = Streams.shufflesText(user);
    start.mapsLines = lines;
    start.combines = user.getCombinerClass() != null;
    start.feedsLines = combiner.feedsLines;
    start.combinesLines = combiner.writesLines;
    MapOutput output = new MapOutput(job, user, start, reporter);
    boolean handedOver = false;
    try {
      if (output.alreadyDone()) return;
      map(user, input, output, lines, combiner, reporter);
      output.finish();
      // Hadoop lets one attempt commit side files, and the records that count must be that attempt's.
      handedOver = ((BridgeCommitter) task.committer()).deferIfSideFiles(task.context(), output);
      if (!handedOver) output.publishTag();
    } finally {
      if (!handedOver) output.close();
    }
  }

  /** Null unless the map reads a range of one file. */
  private static String splitOf(Reporter reporter) {
    if (!(reporter.getInputSplit() instanceof FileSplit)) return null;
    FileSplit split = (FileSplit) reporter.getInputSplit();
    return split.getPath() + ":" + split.getStart() + "+" + split.getLength();
  }

  @SuppressWarnings("unchecked")
  private void map(
    JobConf user,
    RecordReader<Object, Object> input,
    MapOutput output,
    boolean lines,
    Reduction combiner,
    Reporter reporter
  ) throws IOException {
    ChunkOutput chunks = new ChunkOutput(output.agent, AgentProtocol.DATA);
    Partitioner<Object, Object> partitioner = lines
      ? null
      : ReflectionUtils.newInstance(user.getPartitionerClass(), user);
    RecordOutput records = new RecordOutput(chunks, user, partitioner, job.getInt(Swaps.BUCKETS, 1), reporter);
    boolean inBlocks =
      Streams.readsLines(user, user.getMapperClass(), "map") &&
      Streams.inputIsLines(user) &&
      SplitLines.canCopy(user, reporter.getInputSplit());
    Mapper<Object, Object, Object, Object> mapper = BridgeProgram.newStage(user.getMapperClass(), user, reporter);
    LastRecords last = new LastRecords(chunks);
    try (BridgeProgram program = new BridgeProgram(mapper, lines ? last : null, records, reporter, reporter)) {
      Reporter counters = job.getBoolean(Swaps.KEEPS_COMBINER_COUNTERS, false) ? reporter : Reporter.NULL;
      output.serve(
        out -> combiner.run(output.agent, out, new RecordOutput(out, user, null, 1, reporter), counters, reporter),
        program::close
      );
      if (inBlocks) {
        new SplitLines(program).copy(job, (FileSplit) reporter.getInputSplit(), input, new BridgeTask(reporter));
      } else {
        Object key = input.createKey();
        Object value = input.createValue();
        while (input.next(key, value)) mapper.map(key, value, records, reporter);
      }
      program.finish();
      chunks.flush();
    } catch (IOException | RuntimeException e) {
      output.throwIfFailed();
      last.report(new BridgeTask(reporter).counter("MAP_INPUT_RECORDS"), output.abandon(chunks), splitOf(reporter));
      throw e;
    }
  }
}
