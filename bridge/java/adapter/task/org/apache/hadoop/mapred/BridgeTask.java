package org.apache.hadoop.mapred;

import java.io.IOException;
import java.io.InterruptedIOException;
import java.text.ParseException;
import java.util.Map;
import java.util.function.LongSupplier;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.OutputCommitter;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitIndex;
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
  private static final long COMMIT_POLL_MS = 10;
  private static final int COMMIT_POLLS = 300;

  final Task task;
  private final Task.TaskReporter reporter;
  private boolean usesNewApi;
  private Progress groupProgress;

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
    FamilyTask.countFailedFetch(this);
    reporter.progress();
  }

  public void setCommitter(Object committer) {
    Internals.set(Internals.COMMITTER, task, committer);
  }

  /** Hadoop asks whether it may commit and then sleeps for a second. Asking first, and often, lets it find a yes. */
  public void askToCommit() throws IOException {
    task.setState(TaskStatus.State.COMMIT_PENDING);
    try {
      FamilyTask.commitPending(this);
      for (int i = 0; i < COMMIT_POLLS && !FamilyTask.canCommit(this); i++) Thread.sleep(COMMIT_POLL_MS);
    } catch (InterruptedException e) {
      throw new InterruptedIOException("The task was stopped.");
    }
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

  public void setMapProgress(float fraction) {
    reporter.setProgress(fraction);
  }

  /** Hadoop's record reader reports how far one split has come. That counts for nothing in a phase that has phases. */
  public void setGroupProgress(float fraction) {
    if (groupProgress == null) groupProgress = FamilyTask.mapPhase(task).addPhase();
    groupProgress.set(fraction);
    reporter.progress();
  }

  public void enterReducePhase() {
    task.setPhase(TaskStatus.Phase.REDUCE);
  }

  public TaskSplitIndex split() {
    return (TaskSplitIndex) Internals.get(Internals.SPLIT, task);
  }

  /** What Hadoop does with a map's split before it opens that. */
  public void takeSplit(InputSplit split, long rawBytes) throws IOException {
    counter("SPLIT_RAW_BYTES").increment(rawBytes);
    Internals.call(Internals.NOTE_SPLIT, task, conf(), split);
    reporter.setInputSplit(split);
    conf().setBoolean(Family.spelling("mapred.skip.on"), false);
  }

  /** Hadoop's own reader of the split that was taken last, which counts what it reads. */
  public RecordReader<Object, Object> openSplit() throws IOException {
    return FamilyTask.trackedReader((MapTask) task, reporter, conf());
  }

  /** Hadoop would look on the disk for a finished map's output, and log a stack trace. */
  public void disownMapOutput() {
    JobConf mapOnly = new JobConf(conf());
    mapOnly.setNumReduceTasks(0);
    task.conf = mapOnly;
  }

  public static String partName(int number) {
    return Task.getOutputName(number);
  }

  /** Accounts for input that bypassed Hadoop's record reader. */
  public void countInput(int records, int bytes, long fileBytes) {
    counter("MAP_INPUT_RECORDS").increment(records);
    Family.countInputBytes(reporter, bytes, fileBytes);
  }

  /** Tells how much a counter has grown. */
  public LongSupplier countFromNow(String name) {
    Counters.Counter counter = counter(name);
    long before = counter.getValue();
    return () -> counter.getValue() - before;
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
    Internals.call(run, task, conf(), split(), umbilical(), reporter);
  }

  public void runReducer(RawKeyValueIterator input, Class<?> keyClass, Class<?> valueClass) throws IOException {
    enterReducePhase();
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
