package org.apache.hadoop.mapred;

import org.apache.hadoop.mapreduce.lib.map.WrappedMapper;
import org.apache.hadoop.mapreduce.task.TaskInputOutputContextImpl;

/** What a mapper's partitioned records go to. */
public abstract class BridgeCollector implements MapOutputCollector<Object, Object> {

  public static Object writerOf(Object context) {
    Object inner = BridgeTask.read(context, WrappedMapper.Context.class, "mapContext");
    return BridgeTask.read(inner, TaskInputOutputContextImpl.class, "output");
  }

  @Override
  public void init(Context context) {}

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
