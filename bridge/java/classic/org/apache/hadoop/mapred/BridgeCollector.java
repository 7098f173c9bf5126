package org.apache.hadoop.mapred;

import org.apache.hadoop.mapreduce.TaskInputOutputContext;

/** What a mapper's partitioned records go to. The interface is not public before Hadoop 2, hence the package. */
public abstract class BridgeCollector implements MapTask.MapOutputCollector<Object, Object> {

  public static Object writerOf(TaskInputOutputContext<?, ?, ?, ?> context) {
    return BridgeTask.read(context, TaskInputOutputContext.class, "output");
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
