package org.mrbridge;

import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapred.JobConf;

/** How a serialised key is rewritten so that byte order sorts it, and back. key-forms.ts chooses one for each job. */
enum KeyForm {
  /** Without its length, which is a vint. */
  TEXT,
  /** Without its length, which is an int. */
  BYTES,
  /** With its sign turned round. */
  SIGNED,
  /** A vint or vlong, as a signed number of eight bytes. */
  VARIABLE,
  /** As it is. Only the job's comparator can sort it. */
  OPAQUE;

  static KeyForm of(JobConf job) {
    return valueOf(job.get(Swaps.KEYS).toUpperCase(Locale.ROOT));
  }

  /** The key is the end of the buffer, from {@code start} on. */
  void makeSortable(RecordBuffer buffer, int start) throws IOException {
    if (this == TEXT) buffer.remove(start, WritableUtils.decodeVIntSize(buffer.bytes[start]));
    else if (this == BYTES) buffer.remove(start, Integer.BYTES);
    else if (this == SIGNED) buffer.bytes[start] ^= Byte.MIN_VALUE;
    else if (this == VARIABLE) {
      long number = WritableComparator.readVLong(buffer.bytes, start);
      buffer.used = start;
      buffer.data.writeLong(number ^ Long.MIN_VALUE);
    }
  }

  /** Reads a sortable key of this length, and leaves its serialised form in the buffer. */
  void read(InputStream in, int length, RecordBuffer key) throws IOException {
    key.used = 0;
    if (this == TEXT) WritableUtils.writeVInt(key.data, length);
    else if (this == BYTES) key.data.writeInt(length);
    key.append(in, length);
    if (this == SIGNED) key.bytes[0] ^= Byte.MIN_VALUE;
    else if (this == VARIABLE) {
      long number = WritableComparator.readLong(key.bytes, 0) ^ Long.MIN_VALUE;
      key.used = 0;
      WritableUtils.writeVLong(key.data, number);
    }
  }
}
