package org.mrbridge;

import static org.mrbridge.MasterAttempt.isMap;

import java.util.ArrayDeque;
import java.util.Deque;
import java.util.HashSet;
import java.util.Set;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.app.MRAppMaster;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncher;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherEvent;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerRemoteLaunchEvent;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerAllocator;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerAllocatorEvent;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerRequestEvent;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;

/**
 * Runs a small job's first attempts in its ApplicationMaster, one after another. Unlike uber mode it leaves the job its
 * containers: retries and speculation get them, and so do the waiting tasks as soon as the programs prove slow. After
 * an attempt that has not succeeded, the JVM runs no other.
 */
final class MasterSlot {

  /** Beside a job whose maps take this long, containers for its reducers cost little. */
  private static final long LONG_JOB_MS = 20_000;

  private final long startedAt = nowMs();
  private final MRAppMaster master;
  private final EventHandler<Event<?>> allocator;
  private final EventHandler<Event<?>> launcher;
  private final Container container = MasterAttempt.mastersContainer();
  private final Deque<ContainerAllocatorEvent> maps = new ArrayDeque<>();
  private final Deque<ContainerAllocatorEvent> reducers = new ArrayDeque<>();
  private final Set<TaskAttemptId> taken = new HashSet<>();
  private int mapsSeen;
  private MasterAttempt running;
  private Forecast forecast;
  private boolean isClosed;

  MasterSlot(MRAppMaster master, EventHandler<Event<?>> allocator, EventHandler<Event<?>> launcher) {
    this.master = master;
    this.allocator = allocator;
    this.launcher = launcher;
    MasterAttempt.prepare(master);
  }

  /** A second master may owe its life to what ran in the first. */
  static boolean isWanted(MRAppMaster master) {
    return master.getConfig().getBoolean(Swaps.RUNS_IN_MASTER, false) && master.getAttemptID().getAttemptId() == 1;
  }

  synchronized boolean hasWaiting() {
    return !maps.isEmpty() || !reducers.isEmpty();
  }

  synchronized void allocate(Event<?> given) {
    ContainerAllocatorEvent event = (ContainerAllocatorEvent) given;
    TaskAttemptId attempt = event.getAttemptID();
    Deque<ContainerAllocatorEvent> queue = isMap(attempt) ? maps : reducers;
    if (event.getType() == ContainerAllocator.EventType.CONTAINER_DEALLOCATE) {
      if (taken.contains(attempt)) close();
      else if (!queue.removeIf(request -> request.getAttemptID().equals(attempt))) allocator.handle(event);
    } else if (event.getType() == ContainerAllocator.EventType.CONTAINER_REQ && attempt.getId() == 0 && !isClosed) {
      queue.add(event);
      if (isMap(attempt)) mapsSeen++;
      startNext();
    } else allocator.handle(event);
  }

  synchronized void launch(Event<?> given) {
    ContainerLauncherEvent event = (ContainerLauncherEvent) given;
    TaskAttemptId attempt = event.getTaskAttemptID();
    if (!taken.contains(attempt)) launcher.handle(event);
    else if (event instanceof ContainerRemoteLaunchEvent) running.start(
      ((ContainerRemoteLaunchEvent) event).getRemoteTask(),
      this::onEnd
    );
    else if (event.getType() == ContainerLauncher.EventType.CONTAINER_REMOTE_CLEANUP) {
      if (running != null && running.id.equals(attempt)) {
        close();
        running.stop();
      }
      MasterAttempt.send(master, new TaskAttemptEvent(attempt, TaskAttemptEventType.TA_CONTAINER_CLEANED));
    }
  }

  /**
   * Hands the waiting tasks to YARN if that is now the quicker way. Slow maps say nothing of the reducers, so each stage
   * is judged by itself. Where the reducers go early, one stays to follow the map that runs here.
   */
  synchronized void check() {
    startNext();
    if (running == null) return;
    boolean runsMap = isMap(running.id);
    Job job = MasterAttempt.jobOf(master);
    boolean isMapping = job.getCompletedMaps() < job.getTotalMaps();
    if (isMapping && !runsMap) forecast = newForecast(Swaps.PARTITIONS);
    boolean isLarge =
      master.getConfig().getBoolean(Swaps.NEEDS_CONTAINERS, false) || (isMapping && nowMs() - startedAt >= LONG_JOB_MS);
    if (isLarge || forecast.isLong(nowMs(), Group.FINISHED.get())) handOver(runsMap ? maps : reducers, 0);
    if (isLarge && runsMap) handOver(reducers, 1);
  }

  private Forecast newForecast(String membersProperty) {
    return new Forecast(master.getConfig().getInt(membersProperty, 1), nowMs(), Group.FINISHED.get());
  }

  private static long nowMs() {
    return System.nanoTime() / 1_000_000;
  }

  private synchronized void onEnd(boolean hasSucceeded) {
    if (!hasSucceeded) close();
    else {
      boolean wasMap = isMap(running.id);
      running = null;
      if (wasMap && maps.isEmpty()) forecast = null;
      startNext();
    }
  }

  private void startNext() {
    if (running != null || isClosed) return;
    ContainerAllocatorEvent next =
      maps.isEmpty() && !reducers.isEmpty() && reducersMayStart() ? reducers.poll() : maps.poll();
    if (next == null) return;
    TaskAttemptId attempt = next.getAttemptID();
    if (forecast == null) forecast = newForecast(isMap(attempt) ? Swaps.SPLITS : Swaps.PARTITIONS);
    taken.add(attempt);
    running = new MasterAttempt(master, attempt);
    running.assign(container, (ContainerRequestEvent) next);
  }

  private boolean reducersMayStart() {
    Job job = MasterAttempt.jobOf(master);
    float slowStart = master.getConfig().getFloat(MRJobConfig.COMPLETED_MAPS_FOR_REDUCE_SLOWSTART, 0);
    return mapsSeen >= job.getTotalMaps() && job.getCompletedMaps() >= Math.min(1, slowStart) * job.getTotalMaps();
  }

  private void close() {
    isClosed = true;
    handOver(maps, 0);
    handOver(reducers, 0);
  }

  private void handOver(Deque<ContainerAllocatorEvent> queue, int kept) {
    while (queue.size() > kept) allocator.handle(queue.remove());
  }
}
