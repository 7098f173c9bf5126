package org.apache.hadoop.mapred;

import org.mrbridge.Internals;

/** What a mapper's partitioned records go to. The interface is not public before Hadoop 2, hence the package. */
public abstract class BridgeCollector implements MapTask.MapOutputCollector<Object, Object> {

  public static Object writerOf(Object context) {
    return Internals.get(Internals.Classic.CONTEXT_OUTPUT, context);
  }

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
