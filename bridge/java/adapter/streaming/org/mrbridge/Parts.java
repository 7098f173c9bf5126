package org.mrbridge;

import java.io.Closeable;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayDeque;
import java.util.Deque;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CompletionException;
import java.util.function.LongSupplier;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.mapred.BridgeTask;
import org.apache.hadoop.mapred.Counters;
import org.apache.hadoop.mapred.FamilyTask;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.OutputFormat;
import org.apache.hadoop.mapred.RecordWriter;
import org.apache.hadoop.mapred.TextOutputFormat;

/** A streaming task's part files, written by the job's output format and counted as Hadoop counts them. */
final class Parts {

  /** Closing one waits for HDFS, so the next programs run meanwhile. */
  private static final int MAX_CLOSING = 8;

  /** Whether a program's lines can go to it in blocks. */
  final boolean takesLines;
  private final BridgeTask task;
  private final JobConf job;
  private final String stage;
  private final Counters.Counter records;
  private final Counters.Counter bytes;
  private final LongSupplier written;
  private final boolean closesLater;
  private final Deque<CompletableFuture<Long>> closing = new ArrayDeque<>();

  Parts(BridgeTask task, Group group) throws IOException {
    this.task = task;
    job = task.conf();
    boolean isMap = task.attempt().isMap();
    stage = isMap ? "map" : "reduce";
    records = task.counter(isMap ? "MAP_OUTPUT_RECORDS" : "REDUCE_OUTPUT_RECORDS");
    bytes = Family.bytesWritten(task.reporter());
    OutputFormat<?, ?> format = job.getOutputFormat();
    takesLines = format.getClass() == TextOutputFormat.class;
    written =
      format instanceof FileOutputFormat ? FamilyTask.bytesWritten(FileOutputFormat.getOutputPath(job), job) : () -> 0;
    closesLater = group.isGrouped && FamilyTask.COUNTS_BY_THREAD;
  }

  /** One of them. It is to be finished if its program succeeds, and closed in any case. */
  final class Part implements OutputCollector<Object, Object>, Closeable {

    final PartLines lines = new PartLines(job, stage, this, records::increment);
    private final long recordsBefore = records.getValue();
    private RecordWriter<Object, Object> writer;

    @SuppressWarnings("unchecked")
    private Part(int number) throws IOException {
      long before = written.getAsLong();
      writer = job
        .getOutputFormat()
        .getRecordWriter(FileSystem.get(job), job, BridgeTask.partName(number), task.reporter());
      bytes.increment(written.getAsLong() - before);
    }

    @Override
    public void collect(Object key, Object value) throws IOException {
      long before = written.getAsLong();
      writer.write(key, value);
      bytes.increment(written.getAsLong() - before);
      records.increment(1);
      task.reporter().progress();
    }

    /** How many records its program has written. */
    long count() {
      return records.getValue() - recordsBefore + lines.held();
    }

    void finish() throws IOException {
      lines.flush();
      awaitClosed(MAX_CLOSING - 1);
      RecordWriter<Object, Object> finished = writer;
      writer = null;
      if (closesLater) closing.add(CompletableFuture.supplyAsync(() -> closeUnchecked(finished), Parts::inThread));
      else bytes.increment(closeCounting(finished));
    }

    @Override
    public void close() throws IOException {
      if (writer != null) writer.close(task.reporter());
    }
  }

  Part open(Member member) throws IOException {
    return new Part(member.number);
  }

  /** Returns once every part that was finished is stored. */
  void awaitClosed() throws IOException {
    awaitClosed(0);
  }

  /** A part that has failed stays in the queue, so that no later try can make up for it. */
  private void awaitClosed(int left) throws IOException {
    try {
      for (; closing.size() > left; closing.remove()) bytes.increment(closing.element().join());
    } catch (CompletionException e) {
      throw new IOException(e.getCause().getMessage(), e.getCause());
    }
  }

  /** Returns how many bytes that has written. */
  private long closeCounting(RecordWriter<Object, Object> writer) throws IOException {
    long before = written.getAsLong();
    writer.close(task.reporter());
    return written.getAsLong() - before;
  }

  private long closeUnchecked(RecordWriter<Object, Object> writer) {
    try {
      return closeCounting(writer);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static void inThread(Runnable work) {
    Threads.daemon("mrbridge-close", work).start();
  }
}
