package org.mrbridge;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.JobState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherEvent;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerAllocator;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerAllocatorEvent;
import org.apache.hadoop.mapreduce.v2.app.rm.RMCommunicator;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;

/**
 * An ApplicationMaster asks for containers at one heartbeat and gets them at a later one. It also sleeps for one before
 * it may say that its job has ended. So it beats quickly while it waits for either, and less so as the job grows old.
 */
final class Heartbeat {

  private static final int USUAL_MS = MRJobConfig.DEFAULT_MR_AM_TO_RM_HEARTBEAT_INTERVAL_MS;
  private static final int QUICKEST_MS = 50;
  /** The longest that a beat may take, as a share of the job's age. It adds under 800 calls to a job of any length. */
  private static final int BEATS_PER_AGE = 200;

  /** By then a master has made its first requests. */
  private static final int YOUNG_MS = QUICKEST_MS * BEATS_PER_AGE;

  private final long startedAt = System.nanoTime();
  private final Set<TaskAttemptId> waiting = ConcurrentHashMap.newKeySet();

  /** For the handlers of the allocator and the launcher. */
  <T extends Event<?>> EventHandler<T> watching(EventHandler<T> handler) {
    return event -> {
      if (event instanceof ContainerLauncherEvent) waiting.remove(((ContainerLauncherEvent) event).getTaskAttemptID());
      else note((ContainerAllocatorEvent) event);
      handler.handle(event);
    };
  }

  private void note(ContainerAllocatorEvent event) {
    if (event.getType() == ContainerAllocator.EventType.CONTAINER_REQ) waiting.add(event.getAttemptID());
    else waiting.remove(event.getAttemptID());
  }

  /** A sleep that has begun cannot be cut short, so it is quick already where requests are about to come. */
  void pace(RMCommunicator communicator, Job job, boolean mayAskSoon) {
    long ageMs = (System.nanoTime() - startedAt) / 1_000_000;
    boolean hasEnded = job.getCompletedMaps() + job.getCompletedReduces() >= job.getTotalMaps() + job.getTotalReduces();
    boolean isWaiting =
      mayAskSoon || ageMs < YOUNG_MS || !waiting.isEmpty() || job.getState() != JobState.RUNNING || hasEnded;
    int quick = (int) Math.min(USUAL_MS, Math.max(QUICKEST_MS, ageMs / BEATS_PER_AGE));
    Internals.set(Internals.Master.HEARTBEAT_MS, communicator, isWaiting ? quick : USUAL_MS);
  }
}
