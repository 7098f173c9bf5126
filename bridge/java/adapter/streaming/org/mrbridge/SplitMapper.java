package org.mrbridge;

import java.io.Closeable;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.function.LongSupplier;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.FileSplit;
import org.apache.hadoop.mapred.InputSplit;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Mapper;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.mapred.lib.CombineFileSplit;
import org.apache.hadoop.streaming.BridgeProgram;
import org.apache.hadoop.streaming.RepeatedStart;

/** Runs a plain streaming job's mapper, once for each split that it is given. */
final class SplitMapper {

  interface OnFailure {
    /** Returns how many records the mapper had written, or -1. It may throw the better explanation. */
    long abandon() throws IOException;
  }

  private final JobConf job;
  private final JobConf user;
  private final BridgeTask task;
  private final Group group;
  private final Splits splits;
  /** Null unless the mapper would be given each line of its file, whole and alone. */
  private final SplitLines lines;
  private final RepeatedStart starts = new RepeatedStart();
  private volatile BridgeProgram program;

  /** {@code job} has the swaps. */
  SplitMapper(JobConf job, BridgeTask task, Group group, Splits splits) throws IOException {
    this.job = job;
    this.task = task;
    this.group = group;
    this.splits = splits;
    user = task.conf();
    boolean inBlocks = Streams.readsLines(user, user.getMapperClass(), "map") && Streams.inputIsLines(user);
    lines = inBlocks ? new SplitLines(user, this::count) : null;
  }

  /** Makes it the task's split, as Hadoop does before it opens one. */
  InputSplit take(Member member) throws IOException {
    InputSplit split = splits.at(member.offset);
    task.takeSplit(split, splits.rawBytes);
    group.announce(Splits.piecesOf(split));
    setProgress(0);
    return split;
  }

  /** {@code stdout} is null unless it takes the program's lines as they are. */
  @SuppressWarnings("unchecked")
  void run(InputSplit split, LastRecords stdout, OutputCollector<Object, Object> records, OnFailure onFailure)
    throws IOException {
    Reporter reporter = task.reporter();
    LongSupplier given = task.countFromNow("MAP_INPUT_RECORDS");
    SplitLines.Input blocks =
      lines != null && lines.canCopy(split) ? lines.open((FileSplit) split, task::openSplit) : null;
    RecordReader<Object, Object> reader = blocks == null ? task.openSplit() : null;
    // Before Hadoop 3 a reader is no Closeable.
    try (Closeable input = blocks != null ? blocks : () -> reader.close()) {
      Swaps.restore(user, job);
      if (user.getNumReduceTasks() > 0) KeyOrder.requireUnchanged(user);
      Mapper<Object, Object, Object, Object> mapper = BridgeProgram.newStage(
        user.getMapperClass(),
        starts,
        group.programConf(),
        reporter
      );
      InputWatch watch = null;
      try (BridgeProgram started = new BridgeProgram(mapper, stdout, records, reporter, reporter)) {
        program = started;
        if (split instanceof CombineFileSplit) watch = watchOf(started);
        if (blocks != null) blocks.copyTo(started::write);
        else feed(reader, mapper, records, watch);
        started.finish();
      } catch (IOException | RuntimeException e) {
        if (watch != null) watch.report();
        if (split instanceof CombineFileSplit) noteBytesGiven(e);
        LastRecords.report(stdout, given.getAsLong(), onFailure.abandon(), group.running(), Splits.onlyPieceOf(split));
        throw e;
      }
    }
  }

  /** From any thread. The mapper may be waiting to write. */
  void stop() {
    BridgeProgram running = program;
    if (running != null) running.close();
  }

  /** Watching takes time, so a first attempt goes without, unless it is also the last. */
  private InputWatch watchOf(BridgeProgram started) throws IOException {
    if (task.attempt().getId() == 0) return user.getMaxMapAttempts() == 1 ? new InputWatch(user, started, 0) : null;
    return new InputWatch(user, started, splits.notesOf(task.attempt()).bytesGiven(splitNumber()));
  }

  /** Tells the next attempt where to watch. */
  private void noteBytesGiven(Exception failure) {
    if (program == null || failure instanceof InterruptedIOException) return;
    try {
      splits.notesOf(task.attempt()).noteBytesGiven(splitNumber(), program.bytesGiven());
    } catch (IOException e) {
      failure.addSuppressed(e);
    }
  }

  private int splitNumber() {
    return group.running().getTaskID().getId();
  }

  private void feed(
    RecordReader<Object, Object> reader,
    Mapper<Object, Object, Object, Object> mapper,
    OutputCollector<Object, Object> records,
    InputWatch watch
  ) throws IOException {
    Object key = reader.createKey();
    Object value = reader.createValue();
    MapOutput.Step write = () -> mapper.map(key, value, records, task.reporter());
    while (watch == null ? reader.next(key, value) : watch.next(reader, key, value)) {
      if (watch == null) write.run();
      else watch.give(reader.getPos(), write);
      if (group.isGrouped) setProgress(reader.getProgress());
    }
  }

  private void count(int records, int bytes, long fileBytes, float fraction) {
    task.countInput(records, bytes, fileBytes);
    setProgress(Math.min(1, fraction));
  }

  private void setProgress(float ofSplit) {
    if (group.isGrouped) task.setGroupProgress(group.progress(ofSplit));
    else task.setMapProgress(ofSplit);
  }
}
