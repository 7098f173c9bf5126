package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.RawComparator;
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
    divert(output, Internals.OLD_COLLECTOR);
    ReflectionUtils.newInstance(job.getMapRunnerClass(), job).run(input, output, reporter);
  }

  @Override
  public void run(Context context) throws IOException, InterruptedException {
    Swaps.restore(job);
    Swaps.restore((JobConf) context.getConfiguration());
    Object output = BridgeCollector.writerOf(context);
    Object sortBuffer = divert(output, Internals.NEW_COLLECTOR);
    try {
      mapper.run(context);
    } finally {
      Internals.set(Internals.NEW_COLLECTOR, output, sortBuffer);
    }
  }

  /** {@code output} is what the mapper writes to. It keeps its partitioner. Returns the sort buffer that it had. */
  private static Object divert(Object output, String field) throws IOException {
    Object sortBuffer = Internals.get(field, output);
    // What stock would sort with. The job itself may by now give another, which a class has registered since.
    collector.open((RawComparator<?>) Internals.get(Internals.SORT_COMPARATOR, sortBuffer));
    Internals.set(field, output, collector);
    return sortBuffer;
  }
}
