package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.DataInputBuffer;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.util.PriorityQueue;

/**
 * Merges sorted runs that the agent holds, with the job's comparator and the queue that Hadoop's merge is built on.
 * Hadoop's Merger itself would write what it merges to the worker's disk in the clear. Like that, it holds a key of
 * each run and one value.
 */
final class RunMerge extends RawRecords {

  private final Pipe agent;
  private final RawComparator<?> comparator;
  private final Heads heads;
  private final KeyForm form;
  private final RecordBuffer valueBytes = new RecordBuffer();
  private long records;

  /** For the MERGE that the agent has just sent. */
  RunMerge(Pipe agent, KeyForm form, JobConf job) throws IOException {
    this.agent = agent;
    this.form = form;
    comparator = job.getOutputKeyComparator();
    int runs = agent.last(AgentProtocol.Merge.class).runs;
    heads = new Heads(runs);
    for (int run = 0; run < runs; run++) {
      SegmentReader reader = new SegmentReader(new ChunkInput(agent, run), form);
      if (reader.nextKey()) heads.put(new Head(run, reader));
    }
  }

  @Override
  public boolean next() throws IOException {
    if (records > 0 && heads.size() > 0) {
      SegmentReader last = heads.top().reader;
      if (last.repeat()) {
        records++;
        return true;
      }
      if (last.nextKey()) heads.adjustTop();
      else heads.pop();
    }
    if (heads.size() == 0) return false;
    key = heads.top().reader.key;
    heads.top().reader.readValue(valueBytes, value);
    records++;
    return true;
  }

  /** Returns the runs to the agent as one. */
  void sendBack() throws IOException {
    ChunkOutput out = new ChunkOutput(agent, AgentProtocol.COMBINED);
    RecordBuffer keyStart = new RecordBuffer();
    while (next()) {
      keyStart.used = 0;
      int replaced = form.rewriteStart(key.getData(), 0, keyStart);
      int keyRest = key.getLength() - replaced;
      for (int number : new int[] { keyStart.used + keyRest, value.getLength(), 1 }) {
        for (; number >= 0x80; number >>>= 7) out.write(number | 0x80);
        out.write(number);
      }
      out.write(keyStart.bytes, 0, keyStart.used);
      out.write(key.getData(), replaced, keyRest);
      out.write(value.getData(), 0, value.getLength());
    }
    out.flush();
    skipRest();
  }

  @Override
  void skipRest() throws IOException {
    super.skipRest();
    AgentProtocol.Merged merged = new AgentProtocol.Merged();
    merged.records = records;
    agent.send(AgentProtocol.COMBINED_END, merged);
  }

  private static final class Head {

    final int run;
    final SegmentReader reader;

    Head(int run, SegmentReader reader) {
      this.run = run;
      this.reader = reader;
    }
  }

  private final class Heads extends PriorityQueue<Head> {

    Heads(int runs) {
      initialize(Math.max(1, runs));
    }

    @Override
    protected boolean lessThan(Object first, Object second) {
      DataInputBuffer a = ((Head) first).reader.key;
      DataInputBuffer b = ((Head) second).reader.key;
      int order = comparator.compare(a.getData(), 0, a.getLength(), b.getData(), 0, b.getLength());
      return order < 0 || (order == 0 && ((Head) first).run < ((Head) second).run);
    }
  }
}
