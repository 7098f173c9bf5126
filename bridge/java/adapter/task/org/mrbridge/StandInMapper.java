package org.mrbridge;

import java.io.IOException;
import java.io.UncheckedIOException;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapRunnable;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.Mapper;

/** Hadoop opens the split, and then starts this as the job's mapper or map runner. It hands over to a {@link ClassMap}. */
public final class StandInMapper
  extends Mapper<Object, Object, Object, Object>
  implements MapRunnable<Object, Object, Object, Object>
{

  /** A JVM runs one task at a time. */
  private static ClassMap body;
  private static JobConf job;

  static void runWith(ClassMap given, BridgeTask task) throws IOException {
    body = given;
    job = task.conf();
    Swaps.swap(job, "mapred.map.runner.class", StandInMapper.class.getName());
    Swaps.swap(job, Family.spelling("mapreduce.map.class"), StandInMapper.class.getName());
    // Hadoop's own sort buffer stays empty.
    Swaps.swap(job, Family.spelling("io.sort.mb"), "1");
    Swaps.swap(job, Family.spelling("mapred.compress.map.output"), "false");
    try {
      task.runMapper();
    } finally {
      body = null;
    }
  }

  /** With no body, a site's final property has led the task past {@link TaskInterceptor}. This says which. */
  @Override
  public void configure(JobConf seen) {
    try {
      if (body == null) Swaps.verify(seen, seen);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void run(RecordReader<Object, Object> input, OutputCollector<Object, Object> output, Reporter reporter)
    throws IOException {
    Swaps.restore(job);
    body.run(input, output);
  }

  @Override
  public void run(Context context) throws IOException, InterruptedException {
    Swaps.restore(job);
    Swaps.restore((JobConf) context.getConfiguration());
    body.run(context);
  }
}
