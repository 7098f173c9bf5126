package org.mrbridge;

import java.io.IOException;
import java.util.Iterator;
import org.apache.hadoop.io.NullWritable;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TextOutputFormat;

/**
 * Runs a plain streaming job's reducer over the agent's input. Hadoop opens and closes the part and counts what goes
 * into it, but shows it only to a reducer that has a record. So Hadoop runs this one, on one empty record.
 */
public final class StreamingReduce implements Reducer<Object, Object, Object, Object> {

  /** A JVM runs one task at a time. */
  private static JobConf job;
  private static BridgeTask task;
  private static Reduction reduction;
  private static ReduceInput input;

  static AgentProtocol.Account run(JobConf swapped, BridgeTask running) throws IOException {
    job = swapped;
    task = running;
    JobConf user = task.conf();
    boolean textPart = user.getOutputFormat().getClass() == TextOutputFormat.class;
    reduction = new Reduction(user, user.getReducerClass(), textPart);
    AgentProtocol.Start start = new AgentProtocol.Start();
    start.feedsLines = reduction.feedsLines;
    try (ReduceInput opened = new ReduceInput(job, start, task)) {
      input = opened;
      Swaps.swap(user, "mapred.reducer.class", StreamingReduce.class.getName());
      task.runReducer(new OneRecord(), NullWritable.class, NullWritable.class);
      return input.account();
    }
  }

  @Override
  public void configure(JobConf user) {
    Swaps.restore(user);
  }

  @Override
  public void reduce(Object empty, Iterator<Object> none, OutputCollector<Object, Object> part, Reporter reporter)
    throws IOException {
    Swaps.restore(task.conf(), job);
    input.fetch();
    Counters.Counter written = task.counter("REDUCE_OUTPUT_RECORDS");
    PartLines lines = new PartLines(task.conf(), part, written::increment);
    LastRecords last = new LastRecords(lines::write);
    try {
      reduction.run(input.agent, last, part, reporter, reporter);
    } catch (IOException | RuntimeException e) {
      last.report(input.given, written.getValue() + lines.held(), null);
      throw e;
    }
    lines.flush();
  }

  @Override
  public void close() {}

  private static final class OneRecord extends RawRecords {

    private int given;

    @Override
    public boolean next() {
      return given++ == 0;
    }
  }
}
