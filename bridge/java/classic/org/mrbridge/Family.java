package org.mrbridge;

import java.io.IOException;
import java.util.Properties;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.FileAlreadyExistsException;
import org.apache.hadoop.mapred.FileInputFormat;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.split.SplitMetaInfoReader;

/** What the adapter does differently on Hadoop 0.20 and 1.x. */
public final class Family {

  public static final String TASK_COUNTERS = "org.apache.hadoop.mapred.Task$Counter";
  /** What Streaming gives exit status 4 for. */
  public static final Class<?> ALREADY_EXISTS = FileAlreadyExistsException.class;
  static final Class<?> INTERNALS = Internals.Classic.class;

  private Family() {}

  public static String spelling(String name) {
    return name;
  }

  static void install(JobConf job) {}

  /** A JobTracker runs no tasks itself. */
  public static boolean isUber(JobConf job, Path staged) {
    return false;
  }

  /** The job's own setting is only a hint; the client counts the splits in a copy of it, and writes them here. */
  public static int submittedMaps(JobConf job, RunningJob running) {
    Path folder = new Path(job.get("mapreduce.job.dir"));
    try {
      return SplitMetaInfoReader.readSplitMetaInfo(running.getID(), folder.getFileSystem(job), job, folder).length;
    } catch (IOException e) {
      // The job has already ended, or the JobTracker is about to fail it for the same reason.
      return 0;
    }
  }

  @SuppressWarnings("DoNotCallSuggester")
  static OutputCommitter masterCommitter(TaskAttemptContext context) {
    throw new IllegalStateException("A JobTracker leaves a job's commit to a task.");
  }

  static void hideOldNames(JobConf program, JobConf swapped, Set<String> restored) {}

  /** Has the files that it closes end sooner. */
  static void quickenCloses(FileSystem files) {
    QuickClose.install(files);
  }

  /** 0.20 has no way to remove a property. */
  static void unset(JobConf job, String name) {
    try {
      ((Properties) Internals.call(Internals.Classic.PROPERTIES, job)).remove(name);
    } catch (IOException e) {
      throw new IllegalStateException(e);
    }
  }

  public static void countInputBytes(Reporter reporter, int bytes, long fileBytes) {
    reporter.getCounter(TASK_COUNTERS, "MAP_INPUT_BYTES").increment(bytes);
    reporter.getCounter(FileInputFormat.Counter.BYTES_READ).increment(fileBytes);
  }

  static Counters.Counter bytesWritten(Reporter reporter) {
    return reporter.getCounter(FileOutputFormat.Counter.BYTES_WRITTEN);
  }

  static String adapterName(Configuration job) {
    return Swaps.ADAPTER_JAR;
  }

  static Path homeBeside(FileSystem staging, Configuration site) {
    return staging.getHomeDirectory();
  }
}
