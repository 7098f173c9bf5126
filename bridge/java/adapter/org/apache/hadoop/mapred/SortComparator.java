package org.apache.hadoop.mapred;

import org.apache.hadoop.io.RawComparator;

/** Reads Hadoop's own sort buffer, hence the package. */
public final class SortComparator {

  private SortComparator() {}

  /** What stock would sort with. The job itself may by now give another, which a class has registered since. */
  public static RawComparator<?> of(Object sortBuffer) {
    return (RawComparator<?>) BridgeTask.read(sortBuffer, MapTask.MapOutputBuffer.class, "comparator");
  }
}
