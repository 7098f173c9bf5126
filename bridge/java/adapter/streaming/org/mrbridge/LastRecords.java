package org.mrbridge;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.streaming.BridgeProgram;

/** Passes a program's lines on, and says how far a program that failed had come. diagnosis.ts reads that. */
final class LastRecords implements BridgeProgram.Sink {

  private static final int SHOWN_BYTES = 200;
  /** Counting all lines would slow every program, for the sake of the few that fail. */
  private static final int COUNTED_BYTES = 1024 * 1024;

  private final BridgeProgram.Sink lines;
  /** The start of the last line. */
  private volatile byte[] last;
  private boolean midLine;
  private long seenBytes;
  private long ended;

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
    seenBytes += count;
    if (seenBytes <= COUNTED_BYTES) for (int at = from; at < end; at++) if (bytes[at] == '\n') ended++;
    lines.write(bytes, from, count);
  }

  /** Whether the last byte was no LF. */
  boolean isMidLine() {
    return midLine;
  }

  /** How many lines there were, or -1 if they were too many to count. */
  long count() {
    return seenBytes > COUNTED_BYTES ? -1 : ended + (midLine ? 1 : 0);
  }

  /** To the task's stderr, which only the job's own user may read on a secure cluster. {@code seen} and {@code split} may be null. */
  static void report(LastRecords seen, long in, long out, TaskAttemptID running, String split) {
    System.err.println(
      "mrbridge: records in=" + in + " out=" + out + " of=" + running + (split == null ? "" : " split=" + split)
    );
    if (seen == null || seen.last == null) return;
    System.err.println("mrbridge: last output=" + new String(seen.last, StandardCharsets.UTF_8).split("[\r\n]", -1)[0]);
  }
}
