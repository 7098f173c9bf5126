package org.mrbridge;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.junit.Test;

public final class RunMergeTest {

  private record Entry(String key, String value, int count) {}

  private static final Comparator<Entry> ORDER = Comparator.comparing(Entry::key, Comparator.reverseOrder());

  private final Random random = new Random(25);
  private final JobConf job = new JobConf(false);
  /** Each record by itself, in the order of a stable sort of the runs. */
  private List<Entry> expected;

  public RunMergeTest() {
    job.setOutputKeyComparatorClass(SortBufferTest.Descending.class);
  }

  private static ByteBuffer segmentOf(List<Entry> entries) {
    ByteArrayOutputStream out = new ByteArrayOutputStream();
    for (Entry entry : entries) {
      for (int number : new int[] { entry.key().length(), entry.value().length(), entry.count() }) {
        if (number >= 128) out.write(128 + (number % 128));
        out.write(number >= 128 ? number / 128 : number);
      }
      out.writeBytes((entry.key() + entry.value()).getBytes(StandardCharsets.UTF_8));
    }
    return ByteBuffer.wrap(out.toByteArray());
  }

  /** Some runs are empty, and keys recur within and between them. */
  private ScriptedAgent agentWithRuns(int count) {
    expected = new ArrayList<>();
    List<ByteBuffer> runs = new ArrayList<>();
    while (runs.size() < count) {
      List<Entry> run = new ArrayList<>();
      for (int left = random.nextInt(12); left > 0; left--) {
        String key = "k".repeat(random.nextInt(3) * 70) + "ab".substring(random.nextInt(3));
        run.add(new Entry(key, (runs.size() + "." + left).repeat(random.nextInt(60)), 1 + random.nextInt(3)));
      }
      run.sort(ORDER);
      for (Entry entry : run) {
        expected.addAll(Collections.nCopies(entry.count(), new Entry(entry.key(), entry.value(), 1)));
      }
      runs.add(segmentOf(run));
    }
    expected.sort(ORDER);
    return new ScriptedAgent(runs);
  }

  @Test
  public void recordsComeInTheJobsOrderAndEqualKeysInTheOrderOfTheirRuns() throws IOException {
    for (int trial = 0; trial < 100; trial++) {
      RunMerge merge = new RunMerge(agentWithRuns(trial % 9), KeyForm.TEXT, job);
      List<Entry> merged = new ArrayList<>();
      while (merge.next()) {
        merge.getKey().reset(merge.getKey().getData(), merge.getKey().getLength());
        String value = new String(merge.getValue().getData(), 0, merge.getValue().getLength(), StandardCharsets.UTF_8);
        merged.add(new Entry(Text.readString(merge.getKey()), value, 1));
      }
      assertEquals(expected, merged);
    }
  }

  @Test
  public void theRunsGoBackAsOneSegmentWithTheirCount() throws IOException {
    for (int trial = 0; trial < 100; trial++) {
      ScriptedAgent agent = agentWithRuns(trial % 9);
      new RunMerge(agent, KeyForm.TEXT, job).sendBack();
      assertEquals(segmentOf(expected), ByteBuffer.wrap(agent.received.toByteArray()));
      assertEquals(expected.size(), agent.mergedRecords);
    }
  }

  @Test
  public void recordsThatAReducerLeavesUnreadAreCounted() throws IOException {
    ScriptedAgent agent = agentWithRuns(8);
    RunMerge merge = new RunMerge(agent, KeyForm.TEXT, job);
    assertTrue(merge.next());
    merge.skipRest();
    assertEquals(expected.size(), agent.mergedRecords);
  }

  @Test
  public void aRunThatEndsWithinARecordIsAFailure() {
    ByteBuffer whole = segmentOf(List.of(new Entry("key", "value", 1)));
    for (int length = 1; length < whole.limit(); length++) {
      ScriptedAgent agent = new ScriptedAgent(List.of(whole.slice(0, length)));
      assertThrows(IOException.class, () -> new RunMerge(agent, KeyForm.TEXT, job).sendBack());
      assertEquals(-1, agent.mergedRecords);
    }
  }
}
