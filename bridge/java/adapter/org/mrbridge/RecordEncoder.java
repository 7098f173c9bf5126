package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.serializer.Serialization;
import org.apache.hadoop.io.serializer.SerializationFactory;
import org.apache.hadoop.io.serializer.Serializer;
import org.apache.hadoop.mapred.JobConf;

/** Spells records for the agent with the job's own serialisers: partition, two lengths, key, value. */
final class RecordEncoder {

  static final int KEY_LENGTH = 4,
    VALUE_LENGTH = 8,
    HEADER = 12;

  /** What {@link #encode} made last. */
  final RecordBuffer record = new RecordBuffer();
  private final KeyForm form;
  private final Class<?> keyClass;
  private final Class<?> valueClass;
  private final Serializer<Object> keys;
  private final Serializer<Object> values;

  RecordEncoder(JobConf job, KeyForm form) throws IOException {
    this.form = form;
    keyClass = job.getMapOutputKeyClass();
    valueClass = job.getMapOutputValueClass();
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

  /** Returns the record's size as Hadoop counts it. */
  int encode(int partition, Object key, Object value) throws IOException {
    RecordOutput.checkClass("key", key, keyClass);
    RecordOutput.checkClass("value", value, valueClass);
    record.used = HEADER;
    keys.serialize(key);
    int keyBytes = record.used - HEADER;
    form.makeSortable(record, HEADER);
    int keyEnd = record.used;
    values.serialize(value);
    record.setInt(0, partition);
    record.setInt(KEY_LENGTH, keyEnd - HEADER);
    record.setInt(VALUE_LENGTH, record.used - keyEnd);
    return keyBytes + record.used - keyEnd;
  }
}
