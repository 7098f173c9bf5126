package org.mrbridge;

import java.io.IOException;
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
      if (reader.nextKey()) heads.put(reader);
    }
  }

  @Override
  public boolean next() throws IOException {
    if (records > 0 && heads.size() > 0) {
      SegmentReader last = heads.top();
      if (last.repeat()) {
        records++;
        return true;
      }
      if (last.nextKey()) heads.adjustTop();
      else heads.pop();
    }
    if (heads.size() == 0) return false;
    key = heads.top().key;
    heads.top().readValue(valueBytes, value);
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

  private final class Heads extends PriorityQueue<SegmentReader> {

    Heads(int runs) {
      initialize(Math.max(1, runs));
    }

    @Override
    protected boolean lessThan(Object first, Object second) {
      SegmentReader a = (SegmentReader) first;
      SegmentReader b = (SegmentReader) second;
      int order = comparator.compare(a.key.getData(), 0, a.key.getLength(), b.key.getData(), 0, b.key.getLength());
      return order < 0 || (order == 0 && a.in.run < b.in.run);
    }
  }
}
