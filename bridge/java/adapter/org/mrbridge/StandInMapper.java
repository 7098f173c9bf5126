package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeCollector;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapRunnable;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.SortComparator;
import org.apache.hadoop.mapreduce.Mapper;
import org.apache.hadoop.util.ReflectionUtils;

/** Hadoop starts this as the job's mapper or map runner. It changes where the output goes, and starts the real one. */
public final class StandInMapper
  extends Mapper<Object, Object, Object, Object>
  implements MapRunnable<Object, Object, Object, Object>
{

  /** A JVM runs one task at a time. */
  private static ClassMap collector;
  /** Null under the old API. */
  private static Mapper<Object, Object, Object, Object> mapper;
  private static JobConf job;

  @SuppressWarnings("unchecked")
  static void runWith(ClassMap into, BridgeTask task) throws IOException {
    collector = into;
    job = task.conf();
    // Hadoop makes a mapper of the new API before it takes the comparator, and one of the old API after.
    if (job.getUseNewMapper()) {
      Class<?> type = job.getClass(Family.spelling("mapreduce.map.class"), Mapper.class);
      mapper = (Mapper<Object, Object, Object, Object>) ReflectionUtils.newInstance(type, job);
    }
    Swaps.swap(job, "mapred.map.runner.class", StandInMapper.class.getName());
    Swaps.swap(job, Family.spelling("mapreduce.map.class"), StandInMapper.class.getName());
    Swaps.shrinkSortBuffer(job);
    try {
      task.runMapper();
    } finally {
      collector = null;
      mapper = null;
    }
  }

  @Override
  public void configure(JobConf same) {}

  @Override
  @SuppressWarnings("unchecked")
  public void run(RecordReader<Object, Object> input, OutputCollector<Object, Object> output, Reporter reporter)
    throws IOException {
    Swaps.restore(job);
    collector.open(SortComparator.of(BridgeTask.replaceCollector(output, collector)));
    ReflectionUtils.newInstance(job.getMapRunnerClass(), job).run(input, output, reporter);
  }

  @Override
  public void run(Context context) throws IOException, InterruptedException {
    Swaps.restore(job);
    Swaps.restore((JobConf) context.getConfiguration());
    Object output = BridgeCollector.writerOf(context);
    Object hadoops = BridgeTask.replaceCollector(output, collector);
    try {
      collector.open(SortComparator.of(hadoops));
      mapper.run(context);
    } finally {
      BridgeTask.replaceCollector(output, hadoops);
    }
  }
}
