package org.mrbridge;

import java.io.BufferedOutputStream;
import java.io.FileOutputStream;
import java.io.IOException;
import java.io.OutputStream;
import java.net.URI;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.FileUtil;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.BinaryComparable;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputFormat;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.TextInputFormat;
import org.apache.hadoop.mapred.lib.CombineFileInputFormat;
import org.apache.hadoop.mapred.lib.CombineFileSplit;

/** Answers the Node client's questions about a job's files, on whatever file system and in whatever format. */
public final class JobFiles {

  private final JobConf job;

  public JobFiles(JobConf job) {
    this.job = job;
  }

  /** protocol.ts says what each question means. */
  public Object answer(ClientProtocol.Question question) throws IOException {
    switch (question.ask) {
      case "files":
        return files(question.about);
      case "split":
        return split(question.about, question.to, question.from);
      case "fetch":
        Path source = new Path(URI.create(question.about));
        FileSystem local = FileSystem.getLocal(job).getRaw();
        FileUtil.copy(source.getFileSystem(job), source, local, new Path(question.to), false, job);
        return new ClientProtocol.Fetch();
      case "fileServer":
        return FileServer.access(job);
      case "discard":
        Path output = FileOutputFormat.getOutputPath(job);
        output.getFileSystem(job).delete(output, true);
        return new ClientProtocol.Discard();
      default:
        throw new IllegalArgumentException("unknown question " + question.ask);
    }
  }

  private ClientProtocol.Files files(String about) throws IOException {
    ClientProtocol.Files files = new ClientProtocol.Files();
    Path[] paths = about.equals("input")
      ? FileInputFormat.getInputPaths(job)
      : new Path[] { about.equals("output") ? FileOutputFormat.getOutputPath(job) : new Path(URI.create(about)) };
    for (Path path : paths) {
      FileSystem system = path.getFileSystem(job);
      if (about.equals("input")) stamp(system, system.globStatus(path), true, files.stamp);
      else if (system.exists(path)) stamp(system, new FileStatus[] { system.getFileStatus(path) }, false, files.stamp);
    }
    return files;
  }

  @SuppressWarnings("deprecation") // Hadoop 1 has only isDir.
  private static void stamp(FileSystem system, FileStatus[] entries, boolean isInput, Map<String, String> stamps)
    throws IOException {
    for (FileStatus entry : entries == null ? new FileStatus[0] : entries) {
      Path path = entry.getPath();
      if (isInput && path.getName().matches("[_.].*")) continue;
      if (entry.isDir() && !isInput) stamps.put(path.toString(), "folder");
      if (entry.isDir()) stamp(system, Folders.list(system, path), isInput, stamps);
      else stamps.put(path.toString(), entry.getLen() + "@" + entry.getModificationTime());
    }
  }

  /** Spells records as Streaming does for a mapper that reads text. */
  @SuppressWarnings("unchecked")
  private ClientProtocol.Split split(String range, String file, int limit) throws IOException {
    InputFormat<Object, Object> format = job.getInputFormat();
    boolean lines = TextInputFormat.class.getName().equals(job.get("mapred.input.format.class"));
    boolean ignoreKey = job.getBoolean("stream.map.input.ignoreKey", lines);
    byte[] separator = job.get("stream.map.input.field.separator", "\t").getBytes(StandardCharsets.UTF_8);
    ClientProtocol.Split read = new ClientProtocol.Split();
    RecordReader<Object, Object> reader = format.getRecordReader(splitOf(range, format), job, Reporter.NULL);
    try (OutputStream out = new BufferedOutputStream(new FileOutputStream(file, true), 1 << 16)) {
      Object key = reader.createKey();
      Object value = reader.createValue();
      for (; (limit == 0 || read.records < limit) && reader.next(key, value); read.records++) {
        if (!ignoreKey) {
          write(key, out);
          out.write(separator);
        }
        write(value, out);
        out.write('\n');
      }
    } finally {
      reader.close();
    }
    return read;
  }

  /** From PATH:START+LENGTH, and of the kind that the format reads. */
  private InputSplit splitOf(String range, InputFormat<?, ?> format) {
    int colon = range.lastIndexOf(':');
    int plus = range.lastIndexOf('+');
    Path[] path = { new Path(range.substring(0, colon)) };
    long[] start = { Long.parseLong(range.substring(colon + 1, plus)) };
    long[] length = { Long.parseLong(range.substring(plus + 1)) };
    return format instanceof CombineFileInputFormat
      ? new CombineFileSplit(job, path, start, length, new String[0])
      : new FileSplit(path[0], start[0], length[0], new String[0]);
  }

  private static void write(Object field, OutputStream out) throws IOException {
    if (field instanceof BinaryComparable) {
      BinaryComparable bytes = (BinaryComparable) field;
      out.write(bytes.getBytes(), 0, bytes.getLength());
    } else out.write(field.toString().getBytes(StandardCharsets.UTF_8));
  }
}
