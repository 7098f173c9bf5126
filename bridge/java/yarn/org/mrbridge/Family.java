package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.io.UncheckedIOException;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter;
import org.apache.hadoop.mapreduce.lib.output.FileOutputFormatCounter;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;

/** What the adapter does differently on Hadoop 2 and 3. */
public final class Family {

  public static final String TASK_COUNTERS = TaskCounter.class.getName();
  /** What Streaming gives exit status 4 for. An output folder that exists throws another, and so gives 5. */
  public static final Class<?> ALREADY_EXISTS = FileAlreadyExistsException.class;
  static final Class<?> INTERNALS = Internals.Yarn.class;
  private static final String ISOLATED_ADAPTER = "mrbridge-adapter.zip";
  /** The build writes this from the table in job-conf.ts. */
  private static final Properties NEW_NAMES = new Properties();

  static {
    try (InputStream table = Family.class.getResourceAsStream("new-names.properties")) {
      NEW_NAMES.load(table);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private Family() {}

  /** The current name of a property. Hadoop would take the old one too, and log that it is deprecated. */
  public static String spelling(String old) {
    return NEW_NAMES.getProperty(old, old);
  }

  static void install(JobConf job) {
    // In an uber job, a reducer could not wait for a lost map to run again.
    Swaps.require(job, "mapreduce.job.ubertask.enable", "false");
  }

  /** Whether the job's classes have a loader of their own, which takes every jar in a container's folder. */
  static boolean isolatesClasses(Configuration job) {
    return job.getBoolean(MRJobConfig.MAPREDUCE_JOB_CLASSLOADER, false);
  }

  /** The adapter must share a loader with Hadoop's classes, so a job's own must not take it for a jar. */
  static String adapterName(Configuration job) {
    return isolatesClasses(job) ? ISOLATED_ADAPTER : Swaps.ADAPTER_JAR;
  }

  /** For a job that isolates its classes, since nothing in a container's folder is on its class path. */
  static void addAdapterToClassPath(ContainerLaunchContext container) {
    Map<String, String> variables = new HashMap<>(container.getEnvironment());
    variables.merge("CLASSPATH", ISOLATED_ADAPTER, (own, adapter) -> own + File.pathSeparator + adapter);
    container.setEnvironment(variables);
  }

  /** The user's home on the staging folder's file system, unless a mount table puts it on another. */
  static Path homeBeside(FileSystem staging, Configuration site) throws IOException {
    if (!"viewfs".equals(FileSystem.getDefaultUri(site).getScheme())) return staging.getHomeDirectory();
    FileSystem view = FileSystem.get(site);
    return view.resolvePath(view.getHomeDirectory());
  }

  /** Whether Hadoop would run the job in uber mode. {@code staged} is its staging folder, if it has one yet. */
  public static boolean isUber(JobConf job, Path staged) {
    return UberLimits.allow(job, staged);
  }

  /** The client submits a copy of the configuration, and counts the splits in that. */
  public static int submittedMaps(JobConf job, RunningJob running) {
    return running.getConfiguration().getInt("mapreduce.job.maps", 0);
  }

  static OutputCommitter masterCommitter(TaskAttemptContext context) {
    return new MasterCommitter(context);
  }

  /**
   * A property that code has set reaches a program under its old name too. This hides that name of those which only the
   * bridge has set in {@code program}, by putting them back. {@code swapped} is as the task was given it.
   */
  static void hideOldNames(JobConf program, JobConf swapped, Set<String> restored) throws IOException {
    Properties given = (Properties) Internals.call(Internals.Yarn.OVERLAY, swapped);
    Properties overlay = (Properties) Internals.call(Internals.Yarn.OVERLAY, program);
    Properties all = (Properties) Internals.call(Internals.Yarn.PROPERTIES, program);
    NEW_NAMES.forEach((old, name) -> {
      if (!restored.contains(name) || given.containsKey(name)) return;
      overlay.remove(name);
      overlay.remove(old);
      all.remove(old);
    });
  }

  /** Here a setting does that: see QuickWrites.java. */
  static void quickenCloses(FileSystem files) {}

  static void unset(JobConf job, String name) {
    job.unset(name);
  }

  public static void countInputBytes(Reporter reporter, int bytes, long fileBytes) {
    reporter.getCounter(FileInputFormatCounter.BYTES_READ).increment(fileBytes);
  }

  static Counters.Counter bytesWritten(Reporter reporter) {
    return reporter.getCounter(FileOutputFormatCounter.BYTES_WRITTEN);
  }
}
