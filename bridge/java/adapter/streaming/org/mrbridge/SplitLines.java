package org.mrbridge;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.IOException;
import java.io.InputStream;
import java.io.PushbackInputStream;
import java.util.Arrays;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CodecPool;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;
import org.apache.hadoop.io.compress.Decompressor;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.LineRecordReader;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.streaming.BridgeProgram;

/** Copies the lines of splits to mappers in blocks, with LF for each of Hadoop's line ends. */
final class SplitLines {

  private static final byte[] BYTE_ORDER_MARK = { (byte) 0xef, (byte) 0xbb, (byte) 0xbf };

  /** Hears of the input that Hadoop's record reader has not seen, and how much of the split is done. */
  interface Meter {
    /** {@code fileBytes} are fewer than {@code bytes} in a compressed file. */
    void count(int records, int bytes, long fileBytes, float fraction);
  }

  /** Opens Hadoop's own reader of the split. */
  interface Opener {
    RecordReader<Object, Object> open() throws IOException;
  }

  private static final class Format extends TextInputFormat {

    boolean cuts(Path file) {
      return isSplitable((FileSystem) null, file);
    }
  }

  private final JobConf job;
  private final Meter meter;
  private final CompressionCodecFactory codecs;
  private final Format format = new Format();
  /** Releases differ on a line that starts exactly at the end of a split, and on the mark. So this one's reader is tried. */
  private final boolean splitOwnsItsEnd;
  private final boolean dropsMark;
  private final byte[] block = new byte[BridgeProgram.BLOCK];
  private final LineEnds lineEnds = new LineEnds();

  SplitLines(JobConf job, Meter meter) throws IOException {
    this.job = job;
    this.meter = meter;
    codecs = new CompressionCodecFactory(job);
    format.configure(job);
    splitOwnsItsEnd = linesIn(new byte[] { '\n', '\n' }) == 2;
    dropsMark = linesIn(BYTE_ORDER_MARK) == 0;
  }

  /** By Hadoop's reader, in a split of one byte. */
  private static int linesIn(byte[] file) throws IOException {
    LineRecordReader reader = new LineRecordReader(new ByteArrayInputStream(file), 0, 1, Integer.MAX_VALUE);
    int lines = 0;
    while (reader.next(reader.createKey(), new Text())) lines++;
    return lines;
  }

  /** Only Hadoop's reader knows where a split of a compressed file begins. */
  boolean canCopy(InputSplit split) {
    if (!(split instanceof FileSplit)) return false;
    Path file = ((FileSplit) split).getPath();
    return codecs.getCodec(file) == null || !format.cuts(file);
  }

  Input open(FileSplit split, Opener hadoops) throws IOException {
    return new Input(split, hadoops);
  }

  /** One split. */
  final class Input implements Closeable {

    private final FileSplit split;
    private final Opener hadoops;
    private final FSDataInputStream file;
    private final CompressionCodec codec;
    private Decompressor decompressor;
    private BridgeProgram.Sink mapper;
    private boolean afterCr;
    private boolean midLine;

    private Input(FileSplit split, Opener hadoops) throws IOException {
      this.split = split;
      this.hadoops = hadoops;
      codec = codecs.getCodec(split.getPath());
      file = split.getPath().getFileSystem(job).open(split.getPath(), block.length);
    }

    void copyTo(BridgeProgram.Sink program) throws IOException {
      mapper = program;
      long limit = split.getStart() + split.getLength() + (splitOwnsItsEnd ? 1 : 0);
      if (codec != null) {
        decompressor = CodecPool.getDecompressor(codec);
        copyFromStart(codec.createInputStream(file, decompressor), Long.MAX_VALUE);
      } else if (split.getStart() == 0) copyFromStart(file, limit);
      else copyFromMiddle(limit);
    }

    private void copyFromStart(InputStream stream, long limit) throws IOException {
      PushbackInputStream in = new PushbackInputStream(stream, BYTE_ORDER_MARK.length);
      int skipped = dropsMark ? skipMark(in) : 0;
      meter.count(0, skipped, codec == null ? skipped : 0, 0);
      // The first line is the split's, even if the mark alone is longer than that.
      copy(in, skipped, skipped > 0 ? Math.max(limit, skipped + 1) : limit);
    }

    private int skipMark(PushbackInputStream in) throws IOException {
      byte[] start = new byte[BYTE_ORDER_MARK.length];
      int length = 0;
      for (int count; length < start.length && (count = in.read(start, length, start.length - length)) > 0; ) length +=
        count;
      if (Arrays.equals(start, BYTE_ORDER_MARK)) return length;
      in.unread(start, 0, length);
      return 0;
    }

    /** Hadoop's reader gives the first line, and so settles where the split begins. */
    private void copyFromMiddle(long limit) throws IOException {
      RecordReader<Object, Object> reader = hadoops.open();
      long at;
      try {
        Text first = (Text) reader.createValue();
        if (!reader.next(reader.createKey(), first)) return;
        mapper.write(first.getBytes(), 0, first.getLength());
        mapper.write(new byte[] { '\n' }, 0, 1);
        at = reader.getPos();
      } finally {
        reader.close();
      }
      if (at >= limit) return;
      // Some file systems refuse a seek to the very end.
      file.seek(at - 1);
      file.read();
      copy(file, at, limit);
    }

    /** Copies each line that starts before the limit. */
    private void copy(InputStream in, long from, long limit) throws IOException {
      long inFile = codec == null ? from : 0;
      for (long at = from; at < limit || midLine; ) {
        int count = in.read(block, 0, at < limit ? (int) Math.min(block.length, limit - at) : block.length);
        // As for Hadoop's reader, a codec that gives nothing has ended.
        if (count <= 0) break;
        if (at >= limit) count = restOfLine(count);
        at += count;
        long position = codec == null ? at : file.getPos();
        meter.count(
          forward(count),
          count,
          position - inFile,
          (float) (position - split.getStart()) / split.getLength()
        );
        inFile = position;
      }
      if (codec != null) meter.count(0, 0, file.getPos() - inFile, 1);
      if (midLine) {
        block[0] = '\n';
        meter.count(forward(1), 0, 0, 1);
      }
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

    @Override
    public void close() throws IOException {
      if (decompressor != null) CodecPool.returnDecompressor(decompressor);
      file.close();
    }
  }
}
