package org.apache.hadoop.mapred;

import org.mrbridge.Internals;

/** What a mapper's partitioned records go to. */
public abstract class BridgeCollector implements MapOutputCollector<Object, Object> {

  public static Object writerOf(Object context) {
    return Internals.get(Internals.Yarn.CONTEXT_OUTPUT, Internals.get(Internals.Yarn.MAP_CONTEXT, context));
  }

  @Override
  public void init(Context context) {}

  @Override
  public void flush() {}

  @Override
  public void close() {}
}
