package org.mrbridge;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Partitioner;
import org.apache.hadoop.mapred.Reporter;

/** Sends records to the agent one by one, for output that is not plain lines: bucket, two lengths, key, value. */
final class RecordOutput implements OutputCollector<Object, Object> {

  private final DataOutputStream out;
  private final Partitioner<Object, Object> partitioner;
  private final int buckets;
  private final Reporter reporter;
  private final Class<?> keyClass;
  private final Class<?> valueClass;

  /** @param partitioner null for a combiner, whose output stays in its bucket */
  RecordOutput(OutputStream out, JobConf job, Partitioner<Object, Object> partitioner, int buckets, Reporter reporter) {
    this.out = new DataOutputStream(out);
    this.partitioner = partitioner;
    this.buckets = buckets;
    this.reporter = reporter;
    keyClass = job.getMapOutputKeyClass();
    valueClass = job.getMapOutputValueClass();
  }

  @Override
  public void collect(Object key, Object value) throws IOException {
    checkClass("key", key, keyClass);
    checkClass("value", value, valueClass);
    BinaryComparable k = (BinaryComparable) key;
    BinaryComparable v = (BinaryComparable) value;
    out.writeInt(partitioner == null ? 0 : partitioner.getPartition(key, value, buckets));
    out.writeInt(k.getLength());
    out.writeInt(v.getLength());
    out.write(k.getBytes(), 0, k.getLength());
    out.write(v.getBytes(), 0, v.getLength());
    reporter.progress();
  }

  /** The same rule, in the same words, as Hadoop's own collector. */
  static void checkClass(String part, Object given, Class<?> expected) throws IOException {
    if (given.getClass() == expected) return;
    throw new IOException(
      "Type mismatch in " +
        part +
        " from map: expected " +
        expected.getName() +
        ", received " +
        given.getClass().getName()
    );
  }
}
