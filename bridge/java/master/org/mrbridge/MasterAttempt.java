package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.util.Arrays;
import java.util.function.Consumer;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalDirAllocator;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.MapOutputFile;
import org.apache.hadoop.mapred.Task;
import org.apache.hadoop.mapred.TaskUmbilicalProtocol;
import org.apache.hadoop.mapred.YarnOutputFiles;
import org.apache.hadoop.mapreduce.JobCounter;
import org.apache.hadoop.mapreduce.MRConfig;
import org.apache.hadoop.mapreduce.MRJobConfig;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptId;
import org.apache.hadoop.mapreduce.v2.api.records.TaskAttemptState;
import org.apache.hadoop.mapreduce.v2.api.records.TaskType;
import org.apache.hadoop.mapreduce.v2.app.MRAppMaster;
import org.apache.hadoop.mapreduce.v2.app.job.Job;
import org.apache.hadoop.mapreduce.v2.app.job.TaskAttempt;
import org.apache.hadoop.mapreduce.v2.app.job.event.JobCounterUpdateEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptContainerAssignedEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptContainerLaunchedEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEvent;
import org.apache.hadoop.mapreduce.v2.app.job.event.TaskAttemptEventType;
import org.apache.hadoop.mapreduce.v2.app.rm.ContainerRequestEvent;
import org.apache.hadoop.mapreduce.v2.util.MRApps;
import org.apache.hadoop.util.StringUtils;
import org.apache.hadoop.yarn.api.records.Container;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.util.RackResolver;

/** An attempt that runs in the ApplicationMaster's own container, and on one of its threads. */
final class MasterAttempt {

  /** A task that has it set does not end the JVM when its master has given it up. */
  private static final String SHARES_JVM = "mapreduce.task.uberized";
  private static final int NO_SHUFFLE_PORT = -1;

  private static JobConf jobsOwn;

  final TaskAttemptId id;
  private final MRAppMaster master;
  private Thread thread;
  private volatile boolean isStopped;

  MasterAttempt(MRAppMaster master, TaskAttemptId id) {
    this.master = master;
    this.id = id;
  }

  /** Starts the agent and reads the job's settings while the master is still starting. */
  static void prepare(MRAppMaster master) {
    String node = master.getConfig().get(Swaps.NODE);
    if (node != null) Threads.daemon("mrbridge-agent-start", () -> AgentProcess.startEarly(node)).start();
    Threads.daemon("mrbridge-settings", MasterAttempt::jobsOwn).start();
  }

  /** Without what the master has set for itself. */
  private static synchronized JobConf jobsOwn() {
    if (jobsOwn == null) jobsOwn = new JobConf(MRJobConfig.JOB_CONF_FILE);
    // This has it read its files, once for all copies.
    jobsOwn.size();
    return jobsOwn;
  }

  @SuppressWarnings("unchecked") // Before Hadoop 3 the handler has no type.
  static void send(MRAppMaster master, Event<?> event) {
    master.getContext().getEventHandler().handle(event);
  }

  static Job jobOf(MRAppMaster master) {
    return master.getContext().getJob(master.getJobId());
  }

  static TaskAttempt attemptOf(MRAppMaster master, TaskAttemptId id) {
    return jobOf(master).getTask(id.getTaskId()).getAttempt(id);
  }

  static boolean isMap(TaskAttemptId attempt) {
    return attempt.getTaskId().getTaskType() == TaskType.MAP;
  }

  static Container mastersContainer() {
    String host = System.getenv("NM_HOST");
    return Container.newInstance(
      ContainerId.fromString(System.getenv("CONTAINER_ID")),
      NodeId.newInstance(host, Integer.parseInt(System.getenv("NM_PORT"))),
      host + ":" + System.getenv("NM_HTTP_PORT"),
      Resource.newInstance(0, 0),
      null,
      null
    );
  }

  void assign(Container container, ContainerRequestEvent request) {
    send(master, new TaskAttemptContainerAssignedEvent(id, container, null));
    if (!isMap(id)) return;
    JobCounterUpdateEvent counted = new JobCounterUpdateEvent(master.getJobId());
    counted.addCounterUpdate(localityOf(container.getNodeId().getHost(), request), 1);
    send(master, counted);
  }

  /** As Hadoop's allocator counts each map that it places. */
  private static JobCounter localityOf(String host, ContainerRequestEvent request) {
    if (Arrays.asList(request.getHosts()).contains(host)) return JobCounter.DATA_LOCAL_MAPS;
    boolean isInRack = Arrays.asList(request.getRacks()).contains(RackResolver.resolve(host).getNetworkLocation());
    return isInRack ? JobCounter.RACK_LOCAL_MAPS : JobCounter.OTHER_LOCAL_MAPS;
  }

  /** {@code onEnd} hears whether it has succeeded. */
  void start(Task task, Consumer<Boolean> onEnd) {
    send(master, new TaskAttemptContainerLaunchedEvent(id, NO_SHUFFLE_PORT));
    thread = Threads.daemon("mrbridge-task", () -> {
      boolean hasSucceeded = run(task);
      send(master, new TaskAttemptEvent(id, TaskAttemptEventType.TA_CONTAINER_COMPLETED));
      onEnd.accept(hasSucceeded);
    });
    thread.start();
  }

  void stop() {
    isStopped = true;
    if (thread != null) thread.interrupt();
    // Ending a process waits for whoever writes to it, and this is the thread of all of the master's events.
    Threads.daemon("mrbridge-stop", Children::endAll).start();
  }

  private boolean run(Task task) {
    TaskUmbilicalProtocol umbilical = (TaskUmbilicalProtocol) master.getTaskAttemptListener();
    try (AttemptLogs logs = new AttemptLogs(task.getTaskID())) {
      // Until then the master would drop the attempt's reports, and with them its counters.
      TaskAttempt attempt = attemptOf(master, id);
      while (attempt.getState() == TaskAttemptState.STARTING) Thread.sleep(1);
      JobConf conf = configure(task);
      FileSystem.clearStatistics();
      task.run(conf, umbilical);
      return true;
    } catch (Throwable e) {
      // The master has said why it stopped the attempt. What that did to the agent is not the cause.
      if (isStopped) return false;
      try {
        umbilical.reportDiagnosticInfo(task.getTaskID(), StringUtils.stringifyException(e));
      } catch (IOException unheard) {
        System.err.println(StringUtils.stringifyException(e));
      }
      return false;
    }
  }

  /** What a container's JVM would do before it runs a task. */
  private JobConf configure(Task task) throws IOException {
    JobConf conf = new JobConf(jobsOwn());
    conf.setCredentials(((JobConf) master.getConfig()).getCredentials());
    conf.setInt(MRJobConfig.APPLICATION_ATTEMPT_ID, master.getAttemptID().getAttemptId());
    conf.setClass(MRConfig.TASK_LOCAL_OUTPUT_CLASS, YarnOutputFiles.class, MapOutputFile.class);
    conf.setStrings(MRConfig.LOCAL_DIR, StringUtils.getTrimmedStrings(System.getenv("LOCAL_DIRS")));
    Path shared = new LocalDirAllocator(MRConfig.LOCAL_DIR).getLocalPathForWrite("work", conf);
    new File(shared.toString()).mkdirs();
    conf.set(MRJobConfig.JOB_LOCAL_DIR, shared.toString());
    task.localizeConfiguration(conf);
    MRApps.setupDistributedCacheLocal(conf);
    Swaps.swap(conf, SHARES_JVM, "true");
    Swaps.swap(conf, Swaps.IN_MASTER, "true");
    task.setConf(conf);
    return conf;
  }
}
