package org.mrbridge;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertFalse;

import java.io.IOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Random;
import org.junit.Test;

public final class PoolTest {

  private static final int FIRST_TASK = 5;

  private final Random random = new Random(26);
  private final Map<String, Integer> holders = new HashMap<>();

  private static final class Paused extends IOException {

    private static final long serialVersionUID = 1;
  }

  /** Goes one claim further at each step. It starts over each time, and is given the answers that it had before. */
  private final class Attempt {

    private final int task;
    private final List<Integer> answers = new ArrayList<>();
    private final List<Integer> ran = new ArrayList<>();
    private int asked;

    Attempt(int task) {
      this.task = task;
    }

    /** Returns whether it is complete. */
    boolean step(Pool pool) throws IOException {
      asked = 0;
      ran.clear();
      try {
        pool.forEach(task, this::claim, member -> ran.add(member.number));
        return true;
      } catch (Paused e) {
        return false;
      }
    }

    private int claim(int group, int batch) throws Paused {
      if (asked < answers.size()) return answers.get(asked++);
      answers.add(holders.computeIfAbsent(group + "-" + batch, name -> task));
      throw new Paused();
    }
  }

  private static Pool poolOf(int... sizes) {
    List<List<Member>> groups = new ArrayList<>();
    int number = 0;
    for (int size : sizes) {
      List<Member> group = new ArrayList<>();
      for (int i = 0; i < size; i++) group.add(new Member(number++, 0));
      groups.add(group);
    }
    return new Pool(FIRST_TASK, groups);
  }

  private List<Integer> runWhole(Pool pool, int task) throws IOException {
    List<Integer> ran = new ArrayList<>();
    pool.forEach(
      task,
      (group, batch) -> holders.computeIfAbsent(group + "-" + batch, name -> task),
      member -> ran.add(member.number)
    );
    return ran;
  }

  /** Attempts advance in bursts, fail and are tried again, and get twins. Returns what each task ran. */
  private Map<Integer, List<Integer>> race(Pool pool, int tasks) throws IOException {
    Map<Integer, List<Integer>> results = new HashMap<>();
    List<Attempt> running = new ArrayList<>();
    for (int i = 0; i < tasks; i++) running.add(new Attempt(FIRST_TASK + i));
    int mishaps = random.nextInt(8);
    while (!running.isEmpty()) {
      Attempt attempt = running.remove(random.nextInt(running.size()));
      boolean isComplete = false;
      for (int steps = 1 + random.nextInt(6); steps > 0 && !isComplete; steps--) isComplete = attempt.step(pool);
      if (isComplete) {
        results.putIfAbsent(attempt.task, attempt.ran);
        assertEquals(results.get(attempt.task), attempt.ran);
      }
      boolean isRepeated = mishaps > 0 && random.nextInt(4) == 0;
      if (isRepeated) {
        mishaps--;
        running.add(new Attempt(attempt.task));
      }
      boolean hasFailed = isRepeated && random.nextBoolean();
      if (!isComplete && !hasFailed) running.add(attempt);
    }
    return results;
  }

  @Test
  public void eachMemberIsRunByOneTaskAndByAllOfItsAttempts() throws IOException {
    for (int trial = 0; trial < 300; trial++) {
      holders.clear();
      int[] sizes = new int[1 + random.nextInt(5)];
      List<Integer> expected = new ArrayList<>();
      for (int i = 0; i < sizes.length; i++) {
        sizes[i] = 1 + random.nextInt(trial % 10 == 0 ? 80 : 8);
        for (int each = 0; each < sizes[i]; each++) expected.add(expected.size());
      }
      Pool pool = poolOf(sizes);
      List<Integer> all = new ArrayList<>();
      for (Map.Entry<Integer, List<Integer>> result : race(pool, sizes.length).entrySet()) {
        assertEquals("after all have ended", result.getValue(), runWhole(pool, result.getKey()));
        all.addAll(result.getValue());
      }
      Collections.sort(all);
      assertEquals(expected, all);
    }
  }

  @Test
  public void aTaskThatIsAheadTakesAllButTheFirstBatchOfTheOthers() throws IOException {
    Pool pool = poolOf(2, 3, 2);
    assertEquals(List.of(2, 3, 4, 6, 1), runWhole(pool, FIRST_TASK + 1));
    assertEquals(List.of(0), runWhole(pool, FIRST_TASK));
    assertEquals(List.of(5), runWhole(pool, FIRST_TASK + 2));
  }

  @Test
  public void aTaskOnItsOwnClaimsNothing() throws IOException {
    Pool alone = poolOf(2, 3).only(FIRST_TASK + 1);
    assertFalse(alone.isShared());
    assertEquals(List.of(2, 3, 4), runWhole(alone, FIRST_TASK + 1));
    assertEquals(Map.of(), holders);
  }
}
