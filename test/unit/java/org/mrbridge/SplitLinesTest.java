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
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.streaming.BridgeProgram;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public final class SplitLinesTest {

  @Rule
  public final TemporaryFolder folder = new TemporaryFolder();

  private final Random random = new Random(25);
  private final JobConf job = new JobConf();
  private int counted;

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
    reader = open(split);
    new SplitLines(copied::write, (lines, bytes, fraction) -> counted += lines).copy(job, split, reader);
    reader.close();
    assertEquals(split.toString(), expected.toString(), copied.toString(StandardCharsets.UTF_8));
    // Hadoop's reader counts the first line.
    assertEquals(Math.max(0, expected.toString().lines().count() - 1), counted);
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
  public void compressedFilesAreLeftToHadoop() {
    assertTrue(SplitLines.canCopy(job, splitOf(new File("a.txt"), 0, 1)));
    assertFalse(SplitLines.canCopy(job, splitOf(new File("a.gz"), 0, 1)));
  }
}
