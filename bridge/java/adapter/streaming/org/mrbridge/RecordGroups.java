package org.mrbridge;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/** Turns the agent's sorted records into calls of a Reducer. A group is a run of byte-identical keys. */
final class RecordGroups implements Iterator<Object> {

  /** One record ahead of the reducer. */
  private final RawRecords ahead;
  private final BinaryComparable key;
  private final BinaryComparable value;
  private boolean more;

  /** @param bare has keys and values as their bytes alone */
  RecordGroups(RawRecords bare, JobConf job) {
    ahead = bare;
    key = (BinaryComparable) ReflectionUtils.newInstance(job.getMapOutputKeyClass(), job);
    value = (BinaryComparable) ReflectionUtils.newInstance(job.getMapOutputValueClass(), job);
  }

  void feed(Reducer<Object, Object, Object, Object> reducer, OutputCollector<Object, Object> out, Reporter reporter)
    throws IOException {
    more = ahead.next();
    while (more) {
      set(key, ahead.key);
      reducer.reduce(key, this, out, reporter);
      while (hasNext()) next();
    }
  }

  @Override
  public boolean hasNext() {
    return more && key.compareTo(ahead.key.getData(), 0, ahead.key.getLength()) == 0;
  }

  @Override
  public Object next() {
    if (!hasNext()) throw new NoSuchElementException();
    set(value, ahead.value);
    try {
      more = ahead.next();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    return value;
  }

  private static void set(BinaryComparable target, DataInputBuffer bytes) {
    if (target instanceof Text) ((Text) target).set(bytes.getData(), 0, bytes.getLength());
    else ((BytesWritable) target).set(bytes.getData(), 0, bytes.getLength());
  }
}
