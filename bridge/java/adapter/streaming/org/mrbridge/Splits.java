package org.mrbridge;

import java.io.Closeable;
import java.io.IOException;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.util.ReflectionUtils;

/** Reads splits of the old API from a job's split file, where each follows the name of its class. */
final class Splits implements Closeable {

  private final JobConf job;
  private final FSDataInputStream in;
  /** The size of the one that was read last. */
  long rawBytes;

  Splits(JobConf job, String file) throws IOException {
    this.job = job;
    Path path = new Path(file);
    in = path.getFileSystem(job).open(path);
  }

  /** PATH:START+LENGTH, or null unless it is a range of one file. */
  static String nameOf(InputSplit split) {
    if (!(split instanceof FileSplit)) return null;
    FileSplit range = (FileSplit) split;
    return range.getPath() + ":" + range.getStart() + "+" + range.getLength();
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
