package org.mrbridge;

import java.io.IOException;
import java.util.Collections;
import java.util.List;

/**
 * The groups of a few neighbouring tasks, which even out their work. Each group is cut into batches. A task runs its
 * first batch unasked, claims its others from the front, and then those of its neighbours from the back.
 *
 * <p>A claim is the task's, not the attempt's, and is never undone. What an attempt does next depends only on who
 * holds the claims that it has tried. So every attempt of a task runs the same members, and no other task runs those.
 */
final class Pool {

  /** More would even the work out better, and each costs the NameNode two edits. */
  private static final int MAX_BATCHES = 32;

  /** Where the tasks' claims meet. */
  interface Claims {
    /** Claims a batch for the asking task if nobody has. Returns the task that holds it. */
    int claim(int group, int batch) throws IOException;
  }

  interface Work {
    void run(Member member) throws IOException;
  }

  private final int firstTask;
  private final List<List<Member>> groups;

  Pool(int firstTask, List<List<Member>> groups) {
    this.firstTask = firstTask;
    this.groups = groups;
  }

  /** The pool of that task alone, whose members are then fixed. */
  Pool only(int task) {
    return new Pool(task, Collections.singletonList(groupOf(task)));
  }

  boolean isShared() {
    return groups.size() > 1;
  }

  List<Member> groupOf(int task) {
    return groups.isEmpty() ? Collections.emptyList() : groups.get(task - firstTask);
  }

  void forEach(int task, Claims claims, Work work) throws IOException {
    for (int batch = 0; batch < batchesOf(task); batch++) {
      if (batch == 0 || !isShared() || claims.claim(task, batch) == task) run(task, batch, work);
    }
    for (int step = 1; step < groups.size(); step++) {
      int neighbour = firstTask + ((task - firstTask + step) % groups.size());
      for (int batch = batchesOf(neighbour) - 1; batch > 0; batch--) {
        int holder = claims.claim(neighbour, batch);
        if (holder == neighbour) break;
        if (holder == task) run(neighbour, batch, work);
      }
    }
  }

  private int batchesOf(int task) {
    return Math.min(MAX_BATCHES, groupOf(task).size());
  }

  /** Slow members tend to be neighbours, so a batch takes every so-manieth. */
  private void run(int task, int batch, Work work) throws IOException {
    List<Member> group = groupOf(task);
    for (int at = batch; at < group.size(); at += batchesOf(task)) work.run(group.get(at));
  }
}
