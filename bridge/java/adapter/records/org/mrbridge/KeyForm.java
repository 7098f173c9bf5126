package org.mrbridge;

import java.io.IOException;
import java.io.InputStream;
import java.util.Locale;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapred.JobConf;

/**
 * How a serialised key is rewritten so that byte order sorts it as its usual comparator does, and back. key-forms.ts
 * chooses one for each job. A task that finds another comparator keeps the form, and does its own sorting or merging.
 */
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

  /**
   * Only a key's start differs between its two forms. This appends the sortable start of the serialised key at
   * {@code start} to {@code head}, and returns how many of the key's bytes that replaces.
   */
  int rewriteStart(byte[] bytes, int start, RecordBuffer head) throws IOException {
    switch (this) {
      case TEXT:
        return WritableUtils.decodeVIntSize(bytes[start]);
      case BYTES:
        return Integer.BYTES;
      case SIGNED:
        head.write(bytes[start] ^ Byte.MIN_VALUE);
        return 1;
      case VARIABLE:
        head.data.writeLong(WritableComparator.readVLong(bytes, start) ^ Long.MIN_VALUE);
        return WritableUtils.decodeVIntSize(bytes[start]);
      default:
        return 0;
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
