package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.mapred.RawKeyValueIterator;
import org.apache.hadoop.util.Progress;

/** Serialised records as Hadoop's reducers and combiners take them. */
abstract class RawRecords implements RawKeyValueIterator {

  DataInputBuffer key = new DataInputBuffer();
  DataInputBuffer value = new DataInputBuffer();
  Progress progress = new Progress();

  @Override
  public DataInputBuffer getKey() {
    return key;
  }

  @Override
  public DataInputBuffer getValue() {
    return value;
  }

  @Override
  public Progress getProgress() {
    return progress;
  }

  @Override
  public void close() {}

  /** User code may stop before its input does. */
  void skipRest() throws IOException {
    for (boolean more = true; more; ) more = next();
  }
}
