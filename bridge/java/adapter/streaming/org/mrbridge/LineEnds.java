package org.mrbridge;

import java.nio.ByteBuffer;
import java.nio.ByteOrder;

/** Finds each LF and CR in a block. It skips eight bytes a step, which the quick compiler would not do by itself. */
final class LineEnds {

  private static final long ONES = 0x0101010101010101L;

  private long[] words = new long[0];
  private byte[] bytes;
  private int end;

  /** From now on, only bytes that {@link #next} has passed may change. */
  void load(byte[] block, int blockEnd) {
    bytes = block;
    end = blockEnd;
    if (words.length < end / Long.BYTES) words = new long[block.length / Long.BYTES];
    ByteBuffer.wrap(block)
      .order(ByteOrder.nativeOrder())
      .asLongBuffer()
      .get(words, 0, end / Long.BYTES);
  }

  /** The first line end at or after {@code from}, or else the end of the block. */
  int next(int from) {
    int aligned = Math.min(end, (from + 7) & ~7);
    int found = search(from, aligned);
    if (found < aligned || aligned == end) return found;
    long[] all = words;
    int word = aligned >> 3;
    for (int last = end >> 3; word < last; word++) {
      long lf = all[word] ^ (ONES * '\n');
      long cr = all[word] ^ (ONES * '\r');
      // Subtracting one sets the top bit of a byte that had it clear only if that byte, or one below, was zero.
      if (((((lf - ONES) & ~lf) | ((cr - ONES) & ~cr)) & (ONES << 7)) != 0) break;
    }
    return search(word << 3, end);
  }

  private int search(int from, int to) {
    byte[] block = bytes;
    for (int at = from; at < to; at++) if (block[at] == '\n' || block[at] == '\r') return at;
    return to;
  }
}
