package org.mrbridge;

import java.io.DataInputStream;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.Iterator;
import java.util.NoSuchElementException;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reducer;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;

/** Turns the agent's sorted records into calls of a Reducer. A group is a run of byte-identical keys. */
final class RecordGroups implements Iterator<Object> {

  private final ChunkInput chunks;
  private final DataInputStream in;
  private final BinaryComparable key;
  private final BinaryComparable value;
  private final BinaryComparable nextKey;
  private byte[] scratch = new byte[1024];
  private int nextValueLength;
  private boolean more;

  RecordGroups(ChunkInput chunks, JobConf job) {
    this.chunks = chunks;
    in = new DataInputStream(chunks);
    key = (BinaryComparable) ReflectionUtils.newInstance(job.getMapOutputKeyClass(), job);
    nextKey = (BinaryComparable) ReflectionUtils.newInstance(job.getMapOutputKeyClass(), job);
    value = (BinaryComparable) ReflectionUtils.newInstance(job.getMapOutputValueClass(), job);
  }

  void feed(Reducer<Object, Object, Object, Object> reducer, OutputCollector<Object, Object> out, Reporter reporter)
    throws IOException {
    readKey();
    while (more) {
      set(key, nextKey.getBytes(), nextKey.getLength());
      reducer.reduce(key, this, out, reporter);
      while (hasNext()) next();
    }
  }

  @Override
  public boolean hasNext() {
    return more && nextKey.compareTo(key) == 0;
  }

  @Override
  public Object next() {
    if (!hasNext()) throw new NoSuchElementException();
    try {
      read(value, nextValueLength);
      readKey();
      return value;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void readKey() throws IOException {
    more = chunks.hasMore();
    if (!more) return;
    int keyLength = in.readInt();
    nextValueLength = in.readInt();
    read(nextKey, keyLength);
  }

  private void read(BinaryComparable into, int length) throws IOException {
    if (length > scratch.length) scratch = new byte[length];
    in.readFully(scratch, 0, length);
    set(into, scratch, length);
  }

  private static void set(BinaryComparable target, byte[] bytes, int length) {
    if (target instanceof Text) ((Text) target).set(bytes, 0, length);
    else ((BytesWritable) target).set(bytes, 0, length);
  }
}
