package org.mrbridge;

import java.io.Closeable;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.mapred.lib.CombineFileSplit;
import org.apache.hadoop.util.ReflectionUtils;

/** Reads splits of the old API from a job's split file, where each follows the name of its class. */
final class Splits implements Closeable {

  private final JobConf job;
  private final Path path;
  private final FSDataInputStream in;
  /** The size of the one that was read last. */
  long rawBytes;

  Splits(JobConf job, String file) throws IOException {
    this.job = job;
    path = new Path(file);
    in = path.getFileSystem(job).open(path);
  }

  /** PATH:START+LENGTH for each of its pieces. Empty unless it is made of ranges of files. */
  static List<String> piecesOf(InputSplit split) {
    List<String> pieces = new ArrayList<>();
    if (split instanceof FileSplit) {
      FileSplit range = (FileSplit) split;
      pieces.add(range(range.getPath(), range.getStart(), range.getLength()));
    } else if (split instanceof CombineFileSplit) {
      CombineFileSplit all = (CombineFileSplit) split;
      for (int i = 0; i < all.getNumPaths(); i++) pieces.add(range(all.getPath(i), all.getOffset(i), all.getLength(i)));
    }
    return pieces;
  }

  /** The same, a line each. */
  static String nameOf(InputSplit split) {
    return String.join("\n", piecesOf(split));
  }

  /** Null unless it is a range of one file. */
  static String onlyPieceOf(InputSplit split) {
    List<String> pieces = piecesOf(split);
    return pieces.size() == 1 ? pieces.get(0) : null;
  }

  /** The piece that a reader has said it is at, or null. */
  static String currentPiece(JobConf job) {
    String file = job.get(Family.spelling("map.input.file"));
    long start = job.getLong(Family.spelling("map.input.start"), 0);
    return file == null ? null : range(file, start, job.getLong(Family.spelling("map.input.length"), 0));
  }

  private static String range(Object path, long start, long length) {
    return path + ":" + start + "+" + length;
  }

  /** They lie beside the split file. */
  GroupNotes notesOf(TaskAttemptID attempt) throws IOException {
    return new GroupNotes(path.getFileSystem(job), path.getParent(), attempt);
  }

  InputSplit at(long offset) throws IOException {
    in.seek(offset);
    String name = Text.readString(in);
    try {
      Writable split = (Writable) ReflectionUtils.newInstance(job.getClassByName(name), job);
      split.readFields(in);
      rawBytes = in.getPos() - offset;
      return (InputSplit) split;
    } catch (ClassNotFoundException e) {
      throw new IOException("Split class " + name + " not found", e);
    }
  }

  @Override
  public void close() throws IOException {
    in.close();
  }
}
