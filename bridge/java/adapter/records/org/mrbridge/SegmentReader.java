package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.DataInputBuffer;

/** Reads the segment layout of layouts.ts, and gives each record as often as it came. */
final class SegmentReader extends RawRecords {

  final ChunkInput in;
  private final KeyForm form;
  private final RecordBuffer keyBytes = new RecordBuffer();
  private final RecordBuffer valueBytes = new RecordBuffer();
  private int valueLength;
  private int repeats;

  SegmentReader(ChunkInput in, KeyForm form) {
    this.in = in;
    this.form = form;
  }

  @Override
  public boolean next() throws IOException {
    if (repeat()) return true;
    if (!nextKey()) return false;
    readValue(valueBytes, value);
    return true;
  }

  /** Whether the last record comes once more. */
  boolean repeat() {
    if (repeats <= 1) return false;
    repeats--;
    return true;
  }

  /** Reads a record as far as its value, which must be read before the next key. */
  boolean nextKey() throws IOException {
    if (!in.hasMore()) return false;
    int keyLength = varint();
    valueLength = varint();
    repeats = varint();
    form.read(in, keyLength, keyBytes);
    key.reset(keyBytes.bytes, keyBytes.used);
    return true;
  }

  void readValue(RecordBuffer bytes, DataInputBuffer view) throws IOException {
    bytes.used = 0;
    bytes.append(in, valueLength);
    view.reset(bytes.bytes, bytes.used);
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
