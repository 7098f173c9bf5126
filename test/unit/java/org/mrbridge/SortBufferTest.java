package org.mrbridge;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertThrows;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.io.BytesWritable;
import org.apache.hadoop.io.IntWritable;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.Reporter;
import org.junit.Test;

public final class SortBufferTest {

  private static final int MEGABYTE = 1 << 20;

  private record Row(int partition, String key, int valueHash) {}

  static final class Descending extends Text.Comparator {

    @Override
    public int compare(byte[] a, int startA, int lengthA, byte[] b, int startB, int lengthB) {
      return super.compare(b, startB, lengthB, a, startA, lengthA);
    }
  }

  private static final Comparator<Row> ORDER = Comparator.comparingInt(Row::partition).thenComparing(
    Row::key,
    Comparator.reverseOrder()
  );

  private final ScriptedAgent agent = new ScriptedAgent(List.of());
  private final Random random = new Random(25);

  /** Of one megabyte. */
  private SortBuffer buffer(RawComparator<?> comparator) throws IOException {
    JobConf job = new JobConf(false);
    job.setInt("io.sort.mb", 3);
    job.setMapOutputKeyClass(Text.class);
    job.setMapOutputValueClass(BytesWritable.class);
    SortBuffer buffer = new SortBuffer(job, KeyForm.TEXT, comparator, agent, null, Reporter.NULL);
    assertEquals("The first SPILL comes before any record", 0, agent.spills.remove(0).length);
    return buffer;
  }

  private Row add(SortBuffer buffer, int valueBytes) throws IOException {
    ByteBuffer value = ByteBuffer.allocate(valueBytes);
    random.nextBytes(value.array());
    Row row = new Row(random.nextInt(3), Integer.toString(random.nextInt(5000), 36), value.hashCode());
    int size = buffer.add(row.partition(), new Text(row.key()), new BytesWritable(value.array()));
    assertEquals(1 + row.key().length() + Integer.BYTES + valueBytes, size);
    return row;
  }

  private static List<Row> rowsOf(byte[] spill) {
    List<Row> rows = new ArrayList<>();
    for (ByteBuffer in = ByteBuffer.wrap(spill); in.hasRemaining(); ) {
      int partition = in.getInt();
      byte[] key = new byte[in.getInt()];
      byte[] value = new byte[in.getInt() - Integer.BYTES];
      assertEquals(value.length, in.get(key).getInt());
      in.get(value);
      rows.add(new Row(partition, new String(key, StandardCharsets.UTF_8), ByteBuffer.wrap(value).hashCode()));
    }
    return rows;
  }

  @Test
  public void eachSpillIsInOrderAndTogetherTheyHoldEachRecordOnce() throws IOException {
    SortBuffer buffer = buffer(new Descending());
    List<Row> added = new ArrayList<>();
    for (int i = 0; i < 40_000; i++) added.add(add(buffer, random.nextInt(i % 1000 == 0 ? 100_000 : 100)));
    buffer.spill();
    assertTrue(agent.spills.size() > 3);
    List<Row> sent = new ArrayList<>();
    for (byte[] spill : agent.spills) {
      List<Row> rows = rowsOf(spill);
      assertEquals(rows.stream().sorted(ORDER).toList(), rows);
      sent.addAll(rows);
    }
    for (List<Row> rows : List.of(added, sent)) rows.sort(ORDER.thenComparingInt(Row::valueHash));
    assertEquals(added, sent);
  }

  @Test
  public void aRecordOfAboutTheBuffersSizeOrMoreArrivesWholeAndInItsTurn() throws IOException {
    SortBuffer buffer = buffer(new Descending());
    List<Row> added = new ArrayList<>();
    for (int size = MEGABYTE - 30; size <= MEGABYTE; size++) added.add(add(buffer, size));
    for (int size : new int[] { 40, 3 * MEGABYTE, 0 }) added.add(add(buffer, size));
    buffer.spill();
    assertEquals(added.stream().map(List::of).toList(), agent.spills.stream().map(SortBufferTest::rowsOf).toList());
  }

  @Test
  public void anEmptyBufferSendsNoSpill() throws IOException {
    buffer(new Descending()).spill();
    assertEquals(List.of(), agent.spills);
  }

  @Test
  public void aSpillThatFailedFailsEachLaterOne() throws IOException {
    RuntimeException fault = new IllegalStateException();
    SortBuffer buffer = buffer(
      new Text.Comparator() {
        private boolean thrown;

        @Override
        public int compare(byte[] a, int startA, int lengthA, byte[] b, int startB, int lengthB) {
          if (thrown) return 0;
          thrown = true;
          throw fault;
        }
      }
    );
    for (int i = 0; i < 10; i++) add(buffer, 1);
    for (int i = 0; i < 2; i++) assertEquals(fault, assertThrows(IOException.class, buffer::spill).getCause());
  }

  @Test
  public void aKeyOfAnotherClassIsRefusedInHadoopsWords() throws IOException {
    SortBuffer buffer = buffer(new Descending());
    IOException refusal = assertThrows(IOException.class, () -> buffer.add(0, new IntWritable(), new BytesWritable()));
    assertTrue(refusal.getMessage(), refusal.getMessage().startsWith("Type mismatch in key from map"));
  }
}
