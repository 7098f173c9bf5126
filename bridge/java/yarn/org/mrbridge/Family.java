package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.fs.FileAlreadyExistsException;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MarkerShuffle;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.RunningJob;
import org.apache.hadoop.mapred.TaskCompletionEvent;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.TaskAttemptContext;
import org.apache.hadoop.mapreduce.TaskCounter;
import org.apache.hadoop.mapreduce.lib.input.FileInputFormatCounter;

/** What the adapter does differently on Hadoop 2 and 3. */
public final class Family {

  public static final String TASK_COUNTERS = TaskCounter.class.getName();
  /** What Streaming gives exit status 4 for. An output folder that exists throws another, and so gives 5. */
  public static final Class<?> ALREADY_EXISTS = FileAlreadyExistsException.class;
  static final Class<?> INTERNALS = Internals.Yarn.class;
  static final String COMMITTER = BridgeCommitter.class.getName();

  private Family() {}

  /** The current name of a property. Hadoop would take the old one too, and log that it is deprecated. */
  static String spelling(String old) {
    switch (old) {
      case "io.sort.mb":
        return "mapreduce.task.io.sort.mb";
      case "mapred.compress.map.output":
        return "mapreduce.map.output.compress";
      case "mapred.linerecordreader.maxlength":
        return "mapreduce.input.linerecordreader.line.maxlength";
      case "mapred.reduce.tasks":
        return "mapreduce.job.reduces";
      case "mapred.task.id":
        return "mapreduce.task.attempt.id";
      case "mapred.textoutputformat.separator":
        return "mapreduce.output.textoutputformat.separator";
      case "slave.host.name":
        return "mapreduce.tasktracker.host.name";
      case "mapreduce.map.class":
        return "mapreduce.job.map.class";
      case "mapreduce.outputformat.class":
        return "mapreduce.job.outputformat.class";
      case "mapred.cache.files":
        return "mapreduce.job.cache.files";
      case "mapred.cache.files.timestamps":
        return "mapreduce.job.cache.files.timestamps";
      case "mapred.cache.files.filesizes":
        return "mapreduce.job.cache.files.filesizes";
      case "mapred.cache.localFiles":
        return "mapreduce.job.cache.local.files";
      case "mapred.work.output.dir":
        return "mapreduce.task.output.dir";
      case "mapred.create.symlink":
        return "mapreduce.job.cache.symlink.create";
      default:
        return old;
    }
  }

  static void install(JobConf job) {
    Swaps.require(job, MRConfig.SHUFFLE_CONSUMER_PLUGIN, MarkerShuffle.class.getName());
    // An uber job runs its tasks one by one inside the ApplicationMaster, with no attempt's own folder.
    Swaps.require(job, "mapreduce.job.ubertask.enable", "false");
  }

  /** Whether Hadoop would run the job in uber mode. {@code staged} is its staging folder, if it has one yet. */
  public static boolean isUber(JobConf job, Path staged) {
    return UberLimits.allow(job, staged);
  }

  /** The client submits a copy of the configuration, and counts the splits in that. */
  public static int submittedMaps(JobConf job, RunningJob running) {
    return running.getConfiguration().getInt("mapreduce.job.maps", 0);
  }

  static void beforeReduce(JobConf job) {}

  static void beforeCommit(BridgeTask task) {}

  static OutputCommitter masterCommitter(TaskAttemptContext context) {
    return new MasterCommitter(context);
  }

  /** Has every job that this JVM submits from now on go through the handler. */
  public static void intercept(Submission.Handler handler) throws ReflectiveOperationException {
    InterceptingProvider.install(handler);
  }

  /** Every jar in a container's folder is on it already. */
  static void addToClassPath(JobConf job, Path jar) {}

  static void unset(JobConf job, String name) {
    job.unset(name);
  }

  public static void countInputBytes(Reporter reporter, int bytes) {
    reporter.getCounter(FileInputFormatCounter.BYTES_READ).increment(bytes);
  }

  static TaskCompletionEvent[] mapEvents(BridgeTask task, int from) throws IOException {
    return MarkerShuffle.mapEvents(task, from);
  }
}
