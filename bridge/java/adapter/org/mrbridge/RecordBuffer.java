package org.mrbridge;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.util.Arrays;
import org.apache.hadoop.io.IOUtils;

/** A growing array for one record. Hadoop's and Java's own take a lock for every byte. */
final class RecordBuffer extends OutputStream {

  final DataOutputStream data = new DataOutputStream(this) {
    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized")
    public void write(byte[] source, int from, int count) {
      RecordBuffer.this.write(source, from, count);
    }
  };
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

  void remove(int from, int count) {
    used -= count;
    System.arraycopy(bytes, from + count, bytes, from, used - from);
  }

  void setInt(int at, int value) {
    bytes[at] = (byte) (value >> 24);
    bytes[at + 1] = (byte) (value >> 16);
    bytes[at + 2] = (byte) (value >> 8);
    bytes[at + 3] = (byte) value;
  }

  private void reserve(int count) {
    if (used + count > bytes.length) bytes = Arrays.copyOf(bytes, Math.max(used + count, 2 * bytes.length));
  }
}
