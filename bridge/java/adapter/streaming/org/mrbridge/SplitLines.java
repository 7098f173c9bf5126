package org.mrbridge;

import java.io.ByteArrayInputStream;
import java.io.IOException;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.streaming.BridgeProgram;

/** Copies the lines of an uncompressed split to the mapper in blocks, with LF for each of Hadoop's line ends. */
final class SplitLines {

  /** Hears of the input that Hadoop's record reader has not seen, and how much of the split is done. */
  interface Meter {
    void count(int records, int bytes, float fraction);
  }

  private final BridgeProgram.Sink mapper;
  private final Meter meter;
  private final byte[] block = new byte[BridgeProgram.BLOCK];
  private final LineEnds lineEnds = new LineEnds();
  private boolean afterCr;
  private boolean midLine;

  SplitLines(BridgeProgram.Sink mapper, Meter meter) {
    this.mapper = mapper;
    this.meter = meter;
  }

  static boolean canCopy(JobConf job, Object split) {
    return (
      split instanceof FileSplit && new CompressionCodecFactory(job).getCodec(((FileSplit) split).getPath()) == null
    );
  }

  void copy(JobConf job, FileSplit split, RecordReader<Object, Object> reader) throws IOException {
    // Hadoop's reader gives the first line, and so settles where the split begins and what becomes of a BOM.
    Text first = (Text) reader.createValue();
    if (!reader.next(reader.createKey(), first)) return;
    mapper.write(first.getBytes(), 0, first.getLength());
    mapper.write(new byte[] { '\n' }, 0, 1);

    long at = reader.getPos();
    long limit = split.getStart() + split.getLength() + (splitOwnsItsEnd() ? 1 : 0);
    if (at >= limit) return;
    try (FSDataInputStream file = split.getPath().getFileSystem(job).open(split.getPath(), block.length)) {
      // Some file systems refuse a seek to the very end.
      file.seek(at - 1);
      file.read();
      while (at < limit || midLine) {
        int count = file.read(block, 0, at < limit ? (int) Math.min(block.length, limit - at) : block.length);
        if (count < 0) break;
        if (at >= limit) count = restOfLine(count);
        at += count;
        meter.count(forward(count), count, (float) (at - split.getStart()) / split.getLength());
      }
    }
    if (midLine) {
      block[0] = '\n';
      meter.count(forward(1), 0, 1);
    }
  }

  /** Releases differ on a line that starts exactly at the end of a split, so this one's reader is tried on one. */
  private static boolean splitOwnsItsEnd() throws IOException {
    LineRecordReader reader = new LineRecordReader(
      new ByteArrayInputStream(new byte[] { '\n', '\n' }),
      0,
      1,
      Integer.MAX_VALUE
    );
    reader.next(reader.createKey(), new Text());
    return reader.next(reader.createKey(), new Text());
  }

  private int restOfLine(int count) {
    lineEnds.load(block, count);
    return Math.min(count, lineEnds.next(0) + 1);
  }

  /** Returns how many lines ended in the block. */
  private int forward(int count) throws IOException {
    byte[] bytes = block;
    int lines = 0;
    int length = 0;
    lineEnds.load(bytes, count);
    for (int from = 0; from < count; ) {
      if (afterCr && bytes[from] == '\n') from++;
      int stop = lineEnds.next(from);
      for (; stop < count && bytes[stop] == '\n'; stop = lineEnds.next(stop + 1)) lines++;
      afterCr = stop < count;
      if (afterCr) {
        bytes[stop++] = '\n';
        lines++;
      }
      if (length != from) System.arraycopy(bytes, from, bytes, length, stop - from);
      length += stop - from;
      from = stop;
    }
    if (length > 0) midLine = bytes[length - 1] != '\n';
    mapper.write(bytes, 0, length);
    return lines;
  }
}
