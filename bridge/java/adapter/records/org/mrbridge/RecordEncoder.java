package org.mrbridge;

import java.io.IOException;
import java.io.OutputStream;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.io.serializer.Serialization;
import org.apache.hadoop.io.serializer.SerializationFactory;
import org.apache.hadoop.io.serializer.Serializer;
import org.apache.hadoop.mapred.JobConf;

/** Spells records for the agent: partition, two lengths, key, value. */
final class RecordEncoder {

  static final int KEY_LENGTH = 4,
    VALUE_LENGTH = 8,
    HEADER = 12;

  /** Of the record that was serialised last. */
  int keyLength;
  private final RecordBuffer head = new RecordBuffer();
  private final Class<?> keyClass;
  private final Class<?> valueClass;
  private RecordSpace record;
  private KeyForm form;
  private Serializer<Object> keys;
  private Serializer<Object> values;

  /** For {@link #sendBare} alone. */
  RecordEncoder(JobConf job) {
    keyClass = job.getMapOutputKeyClass();
    valueClass = job.getMapOutputValueClass();
  }

  /** With the job's own serialisers. */
  RecordEncoder(JobConf job, KeyForm form, RecordSpace record) throws IOException {
    this(job);
    this.record = record;
    this.form = form;
    keys = open(job, keyClass);
    values = open(job, valueClass);
  }

  @SuppressWarnings("unchecked")
  private Serializer<Object> open(JobConf job, Class<?> type) throws IOException {
    Serialization<Object> serialization = new SerializationFactory(job).getSerialization((Class<Object>) type);
    if (serialization == null) throw new IOException("None of io.serializations takes " + type.getName());
    Serializer<Object> serializer = serialization.getSerializer((Class<Object>) type);
    serializer.open(record.data);
    return serializer;
  }

  /** Serialises a record into this range of the space's array. Returns its size as Hadoop counts it. */
  int serialise(Object key, Object value, int from, int to) throws IOException {
    checkClass("key", key, keyClass);
    checkClass("value", value, valueClass);
    record.begin(from, to);
    keys.serialize(key);
    keyLength = record.length();
    values.serialize(value);
    return record.length();
  }

  /** The same with all of the array, and writes it at once. */
  int send(int partition, Object key, Object value, OutputStream out) throws IOException {
    int length = serialise(key, value, 0, record.bytes.length);
    send(partition, out);
    return length;
  }

  /** Writes the record that was serialised last. */
  void send(int partition, OutputStream out) throws IOException {
    record.drainTo(out, sendHead(partition, record.start, keyLength, record.length() - keyLength, out));
  }

  /** Writes a record that was serialised earlier, and lies whole in the array. */
  void send(int partition, int start, int keyBytes, int valueBytes, OutputStream out) throws IOException {
    int replaced = sendHead(partition, start, keyBytes, valueBytes, out);
    out.write(record.bytes, start + replaced, keyBytes + valueBytes - replaced);
  }

  /** A plain streaming job's key and value go as their bytes alone, like the two parts of a line. */
  void sendBare(int partition, Object key, Object value, OutputStream out) throws IOException {
    checkClass("key", key, keyClass);
    checkClass("value", value, valueClass);
    BinaryComparable k = (BinaryComparable) key;
    BinaryComparable v = (BinaryComparable) value;
    head.used = HEADER;
    writeHead(partition, k.getLength(), v.getLength(), out);
    out.write(k.getBytes(), 0, k.getLength());
    out.write(v.getBytes(), 0, v.getLength());
  }

  /** Returns how many bytes of the key it has dealt with. */
  private int sendHead(int partition, int start, int keyBytes, int valueBytes, OutputStream out) throws IOException {
    head.used = HEADER;
    int replaced = form.rewriteStart(record.bytes, start, head);
    writeHead(partition, keyBytes - replaced + head.used - HEADER, valueBytes, out);
    return replaced;
  }

  private void writeHead(int partition, int keyBytes, int valueBytes, OutputStream out) throws IOException {
    head.setInt(0, partition);
    head.setInt(KEY_LENGTH, keyBytes);
    head.setInt(VALUE_LENGTH, valueBytes);
    out.write(head.bytes, 0, head.used);
  }

  /** The same rule, in the same words, as Hadoop's own collector. */
  private static void checkClass(String part, Object given, Class<?> expected) throws IOException {
    if (given.getClass() == expected) return;
    String classes = "expected " + expected.getName() + ", received " + given.getClass().getName();
    throw new IOException("Type mismatch in " + part + " from map: " + classes);
  }
}
