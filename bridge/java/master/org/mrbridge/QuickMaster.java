package org.mrbridge;

import java.io.IOException;
import java.util.Map;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.mapreduce.v2.app.MRAppMaster;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerLauncher;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerAllocator;
import org.apache.hadoop.mapreduce.v2.app.rm.RMCommunicator;
import org.apache.hadoop.mapreduce.v2.app.rm.RMContainerAllocator;
import org.apache.hadoop.service.AbstractService;
import org.apache.hadoop.service.Service;
import org.apache.hadoop.yarn.event.EventHandler;

/**
 * Starts Hadoop's own ApplicationMaster, and spares its job the waits for containers: see {@link Heartbeat},
 * {@link MapsFirst}, {@link MasterSlot} and {@link ContainerReuse}. On a release that these do not fit, the master
 * runs as it is.
 */
@SuppressWarnings("FutureReturnValueIgnored")
public final class QuickMaster {

  private static final long TICK_MS = 50;

  private final Heartbeat heartbeat = new Heartbeat();
  private final ScheduledExecutorService timer = Executors.newSingleThreadScheduledExecutor(work ->
    Threads.daemon("mrbridge-master", work)
  );
  private MRAppMaster master;
  private MasterSlot slot;
  private ContainerReuse reuse;

  private QuickMaster() {}

  public static void main(String[] args) {
    AbstractService.registerGlobalListener(new QuickMaster()::onChange);
    MRAppMaster.main(args);
  }

  private void onChange(Service service) {
    if (!service.isInState(Service.STATE.INITED)) return;
    try {
      if (service instanceof MRAppMaster) attach((MRAppMaster) service);
      else if (service instanceof RMCommunicator && master != null) start((RMCommunicator) service);
    } catch (IOException | RuntimeException | LinkageError e) {
      System.err.println("mrbridge: the ApplicationMaster keeps Hadoop's pace. " + e);
    }
  }

  /** Its handlers are registered by now, and no event has been sent. */
  @SuppressWarnings({ "unchecked", "rawtypes" })
  private void attach(MRAppMaster inited) {
    Map<Object, EventHandler> handlers = (Map<Object, EventHandler>) Internals.get(
      Internals.Master.HANDLERS,
      inited.getDispatcher()
    );
    EventHandler launcher = handlers.get(ContainerLauncher.EventType.class);
    String flags = inited.getConfig().get(Swaps.TASK_FLAGS);
    if (flags != null) launcher = TaskCommands.withCompilerFlags(flags, launcher);
    if (Family.isolatesClasses(inited.getConfig())) launcher = TaskCommands.withAdapterOnClassPath(launcher);
    if (ContainerReuse.isWanted(inited)) {
      reuse = new ContainerReuse(inited, launcher, handlers.get(TaskAttemptEventType.class));
      handlers.put(TaskAttemptEventType.class, reuse::onAttemptEvent);
      launcher = reuse::launch;
    }
    launcher = heartbeat.watching(launcher);
    EventHandler allocator = heartbeat.watching(handlers.get(ContainerAllocator.EventType.class));
    if (inited.getConfig().getBoolean(Swaps.MAPS_FIRST, false)) {
      MapsFirst order = new MapsFirst(allocator, launcher);
      allocator = order::allocate;
      launcher = order::launch;
    }
    if (MasterSlot.isWanted(inited)) slot = new MasterSlot(inited, allocator, launcher);
    handlers.put(ContainerAllocator.EventType.class, slot == null ? allocator : slot::allocate);
    handlers.put(ContainerLauncher.EventType.class, slot == null ? launcher : slot::launch);
    if (slot != null) timer.scheduleWithFixedDelay(slot::check, TICK_MS, TICK_MS, TimeUnit.MILLISECONDS);
    master = inited;
  }

  private void start(RMCommunicator communicator) throws IOException {
    if (reuse != null && communicator instanceof RMContainerAllocator) reuse.start((RMContainerAllocator) communicator);
    if (!master.getConfig().getBoolean(Swaps.QUICK_HEARTBEAT, false)) return;
    pace(communicator);
    timer.scheduleWithFixedDelay(() -> pace(communicator), TICK_MS, TICK_MS, TimeUnit.MILLISECONDS);
  }

  private void pace(RMCommunicator communicator) {
    heartbeat.pace(communicator, MasterAttempt.jobOf(master), slot != null && slot.hasWaiting());
  }
}
