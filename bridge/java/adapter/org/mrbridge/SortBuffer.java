package org.mrbridge;

import java.io.IOException;
import java.nio.ByteBuffer;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.IndexedSortable;
import org.apache.hadoop.util.IndexedSorter;
import org.apache.hadoop.util.QuickSort;
import org.apache.hadoop.util.ReflectionUtils;

/** Sorts a map's records with Hadoop's sorter and the job's comparator, and hands each spill to the agent in order. */
final class SortBuffer implements IndexedSortable {

  private final Agent agent;
  private final ChunkOutput out;
  private final ClassCombiner combiner;
  private final Reporter reporter;
  private final IndexedSorter sorter;
  private final RawComparator<?> comparator;
  /** Records as {@link RecordEncoder} spells them, from the front. From the back, where each one starts. */
  private final ByteBuffer buffer;
  private int size;

  /** @param combiner null if the job has none */
  SortBuffer(JobConf job, Agent agent, ChunkOutput out, ClassCombiner combiner, Reporter reporter) {
    this.agent = agent;
    this.out = out;
    this.combiner = combiner;
    this.reporter = reporter;
    sorter = ReflectionUtils.newInstance(job.getClass("map.sort.class", QuickSort.class, IndexedSorter.class), job);
    comparator = job.getOutputKeyComparator();
    buffer = ByteBuffer.allocate(Math.min(2047, job.getInt(Family.spelling("io.sort.mb"), 100)) << 20);
  }

  void add(RecordBuffer record) throws IOException {
    if (record.used > slot(size) - buffer.position()) spill();
    if (record.used <= slot(size) - buffer.position()) {
      buffer.putInt(slot(size++), buffer.position()).put(record.bytes, 0, record.used);
      return;
    }
    // As in Hadoop, a record that is larger than the buffer is a spill by itself, and is not combined.
    out.write(record.bytes, 0, record.used);
    endSpill();
  }

  void spill() throws IOException {
    if (size == 0) return;
    sorter.sort(this, 0, size, reporter);
    for (int from = 0, to = 0; from < size; from = to) {
      int partition = buffer.getInt(start(from));
      for (; to < size && buffer.getInt(start(to)) == partition; to++) {
        if (combiner == null) out.write(
          buffer.array(),
          start(to),
          RecordEncoder.HEADER + keyLength(start(to)) + valueLength(start(to))
        );
      }
      if (combiner != null) combiner.run(new Range(from, to), partition, out);
    }
    size = 0;
    buffer.clear();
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
