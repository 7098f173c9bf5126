package org.mrbridge;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import org.apache.hadoop.io.IOUtils;

/** A growing array for one key or value. Hadoop's and Java's own take a lock for every byte. */
final class RecordBuffer extends OutputStream {

  final DataOutputStream data = new DataOutputStream(this);
  byte[] bytes = new byte[256];
  int used;

  @Override
  public void write(int b) {
    reserve(1);
    bytes[used++] = (byte) b;
  }

  @Override
  public void write(byte[] source, int from, int count) {
    reserve(count);
    System.arraycopy(source, from, bytes, used, count);
    used += count;
  }

  void append(InputStream in, int count) throws IOException {
    reserve(count);
    IOUtils.readFully(in, bytes, used, count);
    used += count;
  }

  void setInt(int at, int value) {
    bytes[at] = (byte) (value >> 24);
    bytes[at + 1] = (byte) (value >> 16);
    bytes[at + 2] = (byte) (value >> 8);
    bytes[at + 3] = (byte) value;
  }

  /** By no more than is needed, since a key or value is appended whole. */
  private void reserve(int count) {
    if (used + count > bytes.length) bytes = Arrays.copyOf(bytes, used + count);
  }
}
