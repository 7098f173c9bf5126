package org.apache.hadoop.mapred;

import java.util.Arrays;
import java.util.BitSet;
import java.util.Comparator;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import java.util.concurrent.Future;
import org.mrbridge.Form;

/** What the scheduler keeps about one job. Every method needs the JobTracker's lock. */
final class WatchedJob {

  /** How long a reducer is kept for a less loaded worker before any will do. */
  private static final long BEST_WORKER_MS = 500;
  /** By JobStatus's run state, in which 4 is a job that is being prepared. */
  private static final String[] STATES = { null, "running", "succeeded", "failed", "running", "killed" };

  final JobInProgress job;
  /** Whether the plugin, and not a task, sets the job up and commits it. */
  volatile boolean committedInline;
  /** The plugin's last set-up or commit, and when it began. */
  Future<?> fileWork;
  long fileWorkSince;
  /** Which kinds of slot it had a use for at the last `workChanged`. */
  boolean wantsMapSlot;
  boolean wantsReduceSlot;
  private final String shuffle;
  private final BitSet tagged = new BitSet();
  private long[] reducerBytes;
  private boolean orderIsStale;
  private int slowstart = -1;
  private long heldSince;
  private List<Object> work;
  private List<Object> actions;
  private int speculating;
  private float[] progress = { 0, 0, 0 };
  private String reported;

  WatchedJob(JobInProgress job) {
    this.job = job;
    shuffle = job.getJobConf().get("bridge.shuffle.id", "");
    InlineCommitter.claim(this);
  }

  void takeTag(int map, long[] bytes) {
    if (map < 0 || map >= job.desiredMaps() || tagged.get(map) || bytes.length != job.desiredReduces()) return;
    tagged.set(map);
    if (reducerBytes == null) reducerBytes = new long[bytes.length];
    for (int i = 0; i < bytes.length; i++) reducerBytes[i] += bytes[i];
    orderIsStale = true;
  }

  /**
   * Lets tags count towards the job's slow start, and puts its waiting reducers in order of size. If no tags come,
   * finished maps release the reducers as they always have.
   */
  void orderReducers() {
    if (!orderIsStale || !job.inited()) return;
    orderIsStale = false;
    synchronized (job) {
      if (job.nonRunningReduces == null) return;
      long[] bytes = reducerBytes.clone();
      // As in Hadoop's own order, a reducer that has failed goes first, so that a failing job ends soon.
      Set<TaskInProgress> order = new TreeSet<>(
        Comparator.comparingInt((TaskInProgress tip) -> -tip.numTaskFailures())
          .thenComparingLong(tip -> -bytes[tip.getIdWithinJob()])
          .thenComparingInt(TaskInProgress::getIdWithinJob)
      );
      order.addAll(job.nonRunningReduces);
      job.nonRunningReduces = order;
      if (tagged.cardinality() >= job.completedMapsForReduceSlowstart) job.completedMapsForReduceSlowstart = 0;
    }
  }

  /** Keeps this job's reducers from a worker, for this one heartbeat, if a less loaded one has a slot for them. */
  boolean holdReducersFrom(TaskTrackerStatus worker, JobTracker tracker) {
    if (shuffle.isEmpty() || !job.inited()) return false;
    orderReducers();
    if (job.pendingReduces() == 0 || !job.scheduleReduces()) return false;
    boolean better = false;
    for (TaskTrackerStatus other : tracker.taskTrackers())
      better |= other.getAvailableReduceSlots() > 0 && load(other) < load(worker);
    if (!better) return false;
    if (heldSince == 0) heldSince = System.currentTimeMillis();
    if (waitedLongEnough()) return false;
    slowstart = job.completedMapsForReduceSlowstart;
    job.completedMapsForReduceSlowstart = Integer.MAX_VALUE;
    return true;
  }

  void releaseReducers() {
    job.completedMapsForReduceSlowstart = slowstart;
  }

  boolean allDone() {
    boolean maps = job.finishedMaps() + job.failedMapTIPs >= job.desiredMaps();
    return maps && job.finishedReduces() + job.failedReduceTIPs >= job.desiredReduces();
  }

  private boolean waitedLongEnough() {
    return heldSince != 0 && System.currentTimeMillis() - heldSince > BEST_WORKER_MS;
  }

  private static double load(TaskTrackerStatus worker) {
    return (
      (worker.countMapTasks() + worker.countReduceTasks()) /
      (double) Math.max(1, worker.getMaxMapSlots() + worker.getMaxReduceSlots())
    );
  }

  /** Whether a tracker with a free slot may now be given something that it was not given before. */
  boolean workChanged() {
    int state = job.getStatus().getRunState();
    int pendingReduces = job.scheduleReduces() ? job.pendingReduces() : 0;
    if (pendingReduces == 0 || (work != null && !work.get(2).equals(pendingReduces))) heldSince = 0;
    int cleanups = job.mapCleanupTasks.size() + job.reduceCleanupTasks.size();
    boolean ownTaskDue = !committedInline && (state == JobStatus.PREP || allDone() || InlineCommitter.aborted(job));
    wantsMapSlot = ownTaskDue || cleanups > 0 || (state == JobStatus.RUNNING && job.pendingMaps() > 0);
    wantsReduceSlot = ownTaskDue || cleanups > 0 || (state == JobStatus.RUNNING && pendingReduces > 0);
    // How much a tracker may take depends on what is left of every job, so each finished task counts as a change.
    List<Object> now = Arrays.asList(
      state,
      job.pendingMaps(),
      pendingReduces,
      cleanups,
      ownTaskDue,
      waitedLongEnough(),
      job.getNumTaskCompletionEvents()
    );
    boolean changed = (wantsMapSlot || wantsReduceSlot) && !now.equals(work);
    work = now;
    return changed;
  }

  /** Whether any tracker may be owed a kill: the job has ended or been aborted, or a speculated task has a winner. */
  boolean actionsChanged() {
    int nowSpeculating = job.speculativeMapTasks + job.speculativeReduceTasks;
    boolean speculationEnded = nowSpeculating < speculating;
    speculating = nowSpeculating;
    List<Object> now = Arrays.asList(job.isComplete(), InlineCommitter.aborted(job));
    boolean changed = speculationEnded || (!now.equals(actions) && now.contains(true));
    actions = now;
    return changed;
  }

  /** As hadoop/progress.ts has it. */
  private float reducing() {
    double sum = 0;
    for (TaskInProgress reducer : job.reduces) sum += Math.max(0, 3 * reducer.getProgress() - 2);
    return (float) (sum / Math.max(1, job.reduces.length));
  }

  /** Null if the daemon has been told all of it already. */
  PluginProtocol.Job reportIfChanged(boolean anyway) {
    JobStatus status = job.getStatus();
    int state = status.getRunState();
    // Hadoop counts every task of a failing job as complete.
    if (!InlineCommitter.aborted(job)) {
      float reducing = status.reduceProgress() == progress[1] ? progress[2] : reducing();
      progress = new float[] { status.mapProgress(), status.reduceProgress(), reducing };
    }
    PluginProtocol.Job report = new PluginProtocol.Job();
    report.job = job.getJobID().toString();
    report.name = job.getProfile().getJobName();
    report.user = job.getProfile().getUser();
    report.shuffleId = shuffle;
    report.state = STATES[state];
    report.maps = job.desiredMaps();
    report.reducers = job.desiredReduces();
    report.map = progress[0];
    report.reduce = progress[1];
    report.reducing = progress[2];
    report.startedAt = job.getStartTime();
    report.failures = job.failedMapTasks + job.failedReduceTasks;
    String text = Form.write(report);
    if (!anyway && text.equals(reported)) return null;
    reported = text;
    return report;
  }
}
