package org.mrbridge;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;
import static org.junit.Assert.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.util.Random;
import java.util.zip.GZIPOutputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.streaming.BridgeProgram;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public final class SplitLinesTest {

  @Rule
  public final TemporaryFolder folder = new TemporaryFolder();

  private final Random random = new Random(25);
  private final JobConf job = new JobConf();
  private SplitLines lines;
  private int counted;
  private long countedFileBytes;

  /** One for all splits, as in a grouped task. */
  @Before
  public void makeLines() throws IOException {
    lines = new SplitLines(job, (records, bytes, fileBytes, fraction) -> {
      counted += records;
      countedFileBytes += fileBytes;
    });
  }

  /** Each part is a gzip member of its own. */
  private FileSplit gzipped(byte[]... parts) throws IOException {
    ByteArrayOutputStream content = new ByteArrayOutputStream();
    for (byte[] part : parts) {
      try (GZIPOutputStream out = new GZIPOutputStream(content)) {
        out.write(part);
      }
    }
    File file = Files.write(new File(folder.newFolder(), "a.gz").toPath(), content.toByteArray()).toFile();
    return splitOf(file, 0, file.length());
  }

  private File fileOf(byte[] content) throws IOException {
    return Files.write(folder.newFile().toPath(), content).toFile();
  }

  private static FileSplit splitOf(File file, long start, long length) {
    return new FileSplit(new Path(file.toURI()), start, length, new String[0]);
  }

  @SuppressWarnings("unchecked")
  private RecordReader<Object, Object> open(FileSplit split) throws IOException {
    return (RecordReader<Object, Object>) (RecordReader<?, ?>) new LineRecordReader(job, split);
  }

  /** Against Hadoop's own reader. */
  private void check(FileSplit split) throws IOException {
    StringBuilder expected = new StringBuilder();
    RecordReader<Object, Object> reader = open(split);
    for (Text line = new Text(); reader.next(reader.createKey(), line); ) expected.append(line).append('\n');
    reader.close();

    ByteArrayOutputStream copied = new ByteArrayOutputStream();
    counted = 0;
    countedFileBytes = 0;
    assertTrue(lines.canCopy(split));
    try (SplitLines.Input input = lines.open(split, () -> open(split))) {
      input.copyTo(copied::write);
    }
    assertEquals(split.toString(), expected.toString(), copied.toString(StandardCharsets.UTF_8));
    // Hadoop's reader counts the first line of a split that starts inside its file.
    assertEquals(Math.max(0, expected.toString().lines().count() - (split.getStart() > 0 ? 1 : 0)), counted);
  }

  @Test
  public void everySplitOfASmallFileHasHadoopsLines() throws IOException {
    for (int trial = 0; trial < 25; trial++) {
      File file = fileOf(Texts.random(random, random.nextInt(9)));
      for (int start = 0; start <= file.length(); start++) {
        for (int end = start; end <= file.length(); end++) check(splitOf(file, start, end - start));
      }
    }
  }

  @Test
  public void soHaveSplitsOfManyBlocks() throws IOException {
    File file = fileOf(Texts.random(random, 200_000));
    for (int trial = 0; trial < 10; trial++) {
      int start = random.nextInt(100_000);
      check(splitOf(file, start, random.nextInt((int) file.length() - start)));
    }
  }

  @Test
  public void aLineEndThatTwoBlocksShareIsOne() throws IOException {
    for (int length = BridgeProgram.BLOCK - 2; length <= BridgeProgram.BLOCK; length++) {
      File file = fileOf(("first\n" + "x".repeat(length) + "\r\nlast").getBytes(StandardCharsets.UTF_8));
      check(splitOf(file, 0, file.length()));
      check(splitOf(file, 0, 7));
    }
  }

  @Test
  public void aByteOrderMarkIsTreatedAsHadoopTreatsIt() throws IOException {
    for (String rest : new String[] { "", "\n", "a\nb" }) {
      byte[] content = ("\ufeff" + rest).getBytes(StandardCharsets.UTF_8);
      File file = fileOf(content);
      for (int end = 1; end <= content.length; end++) check(splitOf(file, 0, end));
      check(gzipped(content));
    }
  }

  @Test
  public void aGzipFileHasHadoopsLinesAndCountsItsStoredBytes() throws IOException {
    for (int pieces : new int[] { 0, 1, 2, 3, 5, 8, 13, 200_000 }) {
      FileSplit split = gzipped(Texts.random(random, pieces));
      check(split);
      assertEquals(split.getLength(), countedFileBytes);
    }
  }

  @Test
  public void soHasOneOfSeveralMembers() throws IOException {
    for (int trial = 0; trial < 20; trial++) {
      check(gzipped(Texts.random(random, 1 + random.nextInt(9)), Texts.random(random, 1 + random.nextInt(9))));
    }
  }

  @Test
  public void aCompressedFileThatHadoopCutsIsLeftToIt() {
    assertFalse(lines.canCopy(splitOf(new File("a.bz2"), 0, 1)));
  }
}
