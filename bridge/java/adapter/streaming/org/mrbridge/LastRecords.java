package org.mrbridge;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.streaming.BridgeProgram;

/** Passes a program's lines on, and says how far a program that failed had come. diagnosis.ts reads that. */
final class LastRecords implements BridgeProgram.Sink {

  private static final int SHOWN_BYTES = 200;

  private final BridgeProgram.Sink lines;
  /** The start of the last line. */
  private volatile byte[] last;
  private boolean midLine;

  LastRecords(BridgeProgram.Sink lines) {
    this.lines = lines;
  }

  @Override
  public void write(byte[] bytes, int from, int count) throws IOException {
    if (count == 0) return;
    int end = from + count;
    int start = end - 1;
    while (start > from && bytes[start - 1] != '\n') start--;
    if (start > from || !midLine) last = Arrays.copyOfRange(bytes, start, Math.min(end, start + SHOWN_BYTES));
    midLine = bytes[end - 1] != '\n';
    lines.write(bytes, from, count);
  }

  /** To the task's stderr, which only the job's own user may read on a secure cluster. {@code split} may be null. */
  void report(long in, long out, String split) {
    System.err.println("mrbridge: records in=" + in + " out=" + out + (split == null ? "" : " split=" + split));
    if (last == null) return;
    System.err.println("mrbridge: last output=" + new String(last, StandardCharsets.UTF_8).split("[\r\n]", -1)[0]);
  }
}
