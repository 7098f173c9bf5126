package org.apache.hadoop.mapred;

import java.io.IOException;
import java.text.ParseException;
import java.util.Map;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.util.Progress;
import org.apache.hadoop.util.ReflectionUtils;
import org.mrbridge.Family;
import org.mrbridge.Internals;

/** The adapter's way into the running Task, for what the public API leaves out. Hence the package. */
public final class BridgeTask {

  /** Hadoop's phases of a reduce task. Sorting, which lies between, takes no time here. */
  public static final int FETCHING = 0,
    REDUCING = 2;

  static final int EVENTS_PER_CALL = 10_000;

  final Task task;
  private final Task.TaskReporter reporter;
  private boolean usesNewApi;

  private BridgeTask(Object reporter) {
    this.reporter = (Task.TaskReporter) reporter;
    task = (Task) Internals.get(Internals.REPORTERS_TASK, reporter);
  }

  /** Null outside a task. */
  public static BridgeTask of(org.apache.hadoop.mapreduce.TaskAttemptContext context) {
    Object reporter = context instanceof TaskAttemptContext ? ((TaskAttemptContext) context).getProgressible() : null;
    return reporter instanceof Task.TaskReporter ? new BridgeTask(reporter) : null;
  }

  public JobConf conf() {
    return (JobConf) task.getConf();
  }

  /** Before Hadoop 2, each of a task's contexts has a copy. */
  public JobConf[] confs() {
    return new JobConf[] { conf(), context().getJobConf(), task.jobContext.getJobConf() };
  }

  public TaskAttemptID attempt() {
    return task.getTaskID();
  }

  TaskUmbilicalProtocol umbilical() {
    return (TaskUmbilicalProtocol) Internals.get(Internals.UMBILICAL, reporter);
  }

  public Reporter reporter() {
    return reporter;
  }

  /** False for a task that only sets up or cleans up. */
  public boolean isMapOrReduce() {
    return task.isMapOrReduce();
  }

  /** Goes to the master with the next status, as from Hadoop's own shuffle. */
  public void reportFailedFetch(String mapAttempt) {
    task.taskStatus.addFetchFailedMap(TaskAttemptID.forName(mapAttempt));
    reporter.progress();
  }

  public void setCommitter(Object committer) {
    Internals.set(Internals.COMMITTER, task, committer);
  }

  public TaskAttemptContext context() {
    return (TaskAttemptContext) Internals.get(Internals.TASK_CONTEXT, task);
  }

  /** Hadoop sees nothing of a reducer's fetching or of a program's input, and speculation goes by this figure. */
  public void setReduceProgress(int phase, float fraction) {
    Progress root = task.getProgress();
    synchronized (root) {
      Internals.set(Internals.CURRENT_PHASE, root, phase);
      root.phase().set(fraction);
    }
    reporter.progress();
  }

  /** Accounts for input that bypassed Hadoop's record reader. */
  public void countInput(int records, int bytes, float fraction) {
    counter("MAP_INPUT_RECORDS").increment(records);
    Family.countInputBytes(reporter, bytes);
    reporter.setProgress(Math.min(1, fraction));
  }

  public Counters.Counter counter(String name) {
    return reporter.getCounter(Family.TASK_COUNTERS, name);
  }

  public void setCounters(Map<String, String> values) {
    for (Map.Entry<String, String> value : values.entrySet()) {
      Counters.Counter counter = counter(value.getKey());
      counter.increment(Long.parseLong(value.getValue()) - counter.getValue());
    }
  }

  public String counters() {
    return task.getCounters().makeEscapedCompactString();
  }

  public void adoptCounters(String compact) throws IOException {
    try {
      Counters winner = Counters.fromEscapedCompactString(compact);
      // Both sets of names, since the two attempts may have counted different things.
      for (Counters names : new Counters[] { winner, Counters.fromEscapedCompactString(counters()) }) {
        for (Counters.Group group : names) {
          // Hadoop keeps the file system's counts itself, for the attempt at hand.
          if (group.getName().contains("FileSystemCounter")) continue;
          for (Counters.Counter each : group) {
            Counters.Counter own = reporter.getCounter(group.getName(), each.getName());
            own.increment(winner.findCounter(group.getName(), each.getName()).getValue() - own.getValue());
          }
        }
      }
    } catch (ParseException e) {
      throw new IOException("The counters in this map's tag cannot be read.", e);
    }
  }

  public boolean commitsJob() {
    return task.isJobCleanupTask() && !task.isJobAbortTask();
  }

  public void poseAsSetupTask(boolean poses) {
    task.jobSetup = poses;
    task.getProgress().setStatus("");
  }

  /**
   * Makes the job's own output format and committer, and has that set the task up, as Task.initialize does. That would
   * also read the state of every process on the machine a second time.
   */
  public OutputCommitter useOwnCommitter() throws IOException {
    JobConf job = conf();
    TaskAttemptContext context = context();
    usesNewApi = task.isMapTask() ? job.getUseNewMapper() : job.getUseNewReducer();
    OutputCommitter own;
    try {
      if (usesNewApi) task.outputFormat = ReflectionUtils.newInstance(context.getOutputFormatClass(), job);
      own = usesNewApi ? task.outputFormat.getOutputCommitter(context) : job.getOutputCommitter();
    } catch (ClassNotFoundException | InterruptedException e) {
      throw new IOException(e);
    }
    setCommitter(own);
    Path work = FileOutputFormat.getOutputPath(job);
    if (work != null && own instanceof FileOutputCommitter) work = FamilyTask.workPath(
      (FileOutputCommitter) own,
      context
    );
    if (work != null) FileOutputFormat.setWorkOutputPath(job, work);
    own.setupTask(context);
    return own;
  }

  public void runMapper() throws IOException {
    String run = usesNewApi ? Internals.RUN_NEW_MAPPER : Internals.RUN_OLD_MAPPER;
    Internals.call(run, task, conf(), Internals.get(Internals.SPLIT, task), umbilical(), reporter);
  }

  public void runReducer(RawKeyValueIterator input, Class<?> keyClass, Class<?> valueClass) throws IOException {
    task.setPhase(TaskStatus.Phase.REDUCE);
    String run = usesNewApi ? Internals.RUN_NEW_REDUCER : Internals.RUN_OLD_REDUCER;
    Object grouping = conf().getOutputValueGroupingComparator();
    Internals.call(run, task, conf(), umbilical(), reporter, input, grouping, keyClass, valueClass);
  }

  /** Hadoop's runner of a combiner. */
  public interface Combiner {
    void combine(RawKeyValueIterator input, OutputCollector<Object, Object> output) throws IOException;
  }

  /** Null if the job has none. */
  public Combiner combiner() throws IOException {
    Counters.Counter read = counter("COMBINE_INPUT_RECORDS");
    try {
      Task.CombinerRunner<Object, Object> runner = Task.CombinerRunner.create(conf(), attempt(), read, reporter, null);
      if (runner == null) return null;
      return (input, output) -> {
        try {
          runner.combine(input, output);
        } catch (ClassNotFoundException | InterruptedException e) {
          throw new IOException(e);
        }
      };
    } catch (ClassNotFoundException e) {
      throw new IOException(e);
    }
  }
}
