package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.streaming.BridgeProgram;
import org.apache.hadoop.streaming.RepeatedStart;

/** Runs the user's reducer or combiner once, over the records that the agent sends next. */
final class Reduction {

  final boolean feedsLines;
  final boolean writesLines;
  private final Class<?> type;
  private final RepeatedStart starts = new RepeatedStart();

  /** @param takesLines whether whatever receives the output can take it as lines */
  Reduction(JobConf job, Class<?> type, boolean takesLines) {
    this.type = type;
    feedsLines = Streams.readsLines(job, type, "reduce") && Streams.shufflesText(job);
    writesLines = takesLines && Streams.writesLines(job, type, "reduce");
  }

  /** @param counters what the user's code reports to; {@code progress} hears that its input moves */
  @SuppressWarnings("unchecked")
  void run(
    Agent agent,
    JobConf job,
    BridgeProgram.Sink lines,
    OutputCollector<Object, Object> records,
    Reporter counters,
    Reporter progress
  ) throws IOException {
    ChunkInput input = new ChunkInput(agent);
    boolean empty = !input.hasMore();
    Reducer<Object, Object, Object, Object> reducer = (Reducer<Object, Object, Object, Object>) BridgeProgram.newStage(
      type,
      starts,
      job,
      empty ? Reporter.NULL : counters
    );
    if (empty) {
      // Streaming runs the program of an empty reducer and honours its exit status, but drops all that it writes.
      reducer.close();
      return;
    }
    try (BridgeProgram program = new BridgeProgram(reducer, writesLines ? lines : null, records, counters, progress)) {
      if (feedsLines) {
        byte[] block = new byte[BridgeProgram.BLOCK];
        for (int count; (count = input.read(block, 0, block.length)) > 0; ) program.write(block, 0, count);
      } else {
        new RecordGroups(new SegmentReader(input, KeyForm.OPAQUE), job).feed(reducer, records, counters);
      }
      program.finish();
    }
  }
}
