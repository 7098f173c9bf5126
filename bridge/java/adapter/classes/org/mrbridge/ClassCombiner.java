package org.mrbridge;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.Reporter;

/** The job's combiner, run by Hadoop's own runner. */
final class ClassCombiner {

  private final BridgeTask.Combiner runner;
  private final RecordEncoder encoder;
  private final Reporter reporter;
  private final Counters.Counter written;

  ClassCombiner(BridgeTask.Combiner runner, RecordEncoder encoder, Reporter reporter) {
    this.runner = runner;
    this.encoder = encoder;
    this.reporter = reporter;
    written = reporter.getCounter(Family.TASK_COUNTERS, "COMBINE_OUTPUT_RECORDS");
  }

  void run(RawRecords input, int partition, OutputStream out) throws IOException {
    runner.combine(input, (key, value) -> {
      encoder.send(partition, key, value, out);
      written.increment(1);
      reporter.progress();
    });
    input.skipRest();
  }
}
