package org.mrbridge;

import java.io.IOException;

/** Reads the segment layout of layouts.ts, and gives each record as often as it came. */
final class SegmentReader extends RawRecords {

  private final ChunkInput in;
  private final KeyForm form;
  private final RecordBuffer keyBytes = new RecordBuffer();
  private final RecordBuffer valueBytes = new RecordBuffer();
  private int repeats;

  SegmentReader(ChunkInput in, KeyForm form) {
    this.in = in;
    this.form = form;
  }

  @Override
  public boolean next() throws IOException {
    if (repeats > 1) {
      repeats--;
      return true;
    }
    if (!in.hasMore()) return false;
    int keyLength = varint();
    int valueLength = varint();
    repeats = varint();
    form.read(in, keyLength, keyBytes);
    valueBytes.used = 0;
    valueBytes.append(in, valueLength);
    key.reset(keyBytes.bytes, keyBytes.used);
    value.reset(valueBytes.bytes, valueBytes.used);
    return true;
  }

  private int varint() throws IOException {
    int number = 0;
    for (int shift = 0; ; shift += 7) {
      int b = in.read();
      if (b < 0) throw Agent.failure("[DATA_LOST] A sorted run ends within a record. Check this worker's disk.");
      number |= (b & 0x7f) << shift;
      if (b < 0x80) return number;
    }
  }
}
