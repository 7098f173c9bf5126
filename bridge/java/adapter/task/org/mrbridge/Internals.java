package org.mrbridge;

import java.io.IOException;
import java.lang.reflect.AccessibleObject;
import java.lang.reflect.Field;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Every private field and method of Hadoop's that mrbridge reaches, and the only code that reaches them. A member is
 * its class, its name and, for a method, its number of parameters.
 *
 * <p>They are strings, which the compiler copies to where they are used: the plugin's jar has this class too, and an
 * older plugin may come first on a class path.
 */
public final class Internals {

  public static final String FINAL_NAMES = "conf.Configuration finalParameters",
    REPORTERS_TASK = "mapred.Task$TaskReporter this$0",
    UMBILICAL = "mapred.Task$TaskReporter umbilical",
    COMMITTER = "mapred.Task committer",
    TASK_CONTEXT = "mapred.Task taskContext",
    SPLIT = "mapred.MapTask splitMetaInfo",
    NOTE_SPLIT = "mapred.MapTask updateJobWithSplit 2",
    RUN_OLD_MAPPER = "mapred.MapTask runOldMapper 4",
    RUN_NEW_MAPPER = "mapred.MapTask runNewMapper 4",
    OLD_COLLECTOR = "mapred.MapTask$OldOutputCollector collector",
    NEW_COLLECTOR = "mapred.MapTask$NewOutputCollector collector",
    SORT_COMPARATOR = "mapred.MapTask$MapOutputBuffer comparator",
    RUN_OLD_REDUCER = "mapred.ReduceTask runOldReducer 7",
    RUN_NEW_REDUCER = "mapred.ReduceTask runNewReducer 7",
    CURRENT_PHASE = "util.Progress currentPhase";

  /** On Hadoop 0.20 and 1.x. */
  public static final class Classic {

    public static final String PROPERTIES = "conf.Configuration getProps 0",
      JVM_CONTEXT = "mapred.Task jvmContext",
      CONTEXT_OUTPUT = "mapreduce.TaskInputOutputContext output",
      NAME_NODE = "hdfs.DFSClient namenode",
      METRICS_SYSTEM = "metrics2.lib.DefaultMetricsSystem impl",
      RPC_CLIENT_CACHE = "ipc.RPC CLIENTS",
      RPC_CLIENTS = "ipc.RPC$ClientCache clients",
      RPC_METHOD = "ipc.RPC$Invocation methodName",
      RPC_PARAMETERS = "ipc.RPC$Invocation parameters";
  }

  /** On Hadoop 2 and 3. */
  public static final class Yarn {

    public static final String MAP_CONTEXT = "mapreduce.lib.map.WrappedMapper$Context mapContext",
      CONTEXT_OUTPUT = "mapreduce.task.TaskInputOutputContextImpl output",
      PROPERTIES = "conf.Configuration getProps 0",
      OVERLAY = "conf.Configuration getOverlay 0",
      YARN_CLIENT = "mapred.ResourceMgrDelegate client";
  }

  /** In an ApplicationMaster, which does without them where they are missing. */
  public static final class Master {

    public static final String HANDLERS = "yarn.event.AsyncDispatcher eventDispatchers",
      HEARTBEAT_MS = "mapreduce.v2.app.rm.RMCommunicator rmPollInterval";
  }

  /** For JVM reuse on YARN, which a job goes without where they are missing. */
  public static final class Reuse {

    private static final String ALLOCATOR = "mapreduce.v2.app.rm.RMContainerAllocator";

    public static final String ASSIGNED = ALLOCATOR + " assignedRequests",
      SCHEDULED = ALLOCATOR + " scheduledRequests",
      USERS = ALLOCATOR + "$AssignedRequests containerToAttemptMap",
      UNASSIGN = ALLOCATOR + "$AssignedRequests remove 1",
      ASSIGN = ALLOCATOR + "$ScheduledRequests assign 1",
      RELEASE = ALLOCATOR + "$ScheduledRequests containerNotAssigned 1",
      CONFIGURE_TASK = "mapred.YarnChild configureTask 4";
  }

  /** In a JobTracker. */
  public static final class Plugin {

    public static final String LAUNCHED_SETUP = "mapred.JobInProgress launchedSetup",
      LAUNCHED_CLEANUP = "mapred.JobInProgress launchedCleanup",
      KILLED = "mapred.JobInProgress jobKilled",
      FAILED = "mapred.JobInProgress jobFailed";
  }

  private static final Map<String, AccessibleObject> OPENED = new ConcurrentHashMap<>();

  private Internals() {}

  /** {@code owner} is null for a static field. */
  public static Object get(String field, Object owner) {
    try {
      return ((Field) open(field)).get(owner);
    } catch (ReflectiveOperationException e) {
      throw unlinked(e);
    }
  }

  public static void set(String field, Object owner, Object value) {
    try {
      ((Field) open(field)).set(owner, value);
    } catch (ReflectiveOperationException e) {
      throw unlinked(e);
    }
  }

  /** Throws what the method throws. */
  public static Object call(String method, Object owner, Object... arguments) throws IOException {
    try {
      return ((Method) open(method)).invoke(owner, arguments);
    } catch (InvocationTargetException e) {
      Throwable cause = e.getCause();
      if (cause instanceof Error) throw (Error) cause;
      if (cause instanceof RuntimeException) throw (RuntimeException) cause;
      throw cause instanceof IOException ? (IOException) cause : new IOException(cause);
    } catch (ReflectiveOperationException e) {
      throw unlinked(e);
    }
  }

  /** Java 8 has that only as a private field. */
  static Object pidOf(Process process) throws ReflectiveOperationException {
    try {
      return Process.class.getMethod("pid").invoke(process);
    } catch (NoSuchMethodException onJava8) {
      Field pid = process.getClass().getDeclaredField("pid");
      pid.setAccessible(true);
      return pid.get(process);
    }
  }

  /** The first member that this Hadoop does not have, or null. A list is this class, or one of those in it. */
  static String firstMissing(Class<?>... lists) {
    for (Class<?> list : lists) {
      for (Field constant : list.getFields()) {
        String member = constant.getName();
        try {
          member = (String) constant.get(null);
          open(member);
        } catch (NoClassDefFoundError unrelated) {
          // Reflection loads the types of all of a class's members, and one that we do not use may need an absent jar.
        } catch (ReflectiveOperationException | LinkageError e) {
          return ownerOf(member) + "." + member.split(" ")[1];
        }
      }
    }
    return null;
  }

  private static AccessibleObject open(String member) throws ReflectiveOperationException {
    AccessibleObject opened = OPENED.get(member);
    if (opened != null) return opened;
    opened = find(member);
    opened.setAccessible(true);
    OPENED.put(member, opened);
    return opened;
  }

  private static AccessibleObject find(String member) throws ReflectiveOperationException {
    String[] parts = member.split(" ");
    Class<?> owner = Class.forName(ownerOf(member), false, Internals.class.getClassLoader());
    if (parts.length == 2) return owner.getDeclaredField(parts[1]);
    for (Method method : owner.getDeclaredMethods()) {
      if (method.getName().equals(parts[1]) && method.getParameterCount() == Integer.parseInt(parts[2])) return method;
    }
    throw new NoSuchMethodException(member);
  }

  private static String ownerOf(String member) {
    return "org.apache.hadoop." + member.split(" ")[0];
  }

  private static IllegalStateException unlinked(Exception cause) {
    return new IllegalStateException(
      "mrbridge [UNLINKED] The workers' Hadoop is not the client's. Run the job with -D mrbridge.shuffle=stock.",
      cause
    );
  }
}
