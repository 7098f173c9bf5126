package org.mrbridge;

import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;

/** One task's conversation with the Node process that does its shuffle. pipe.ts describes the messages. */
final class Agent implements Closeable {
  static final int START = 1, DATA = 2, END = 3, COMMIT = 4, COMBINED = 5, COMBINED_END = 6, GAVE_UP = 7;
  static final int CREDIT = 8, PROGRESS = 9, COMBINE = 10, REPLY = 11, FAILED = 12;
  static final int MAX_CHUNK = 256 * 1024;
  /** How many DATA messages may be on their way to the agent. */
  private static final int WINDOW = 32;

  private final AgentProcess process;
  private final DataOutputStream out;
  private final DataInputStream in;
  private final Consumer<Form> onProgress;
  private final Semaphore credits = new Semaphore(WINDOW);
  private volatile boolean closed;

  /** The payload of the message that {@link #next} returned last. */
  byte[] payload = new byte[MAX_CHUNK];
  int length;

  /** @param job the configuration with the swaps in it; {@code user} is the one without */
  Agent(JobConf job, JobConf user, Form task, Consumer<Form> onProgress) throws IOException {
    this.onProgress = onProgress;
    TaskAttemptID attempt = TaskAttemptID.forName(job.get("mapred.task.id"));
    process = AgentProcess.obtain(job.get(Swaps.NODE), attempt.toString());
    out = process.out;
    in = process.in;

    byte[] password = job.getCredentials().getSecretKey(Swaps.PASSWORD);
    task.put("assignment", job.get(Swaps.ASSIGNMENT))
        .put("password", password == null ? null : new String(password, StandardCharsets.UTF_8))
        .put("attempt", attempt)
        .put("number", attempt.getTaskID().getId())
        .put("maps", job.getNumMapTasks())
        .put("host", host(job))
        .put("startedAt", System.currentTimeMillis())
        .put("scratch", process.scratch());
    for (Map.Entry<String, String> property : user) task.put("conf:" + property.getKey(), user.get(property.getKey()));
    send(START, task);
  }

  private static String host(JobConf job) throws IOException {
    String named = job.get("slave.host.name", System.getenv("NM_HOST"));
    return named != null ? named : InetAddress.getLocalHost().getHostName();
  }

  /** The client finds the bridge's own failures among Hadoop's diagnostics by this prefix. */
  static IOException failure(String message) {
    return new IOException("mrbridge " + message);
  }

  void send(int kind, Form fields) throws IOException {
    byte[] bytes = fields.toString().getBytes(StandardCharsets.UTF_8);
    send(kind, bytes, bytes.length);
  }

  void send(int kind, byte[] bytes, int count) throws IOException {
    if (kind == DATA && !closed) credits.acquireUninterruptibly();
    synchronized (out) {
      try {
        out.writeByte(kind);
        out.writeInt(count);
        out.write(bytes, 0, count);
        out.flush();
      } catch (IOException e) {
        // The agent has gone. Whoever reads from it finds out why.
        if (kind == DATA || kind == COMBINED) throw e;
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
        if (length > payload.length) payload = new byte[length];
        in.readFully(payload, 0, length);
      } catch (IOException e) {
        throw failure("[AGENT_DIED] The shuffle agent ended early, " + process.exitStatus() + ".");
      }
      if (kind == FAILED) throw failure(fields().get("message"));
      if (kind == CREDIT) credits.release();
      else if (kind == PROGRESS) onProgress.accept(fields());
      else return kind;
    }
  }

  Form fields() {
    return Form.parse(new String(payload, 0, length, StandardCharsets.UTF_8));
  }

  Form reply() throws IOException {
    if (next() != REPLY) throw failure("[BUG] The agent sent a message out of turn.");
    return fields();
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
