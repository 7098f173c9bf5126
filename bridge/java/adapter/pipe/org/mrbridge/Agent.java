package org.mrbridge;

import java.io.IOException;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.function.Consumer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.security.UserGroupInformation;

/** One task's conversation with the Node process that does its shuffle. */
final class Agent extends Pipe {

  private final AgentProcess process;

  private Agent(AgentProcess process, Consumer<AgentProtocol.Progress> onProgress) {
    super(process.in, process.out, onProgress);
    this.process = process;
  }

  /** @param job the configuration with the swaps in it; {@code user} is the one without */
  static Agent start(JobConf job, JobConf user, AgentProtocol.Start start, Consumer<AgentProtocol.Progress> onProgress)
    throws IOException {
    TaskAttemptID attempt = TaskAttemptID.forName(job.get(Family.spelling("mapred.task.id")));
    Agent agent = new Agent(AgentProcess.obtain(job.get(Swaps.NODE), attempt.toString()), onProgress);
    byte[] secrets = job.getCredentials().getSecretKey(Swaps.SECRETS);
    start.agentConfig = job.get(Swaps.AGENT_CONFIG);
    start.secrets = secrets == null ? null : new String(secrets, StandardCharsets.UTF_8);
    start.fileServer = UserGroupInformation.isSecurityEnabled() ? FileServer.access(job) : null;
    start.attempt = attempt.toString();
    start.maps = job.getNumMapTasks();
    start.host = host(job);
    start.startedAt = System.currentTimeMillis();
    start.scratch = agent.process.scratch();
    start.conf = Swaps.resolved(user);
    agent.send(AgentProtocol.START, start);
    return agent;
  }

  private static String host(JobConf job) throws IOException {
    String named = job.get(Family.spelling("slave.host.name"), System.getenv("NM_HOST"));
    return named != null ? named : InetAddress.getLocalHost().getHostName();
  }

  /** The client finds the bridge's own failures among Hadoop's diagnostics by this prefix: see obstacles.ts. */
  static IOException failure(String message) {
    return new IOException("mrbridge " + message);
  }

  /** Whether the bridge has failed, and not the job. */
  static boolean isFailure(Throwable e) {
    return e != null && (String.valueOf(e.getMessage()).contains("mrbridge [") || isFailure(e.getCause()));
  }

  @Override
  IOException death() {
    return process.death();
  }

  /** Ends the conversation, and leaves the process for this JVM's next task. */
  synchronized void release() {
    if (!closed) process.keep();
    closed = true;
  }

  synchronized void close() {
    if (!closed) process.end();
    stopWaiting();
  }
}
