package org.mrbridge;

import static org.junit.Assert.assertEquals;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.Random;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.streaming.StreamKeyValUtil;
import org.apache.hadoop.util.LineReader;
import org.apache.hadoop.util.UTF8ByteArrayUtils;
import org.junit.Test;

public final class PartLinesTest {

  private final Random random = new Random(25);
  private int records;

  /** By the line reader and the searches that Streaming uses. */
  private static String streamingsPart(byte[] output, String split, int keyFields, String join) throws IOException {
    byte[] separator = split.getBytes(StandardCharsets.UTF_8);
    LineReader lines = new LineReader(new ByteArrayInputStream(output));
    StringBuilder part = new StringBuilder();
    for (Text line = new Text(); lines.readLine(line) > 0; ) {
      int at = -separator.length;
      for (int field = 0; field < keyFields && (field == 0 || at >= 0); field++) {
        at = UTF8ByteArrayUtils.findBytes(line.getBytes(), at + separator.length, line.getLength(), separator);
      }
      Text key = new Text(line);
      Text value = new Text();
      if (at >= 0) StreamKeyValUtil.splitKeyVal(line.getBytes(), 0, line.getLength(), key, value, at, separator.length);
      part.append(key).append(join).append(value).append('\n');
    }
    return part.toString();
  }

  private void check(byte[] output, int largestWrite, String split, int keyFields, String join) throws IOException {
    JobConf job = new JobConf(false);
    String stage = random.nextBoolean() ? "map" : "reduce";
    for (String each : new String[] { "map", "reduce" }) {
      job.set("stream." + each + ".output.field.separator", each.equals(stage) ? split : "a");
      job.setInt("stream.num." + each + ".output.key.fields", each.equals(stage) ? keyFields : 4);
    }
    job.set("mapred.textoutputformat.separator", join);
    StringBuilder part = new StringBuilder();
    records = 0;
    OutputCollector<Object, Object> format = (key, value) -> {
      assertEquals(null, value);
      part.append(key).append('\n');
      records++;
    };
    PartLines lines = new PartLines(job, stage, format, count -> records += count);
    for (int at = 0, count; at < output.length; at += count) {
      count = Math.min(output.length - at, 1 + random.nextInt(largestWrite));
      lines.write(output, at, count);
    }
    lines.flush();
    String expected = streamingsPart(output, split, keyFields, join);
    assertEquals(expected, part.toString());
    assertEquals(expected.lines().count(), records);
    assertEquals(0, lines.held());
  }

  @Test
  public void thePartIsStreamingsHoweverTheOutputIsCut() throws IOException {
    String[] separators = { "\t", ":", "::", "é", "" };
    for (int trial = 0; trial < 3000; trial++) {
      byte[] output = Texts.random(random, random.nextInt(30));
      check(output, 12, separators[random.nextInt(4)], 1 + random.nextInt(3), separators[random.nextInt(5)]);
    }
  }

  @Test
  public void andAcrossManyBlocks() throws IOException {
    check(Texts.random(random, 300_000), 70_000, "\t", 1, "<->");
  }

  @Test
  public void andForALineThatIsLongerThanABlock() throws IOException {
    String longLine = "k".repeat(300_000) + "\t" + "v".repeat(700_000);
    check(("a\n" + longLine + "\r\n" + longLine).getBytes(StandardCharsets.UTF_8), 70_000, "\t", 1, "<->");
  }
}
