package org.mrbridge;

import java.io.BufferedOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.OutputStream;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.io.SequenceFile;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.io.compress.CompressionCodec;
import org.apache.hadoop.io.compress.CompressionCodecFactory;

/** Reads a file as "hadoop fs -text" does. A sequence file has a random marker, so only its records can be compared. */
final class TextFiles {

  private static final int BUFFER_BYTES = 64 * 1024;
  private static final byte[] SEQUENCE_FILE = { 'S', 'E', 'Q', 6 };

  private TextFiles() {}

  static void copy(Path path, Configuration conf, OutputStream out) throws IOException {
    FileSystem files = path.getFileSystem(conf);
    CompressionCodec codec = new CompressionCodecFactory(conf).getCodec(path);
    if (codec == null && isSequenceFile(files, path)) copyRecords(files, path, conf, out);
    else try (
      InputStream stored = files.open(path);
      InputStream in = codec == null ? stored : codec.createInputStream(stored)
    ) {
      IOUtils.copyBytes(in, out, BUFFER_BYTES, false);
    }
  }

  private static boolean isSequenceFile(FileSystem files, Path path) throws IOException {
    byte[] start = new byte[SEQUENCE_FILE.length];
    try (InputStream in = files.open(path)) {
      for (int i = 0; i < start.length; i++) start[i] = (byte) in.read();
    }
    return Arrays.equals(start, SEQUENCE_FILE);
  }

  @SuppressWarnings("deprecation") // Hadoop 1 has no other constructor.
  private static void copyRecords(FileSystem files, Path path, Configuration conf, OutputStream to) throws IOException {
    OutputStream out = new BufferedOutputStream(to, BUFFER_BYTES);
    try (SequenceFile.Reader reader = new SequenceFile.Reader(files, path, conf)) {
      for (Object key = null, value = null; (key = reader.next(key)) != null; ) {
        value = reader.getCurrentValue(value);
        write(key, '\t', out);
        write(value, '\n', out);
      }
    }
    out.flush();
  }

  private static void write(Object field, char end, OutputStream out) throws IOException {
    if (field instanceof Text) out.write(((Text) field).getBytes(), 0, ((Text) field).getLength());
    else out.write(field.toString().getBytes(StandardCharsets.UTF_8));
    out.write(end);
  }
}
