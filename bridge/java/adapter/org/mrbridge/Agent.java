package org.mrbridge;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;
import org.apache.hadoop.security.UserGroupInformation;

/** One task's conversation with the Node process that does its shuffle. pipe.ts describes the pipe. */
final class Agent implements Closeable {

  static final int MAX_CHUNK = 256 * 1024;
  /** Any text, read as a length, is more. */
  private static final int MAX_MESSAGE = 64 * 1024 * 1024;
  /** How many DATA messages may be on their way to the agent. */
  private static final int WINDOW = 32;

  private final AgentProcess process;
  private final DataOutputStream out;
  private final DataInputStream in;
  private final Consumer<AgentProtocol.Progress> onProgress;
  private final Semaphore credits = new Semaphore(WINDOW);
  private volatile boolean closed;

  /** The payload of the message that {@link #next} returned last. */
  byte[] payload = new byte[MAX_CHUNK];
  int length;

  /** @param job the configuration with the swaps in it; {@code user} is the one without */
  Agent(JobConf job, JobConf user, AgentProtocol.Start start, Consumer<AgentProtocol.Progress> onProgress)
    throws IOException {
    this.onProgress = onProgress;
    TaskAttemptID attempt = TaskAttemptID.forName(job.get(Family.spelling("mapred.task.id")));
    process = AgentProcess.obtain(job.get(Swaps.NODE), attempt.toString());
    out = process.out;
    in = process.in;

    byte[] secrets = job.getCredentials().getSecretKey(Swaps.SECRETS);
    start.agentConfig = job.get(Swaps.AGENT_CONFIG);
    start.secrets = secrets == null ? null : new String(secrets, StandardCharsets.UTF_8);
    start.fileServer = UserGroupInformation.isSecurityEnabled() ? FileServer.access(job) : null;
    start.keys = job.get(Swaps.KEYS);
    start.attempt = attempt.toString();
    start.number = attempt.getTaskID().getId();
    start.maps = job.getNumMapTasks();
    start.host = host(job);
    start.startedAt = System.currentTimeMillis();
    start.scratch = process.scratch();
    start.conf = Swaps.resolved(user);
    send(AgentProtocol.START, start);
  }

  private static String host(JobConf job) throws IOException {
    String named = job.get(Family.spelling("slave.host.name"), System.getenv("NM_HOST"));
    return named != null ? named : InetAddress.getLocalHost().getHostName();
  }

  /** The client finds the bridge's own failures among Hadoop's diagnostics by this prefix: see obstacles.ts. */
  static IOException failure(String message) {
    return new IOException("mrbridge " + message);
  }

  void send(int kind, Object message) throws IOException {
    byte[] bytes = Form.write(message).getBytes(StandardCharsets.UTF_8);
    send(kind, bytes, bytes.length);
  }

  void send(int kind, byte[] bytes, int count) throws IOException {
    if (kind == AgentProtocol.DATA && !closed) credits.acquireUninterruptibly();
    synchronized (out) {
      try {
        out.writeByte(kind);
        out.writeInt(count);
        out.write(bytes, 0, count);
        out.flush();
      } catch (IOException e) {
        // The agent has gone. Whoever reads from it finds out why.
        if (kind == AgentProtocol.DATA || kind == AgentProtocol.COMBINED) throw e;
      }
    }
  }

  /** Reads on to the next message that is not a credit or a progress report, and returns its kind. */
  int next() throws IOException {
    for (;;) {
      int kind;
      try {
        kind = in.readUnsignedByte();
        length = in.readInt();
        if (length < 0 || length > MAX_MESSAGE) throw new StreamCorruptedException();
        if (length > payload.length) payload = new byte[length];
        in.readFully(payload, 0, length);
      } catch (StreamCorruptedException e) {
        throw failure("[BAD_CONFIG] The worker's Node prints text of its own. Name Node itself in mrbridge.node.");
      } catch (IOException e) {
        throw process.death();
      }
      if (kind == AgentProtocol.FAILED) throw failure(last(AgentProtocol.Failed.class).message);
      if (kind == AgentProtocol.CREDIT) credits.release();
      else if (kind == AgentProtocol.PROGRESS) onProgress.accept(last(AgentProtocol.Progress.class));
      else return kind;
    }
  }

  <T> T last(Class<T> type) {
    return Form.read(new String(payload, 0, length, StandardCharsets.UTF_8), type);
  }

  void await(int kind) throws IOException {
    if (next() != kind) throw failure("[BUG] The agent sent a message out of turn.");
  }

  /** Ends the conversation, and leaves the process for this JVM's next task. */
  synchronized void release() {
    if (!closed) process.keep();
    closed = true;
  }

  @Override
  public synchronized void close() {
    if (!closed) process.end();
    closed = true;
    credits.release(WINDOW);
  }
}
