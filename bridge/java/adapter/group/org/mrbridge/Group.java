package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.Collections;
import java.util.List;
import java.util.Set;
import java.util.concurrent.atomic.AtomicInteger;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;

/**
 * Runs a streaming task's splits or partitions in turn, each as if it were a task of its own. A task that is not
 * grouped has one, which is the task itself.
 *
 * <p>The members share the task's attempts, so programs that fail by chance would soon use those up. After a first
 * attempt, therefore, a member that fails is tried again at once, as often as stock would try it. Only one that has
 * failed an attempt before gets a single try: that is Hadoop's own retry, perhaps on another worker.
 */
final class Group {

  /** How many members this JVM has finished. */
  static final AtomicInteger FINISHED = new AtomicInteger();

  /** What a member's attempt number grows by with each try, so that it is none of Hadoop's own. */
  private static final int NUMBERS_PER_TRY = 100;

  /** What a task does with each member. */
  interface Work {
    /** {@code mayUndo} says whether {@link #undo} may follow. */
    void run(Member member, boolean mayUndo) throws IOException;

    /** Takes back what a run that failed has passed on. False if it is too late for that. */
    boolean undo();
  }

  final boolean isGrouped;
  private final JobConf job;
  private final Set<String> swapped;
  private final BridgeTask task;
  private final int number;
  /** Whether another program may follow this one in the same folder, with the same stderr. */
  private final boolean sharesProcess;
  private Pool pool;
  private GroupNotes notes;
  private SideFiles sideFiles;
  private WorkFolder folder;
  private TaskAttemptID running;
  private int done;

  /** {@code job} has the swaps. */
  Group(JobConf job, BridgeTask task) throws IOException {
    this.job = job;
    this.task = task;
    swapped = Swaps.swappedNames(job);
    running = task.attempt();
    number = running.getTaskID().getId();
    isGrouped = job.getBoolean(running.isMap() ? Swaps.GROUPS_MAPS : Swaps.GROUPS_REDUCERS, false);
    sharesProcess = isGrouped || job.getBoolean(Swaps.IN_MASTER, false);
    Member alone = new Member(number, running.isMap() ? task.split().getStartOffset() : 0);
    pool = new Pool(number, Collections.singletonList(Collections.singletonList(alone)));
    if (!isGrouped) return;
    Path staging = new Path(job.get(Swaps.GROUPS_FOLDER));
    FileSystem files = staging.getFileSystem(job);
    try (FSDataInputStream in = files.open(new Path(staging, GroupFile.NAME))) {
      pool = new GroupFile(in).poolOf(running.isMap(), number);
    }
    notes = new GroupNotes(files, staging, running);
    if (!notes.canClaim()) pool = pool.only(number);
    sideFiles = new SideFiles(task.conf());
  }

  /** Empty where they are known only once the task has run. */
  List<Member> fixedMembers() {
    return pool.isShared() ? Collections.emptyList() : pool.groupOf(number);
  }

  /** How far the task has come, when the running member has come this far. */
  float progress(float ofMember) {
    return Math.min(1, (done + ofMember) / pool.groupOf(number).size());
  }

  boolean isAtFirstMember() {
    return done == 0;
  }

  /** The attempt that the running member would be on stock. */
  TaskAttemptID running() {
    return running;
  }

  /** What to hold while a program runs that is no member's. */
  Object folderLock() {
    return folder != null ? folder : this;
  }

  /**
   * Says in stderr whose words follow. A diagnosis that finds too many of those looks in stdout, which also lists the
   * pieces of a combined split.
   */
  void announce(List<String> pieces) {
    boolean isCombined = pieces.size() > 1;
    String line = "mrbridge: running " + running + (pieces.size() == 1 ? " split=" + pieces.get(0) : "");
    if (sharesProcess) System.err.println(line);
    if (sharesProcess || isCombined) System.out.println(line);
    if (isCombined) for (String piece : pieces) System.out.println("mrbridge: piece " + piece);
    if (isGrouped) task
      .reporter()
      .setStatus(pieces.isEmpty() ? "partition " + running.getTaskID().getId() : pieces.get(0));
  }

  /** What the running member's program gets as its environment. Output formats keep the attempt's own id and folder. */
  JobConf programConf() throws IOException {
    JobConf conf = new JobConf(task.conf());
    Family.hideOldNames(conf, job, swapped);
    if (!isGrouped) return conf;
    conf.set(Family.spelling("mapred.task.id"), running.toString());
    conf.set(Family.spelling("mapred.tip.id"), running.getTaskID().toString());
    sideFiles.assign(conf, running);
    return conf;
  }

  void forEach(Work work) throws IOException {
    if (sharesProcess) folder = new WorkFolder(new File("."), new File(System.getProperty("java.io.tmpdir")));
    boolean isRetry = isGrouped && task.attempt().getId() > 0;
    List<String> failed = isRetry ? notes.failedMembers() : Collections.emptyList();
    int most = running.isMap() ? task.conf().getMaxMapAttempts() : task.conf().getMaxReduceAttempts();
    pool.forEach(number, notes, member -> {
      run(member, isRetry && !failed.contains(String.valueOf(member.number)) ? most : 1, work);
      done++;
      FINISHED.incrementAndGet();
    });
    if (isGrouped) sideFiles.gather();
  }

  @SuppressWarnings("deprecation") // Hadoop 1 has no other constructor.
  private void run(Member member, int tries, Work work) throws IOException {
    TaskAttemptID own = task.attempt();
    task.conf().setInt(Family.spelling("mapred.task.partition"), member.number);
    for (int tried = 0; ; tried++) {
      if (Thread.currentThread().isInterrupted()) throw new InterruptedIOException("The task was stopped.");
      running = new TaskAttemptID(
        own.getJobID().getJtIdentifier(),
        own.getJobID().getId(),
        own.isMap(),
        member.number,
        own.getId() + tried * NUMBERS_PER_TRY
      );
      String counters = tried + 1 < tries ? task.counters() : null;
      try {
        work.run(member, counters != null);
        break;
      } catch (IOException | RuntimeException e) {
        if (!isGrouped || e instanceof InterruptedIOException || Agent.isFailure(e)) throw e;
        if (counters == null || !work.undo()) {
          noteFailure(member, e);
          throw e;
        }
      }
      task.adoptCounters(counters);
      sideFiles.discard(running, BridgeTask.partName(member.number));
      folder.restore();
    }
    if (folder != null) folder.restore();
  }

  private void noteFailure(Member member, Exception failure) {
    try {
      notes.noteFailure(member);
    } catch (IOException e) {
      failure.addSuppressed(e);
    }
  }
}
