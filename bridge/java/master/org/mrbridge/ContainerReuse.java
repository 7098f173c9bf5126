package org.mrbridge;

import java.io.IOException;
import java.io.UncheckedIOException;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.HashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;
import java.util.concurrent.Executors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.app.MRAppMaster;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptContainerLaunchedEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncher;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncherEvent;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerRemoteLaunchEvent;
import org.apache.hadoop.mapreduce.v2.app.rm.RMContainerAllocator;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.LocalResource;
import org.apache.hadoop.yarn.api.records.LocalResourceVisibility;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;

/**
 * Gives a job the JVM reuse that it has asked for, and that YARN ignores. When an attempt succeeds, its container goes
 * back to Hadoop's allocator as if it were new. That places a waiting attempt in it, or releases it. {@link ReusedJvm} is
 * the other side.
 *
 * <p>Hadoop's launcher goes on knowing a container by its first attempt. The handlers run on the dispatcher's thread.
 */
final class ContainerReuse {

  private static final String CHILD = " org.apache.hadoop.mapred.YarnChild ";
  /** The name stays as an argument, for whoever looks for it among the processes. */
  private static final String REUSED_CHILD = " " + ReusedJvm.class.getName() + CHILD;

  /** One container, and the attempt that it runs now. */
  private static final class Jvm {

    final Container container;
    final TaskAttemptId first;
    TaskAttemptId current;
    int shufflePort;
    int runs;

    Jvm(Container container, TaskAttemptId first) {
      this.container = container;
      this.first = first;
    }
  }

  private final MRAppMaster master;
  private final EventHandler<Event<?>> launcher;
  private final EventHandler<Event<?>> attempts;
  /** Negative for no limit. */
  private final int maxRuns;
  private final Map<ContainerId, Jvm> byContainer = new HashMap<>();
  /** By its first attempt, and by its current one. */
  private final Map<TaskAttemptId, Jvm> byAttempt = new HashMap<>();
  /** The attempts that have been told that their container has ended, though it has not. */
  private final Set<TaskAttemptId> detached = new HashSet<>();
  /** The allocator holds its lock while it waits for the ResourceManager. */
  private final Executor returns = Executors.newSingleThreadExecutor(work -> Threads.daemon("mrbridge-reuse", work));
  private volatile RMContainerAllocator allocator;
  private LocalResource adapter;

  ContainerReuse(MRAppMaster master, EventHandler<Event<?>> launcher, EventHandler<Event<?>> attempts) {
    this.master = master;
    this.launcher = launcher;
    this.attempts = attempts;
    maxRuns = master.getConfig().getInt(Swaps.TASKS_PER_JVM, 1);
  }

  static boolean isWanted(MRAppMaster master) {
    return master.getConfig().get(Swaps.TASKS_PER_JVM) != null && Internals.firstMissing(Internals.Reuse.class) == null;
  }

  /** Until then, and if it throws, containers are Hadoop's own. */
  void start(RMContainerAllocator started) throws IOException {
    Configuration conf = master.getConfig();
    Path jar = new Path(conf.get(MRJobConfig.MAPREDUCE_JOB_DIR), Family.adapterName(conf));
    // A worker may not have the client's mount table.
    jar = jar.getFileSystem(conf).resolvePath(jar);
    FileStatus file = jar.getFileSystem(conf).getFileStatus(jar);
    adapter = LocalResources.of(file, LocalResourceVisibility.APPLICATION);
    allocator = started;
  }

  void launch(Event<?> given) {
    ContainerLauncherEvent event = (ContainerLauncherEvent) given;
    if (event instanceof ContainerRemoteLaunchEvent && allocator != null) launch((ContainerRemoteLaunchEvent) event);
    else if (!detached.remove(event.getTaskAttemptID())) launcher.handle(event);
  }

  private void launch(ContainerRemoteLaunchEvent event) {
    TaskAttemptId attempt = event.getTaskAttemptID();
    Jvm jvm = byContainer.computeIfAbsent(event.getContainerID(), id ->
      new Jvm(event.getAllocatedContainer(), attempt)
    );
    jvm.current = attempt;
    byAttempt.put(attempt, jvm);
    if (jvm.runs++ > 0) MasterAttempt.send(master, new TaskAttemptContainerLaunchedEvent(attempt, jvm.shufflePort));
    else {
      TaskCommands.replace(event, CHILD, REUSED_CHILD);
      addAdapter(event.getContainerLaunchContext());
      launcher.handle(event);
    }
  }

  /** Every jar in a container's folder is on its class path. A job on Hadoop's shuffle does not bring this one. */
  private void addAdapter(ContainerLaunchContext context) {
    Map<String, LocalResource> resources = new HashMap<>(context.getLocalResources());
    resources.putIfAbsent(Family.adapterName(master.getConfig()), adapter);
    context.setLocalResources(resources);
  }

  void onAttemptEvent(Event<?> given) {
    TaskAttemptEvent event = (TaskAttemptEvent) given;
    TaskAttemptEventType type = event.getType();
    Jvm jvm = byAttempt.get(event.getTaskAttemptID());
    if (jvm != null && type == TaskAttemptEventType.TA_CONTAINER_CLEANED) event = new TaskAttemptEvent(
      jvm.current,
      type
    );
    attempts.handle(event);
    if (jvm != null && type == TaskAttemptEventType.TA_DONE && event.getTaskAttemptID().equals(jvm.current)) onDone(
      jvm
    );
  }

  private void onDone(Jvm jvm) {
    TaskAttemptId done = jvm.current;
    TaskAttempt attempt = MasterAttempt.attemptOf(master, done);
    if (attempt.getState() != TaskAttemptState.SUCCEEDED || !detached.add(done)) return;
    jvm.shufflePort = attempt.getShufflePort();
    if (!done.equals(jvm.first)) byAttempt.remove(done);
    // At once, since an attempt that is killed before it has heard this would take the container with it.
    attempts.handle(new TaskAttemptEvent(done, TaskAttemptEventType.TA_CONTAINER_COMPLETED));
    boolean isSpent = jvm.runs == maxRuns;
    returns.execute(() -> giveBack(allocator, jvm.container, done, isSpent));
  }

  private void giveBack(RMContainerAllocator hadoops, Container container, TaskAttemptId done, boolean isSpent) {
    synchronized (hadoops) {
      Object assigned = Internals.get(Internals.Reuse.ASSIGNED, hadoops);
      Object waiting = Internals.get(Internals.Reuse.SCHEDULED, hadoops);
      Map<?, ?> users = (Map<?, ?>) Internals.get(Internals.Reuse.USERS, assigned);
      try {
        // Otherwise it has ended meanwhile.
        if (done.equals(users.get(container.getId()))) {
          Internals.call(Internals.Reuse.UNASSIGN, assigned, done);
          if (isSpent) Internals.call(Internals.Reuse.RELEASE, waiting, container);
          else Internals.call(Internals.Reuse.ASSIGN, waiting, new ArrayList<>(Collections.singleton(container)));
        }
      } catch (IOException e) {
        throw new UncheckedIOException(e);
      }
      if (users.containsKey(container.getId())) return;
    }
    launcher.handle(
      new ContainerLauncherEvent(
        done,
        container.getId(),
        container.getNodeId().toString(),
        container.getContainerToken(),
        ContainerLauncher.EventType.CONTAINER_COMPLETED
      )
    );
  }
}
