package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeCollector;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapRunnable;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.util.ReflectionUtils;

/** Hadoop starts this as the job's mapper or map runner. It changes where the output goes, and starts the real one. */
public final class StandInMapper
  extends Mapper<Object, Object, Object, Object>
  implements MapRunnable<Object, Object, Object, Object>
{

  /** A JVM runs one task at a time. */
  private static BridgeCollector collector;
  private static JobConf job;

  static void runWith(BridgeCollector into, BridgeTask task) throws IOException {
    collector = into;
    job = task.conf();
    Swaps.swap(job, "mapred.map.runner.class", StandInMapper.class.getName());
    Swaps.swap(job, Family.spelling("mapreduce.map.class"), StandInMapper.class.getName());
    Swaps.shrinkSortBuffer(job);
    try {
      task.runMapper();
    } finally {
      collector = null;
    }
  }

  @Override
  public void configure(JobConf same) {}

  @Override
  @SuppressWarnings("unchecked")
  public void run(RecordReader<Object, Object> input, OutputCollector<Object, Object> output, Reporter reporter)
    throws IOException {
    Swaps.restore(job);
    BridgeTask.replaceCollector(output, collector);
    ReflectionUtils.newInstance(job.getMapRunnerClass(), job).run(input, output, reporter);
  }

  @Override
  @SuppressWarnings("unchecked")
  public void run(Context context) throws IOException, InterruptedException {
    Swaps.restore(job);
    Swaps.restore((JobConf) context.getConfiguration());
    Object output = BridgeCollector.writerOf(context);
    Object hadoops = BridgeTask.replaceCollector(output, collector);
    try {
      ((Mapper<Object, Object, Object, Object>) ReflectionUtils.newInstance(context.getMapperClass(), job)).run(
        context
      );
    } catch (ClassNotFoundException e) {
      throw new IOException(e);
    } finally {
      BridgeTask.replaceCollector(output, hadoops);
    }
  }
}
