package org.mrbridge;

import java.io.IOException;
import java.util.Arrays;
import org.apache.hadoop.io.DataOutputBuffer;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.util.ReflectionUtils;

/** The one record that Hadoop's reduce task is given, so that it calls the adapter's reducer exactly once. */
public final class Marker {

  private Marker() {}

  /** An empty key or value of the given class, serialised. */
  public static byte[] empty(Class<?> type) throws IOException {
    DataOutputBuffer bytes = new DataOutputBuffer();
    ((Writable) ReflectionUtils.newInstance(type, null)).write(bytes);
    return Arrays.copyOf(bytes.getData(), bytes.getLength());
  }
}
