package org.mrbridge;

import java.io.DataOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.List;

/**
 * Where one record is serialised: a range of an array, and further blocks for what that cannot hold. So a large record
 * takes its own size at most, where a growing array would take three times that. Unlike Hadoop's and Java's own
 * buffers, it takes no lock for every byte.
 */
final class RecordSpace extends OutputStream {

  private static final int BLOCK = 64 * 1024;

  /** Hears that the range is used up, and may {@link #move} the record to a larger one. */
  interface Owner {
    void makeRoom() throws IOException;
  }

  final DataOutputStream data = new DataOutputStream(this) {
    @Override
    @SuppressWarnings("UnsynchronizedOverridesSynchronized")
    public void write(byte[] source, int from, int count) throws IOException {
      RecordSpace.this.write(source, from, count);
    }
  };
  final byte[] bytes;
  int start;
  private int end;
  private int limit;
  private final Owner owner;
  private final List<byte[]> blocks = new ArrayList<>();
  private int bytesInBlocks;
  private final byte[] oneByte = new byte[1];

  RecordSpace() {
    this(new byte[BLOCK], () -> {});
  }

  RecordSpace(byte[] bytes, Owner owner) {
    this.bytes = bytes;
    this.owner = owner;
  }

  /** Starts a record in this range of the array. */
  void begin(int from, int to) {
    start = from;
    end = from;
    limit = to;
    dropBlocks();
  }

  /** Goes on in another range, which is no smaller. */
  void move(int from, int to) {
    System.arraycopy(bytes, start, bytes, from, end - start);
    end += from - start;
    start = from;
    limit = to;
  }

  int length() {
    return end - start + bytesInBlocks;
  }

  boolean fits() {
    return bytesInBlocks == 0;
  }

  @Override
  public void write(int b) throws IOException {
    if (end < limit) bytes[end++] = (byte) b;
    else {
      oneByte[0] = (byte) b;
      write(oneByte, 0, 1);
    }
  }

  @Override
  public void write(byte[] source, int from, int count) throws IOException {
    if (count > limit - end && fits()) owner.makeRoom();
    int done = Math.min(count, limit - end);
    System.arraycopy(source, from, bytes, end, done);
    end += done;
    while (done < count) {
      int at = bytesInBlocks % BLOCK;
      if (at == 0) blocks.add(new byte[BLOCK]);
      int step = Math.min(count - done, BLOCK - at);
      System.arraycopy(source, from + done, blocks.get(blocks.size() - 1), at, step);
      done += step;
      bytesInBlocks += step;
    }
  }

  /** Writes the record, less its first {@code skipped} bytes, and lets go of its blocks. */
  void drainTo(OutputStream out, int skipped) throws IOException {
    out.write(bytes, start + skipped, end - start - skipped);
    for (int i = 0; i < blocks.size(); i++) out.write(blocks.get(i), 0, Math.min(BLOCK, bytesInBlocks - i * BLOCK));
    dropBlocks();
  }

  private void dropBlocks() {
    blocks.clear();
    bytesInBlocks = 0;
  }
}
