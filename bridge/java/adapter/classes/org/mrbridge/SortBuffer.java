package org.mrbridge;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.CompletableFuture;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.IndexedSortable;
import org.apache.hadoop.util.IndexedSorter;
import org.apache.hadoop.util.QuickSort;
import org.apache.hadoop.util.ReflectionUtils;

/** Sorts a map's records with Hadoop's sorter and the job's comparator, and hands each spill to the agent in order. */
final class SortBuffer implements IndexedSortable {

  /** The pipe's buffers, and what is left of Hadoop's own, come out of io.sort.mb too. */
  private static final int OTHER_BUFFERS_MB = 2;

  private final Pipe agent;
  private final ChunkOutput out;
  private final ClassCombiner combiner;
  private final Reporter reporter;
  private final IndexedSorter sorter;
  private final RawComparator<?> comparator;
  /** From the front, serialised records, each after its partition and lengths. From the back, where each one starts. */
  private final ByteBuffer buffer;
  private final RecordSpace record;
  private final RecordEncoder encoder;
  private int size;
  private int used;
  /** A mapper that catches this must not go on to succeed. */
  private Throwable failure;

  /** @param combiner null if the job has none */
  SortBuffer(
    JobConf job,
    KeyForm form,
    RawComparator<?> comparator,
    Pipe agent,
    ClassCombiner combiner,
    Reporter reporter
  ) throws IOException {
    this.comparator = comparator;
    this.agent = agent;
    this.combiner = combiner;
    this.reporter = reporter;
    out = new ChunkOutput(agent, AgentProtocol.DATA);
    sorter = ReflectionUtils.newInstance(job.getClass("map.sort.class", QuickSort.class, IndexedSorter.class), job);
    int megabytes = Math.min(2047, job.getInt(Family.spelling("io.sort.mb"), 100));
    buffer = ByteBuffer.allocate(Math.max(1, megabytes - OTHER_BUFFERS_MB) << 20);
    record = new RecordSpace(buffer.array(), this::makeRoom);
    encoder = new RecordEncoder(job, form, record);
    // The first one tells the agent to keep the order that it is given.
    byte[] order = KeyOrder.nameOf(comparator, job.getMapOutputKeyClass()).getBytes(StandardCharsets.UTF_8);
    agent.send(AgentProtocol.SPILL, order, order.length);
  }

  /** Serialises straight into the buffer, as Hadoop does. Returns the record's size as Hadoop counts it. */
  int add(int partition, Object key, Object value) throws IOException {
    if (used + RecordEncoder.HEADER > slot(size)) spill();
    int length = encoder.serialise(key, value, used + RecordEncoder.HEADER, slot(size));
    if (record.fits()) {
      buffer.putInt(slot(size++), used).putInt(used, partition);
      buffer.putInt(used + RecordEncoder.KEY_LENGTH, encoder.keyLength);
      buffer.putInt(used + RecordEncoder.VALUE_LENGTH, length - encoder.keyLength);
      used += RecordEncoder.HEADER + length;
    } else {
      // As in Hadoop, a record that is larger than the buffer is a spill by itself, and is not combined.
      encoder.send(partition, out);
      endSpill();
    }
    return length;
  }

  private void makeRoom() throws IOException {
    if (size == 0) return;
    spill();
    record.move(RecordEncoder.HEADER, slot(0));
  }

  /**
   * On a thread of its own, as in Hadoop: the mapper's may be in the middle of a record, and the combiner's
   * serialisers must not share its thread-local buffers.
   */
  void spill() throws IOException {
    if (failure == null && size > 0) {
      CompletableFuture.runAsync(this::trySpill, work -> new Thread(work, "mrbridge-spill").start()).join();
    }
    if (failure != null) throw new IOException("Spill failed", failure);
  }

  private void trySpill() {
    try {
      sortAndSend();
    } catch (Throwable e) {
      failure = e;
    }
  }

  private void sortAndSend() throws IOException {
    sorter.sort(this, 0, size, reporter);
    for (int from = 0, to = 0; from < size; from = to) {
      int partition = buffer.getInt(start(from));
      for (; to < size && buffer.getInt(start(to)) == partition; to++) {
        int start = start(to);
        if (combiner == null) encoder.send(
          partition,
          start + RecordEncoder.HEADER,
          keyLength(start),
          valueLength(start),
          out
        );
      }
      if (combiner != null) combiner.run(new Range(from, to), partition, out);
    }
    size = 0;
    used = 0;
    endSpill();
  }

  private void endSpill() throws IOException {
    out.flush();
    agent.send(AgentProtocol.SPILL, new byte[0], 0);
  }

  @Override
  public int compare(int i, int j) {
    int a = start(i);
    int b = start(j);
    int order = buffer.getInt(a) - buffer.getInt(b);
    if (order != 0) return order;
    byte[] bytes = buffer.array();
    return comparator.compare(
      bytes,
      a + RecordEncoder.HEADER,
      keyLength(a),
      bytes,
      b + RecordEncoder.HEADER,
      keyLength(b)
    );
  }

  @Override
  public void swap(int i, int j) {
    int first = start(i);
    buffer.putInt(slot(i), start(j)).putInt(slot(j), first);
  }

  private int slot(int record) {
    return buffer.capacity() - Integer.BYTES * (record + 1);
  }

  private int start(int record) {
    return buffer.getInt(slot(record));
  }

  private int keyLength(int start) {
    return buffer.getInt(start + RecordEncoder.KEY_LENGTH);
  }

  private int valueLength(int start) {
    return buffer.getInt(start + RecordEncoder.VALUE_LENGTH);
  }

  private final class Range extends RawRecords {

    private final int end;
    private int at;

    Range(int from, int end) {
      at = from;
      this.end = end;
    }

    @Override
    public boolean next() {
      if (at == end) return false;
      int start = start(at++);
      key.reset(buffer.array(), start + RecordEncoder.HEADER, keyLength(start));
      value.reset(buffer.array(), start + RecordEncoder.HEADER + keyLength(start), valueLength(start));
      return true;
    }
  }
}
