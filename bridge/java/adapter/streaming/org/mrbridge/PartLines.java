package org.mrbridge;

import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.function.IntConsumer;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;

/**
 * Takes a program's stdout to TextOutputFormat in blocks. Each line is split and joined again as Streaming would do
 * it. A block then passes for one key with no value, which the format writes as it is, plus the last line end.
 */
final class PartLines {

  private static final int BLOCK = 128 * 1024;

  private final OutputCollector<Object, Object> part;
  /** Hears of the records that the part has not counted, since it takes a block for one. */
  private final IntConsumer uncounted;
  private final byte[] split;
  private final byte[] join;
  private final int keyFields;
  private final Text text = new Text();
  private final LineEnds lineEnds = new LineEnds();
  private byte[] block = new byte[BLOCK / 16];
  private int used;
  private int lineStart;
  private int lines;
  private boolean afterCr;

  /** @param stage "map" or "reduce" */
  PartLines(JobConf job, String stage, OutputCollector<Object, Object> part, IntConsumer uncounted) {
    this.part = part;
    this.uncounted = uncounted;
    split = job.get("stream." + stage + ".output.field.separator", "\t").getBytes(StandardCharsets.UTF_8);
    join = job.get(Family.spelling("mapred.textoutputformat.separator"), "\t").getBytes(StandardCharsets.UTF_8);
    keyFields = job.getInt("stream.num." + stage + ".output.key.fields", 1);
  }

  void write(byte[] bytes, int offset, int count) throws IOException {
    int end = offset + count;
    lineEnds.load(bytes, end);
    for (int from = offset; from < end; ) {
      if (afterCr && bytes[from] == '\n') from++;
      int stop = lineEnds.next(from);
      makeRoom(stop - from + join.length + 1);
      System.arraycopy(bytes, from, block, used, stop - from);
      used += stop - from;
      afterCr = stop < end && bytes[stop] == '\r';
      if (stop < end) endLine();
      from = stop + 1;
    }
  }

  /** A last line without a line end is a record too. */
  void flush() throws IOException {
    if (used > lineStart) endLine();
    if (lines > 0) emit();
  }

  /** The lines that the part has yet to be given. */
  int held() {
    return lines;
  }

  private void endLine() throws IOException {
    int keyEnd = find(lineStart);
    for (int field = 1; field < keyFields && keyEnd >= 0; field++) keyEnd = find(keyEnd + split.length);
    int valueStart = keyEnd < 0 ? used : keyEnd + split.length;
    if (keyEnd < 0) keyEnd = used;
    int shift = keyEnd + join.length - valueStart;
    if (shift != 0) System.arraycopy(block, valueStart, block, valueStart + shift, used - valueStart);
    for (int i = 0; i < join.length; i++) block[keyEnd + i] = join[i];
    used += shift;
    block[used++] = '\n';
    lineStart = used;
    lines++;
    if (used >= BLOCK) emit();
  }

  private int find(int from) {
    for (int at = from; at <= used - split.length; at++) {
      int matched = 0;
      while (matched < split.length && block[at + matched] == split[matched]) matched++;
      if (matched == split.length) return at;
    }
    return -1;
  }

  private void makeRoom(int count) {
    if (used + count > block.length) block = Arrays.copyOf(block, Math.max(used + count, 2 * block.length));
  }

  private void emit() throws IOException {
    text.set(block, 0, used - 1);
    part.collect(text, null);
    uncounted.accept(lines - 1);
    used = 0;
    lineStart = 0;
    lines = 0;
  }
}
