package org.mrbridge;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.net.InetAddress;
import java.nio.charset.StandardCharsets;
import java.nio.file.Files;
import java.nio.file.StandardCopyOption;
import java.util.Map;
import java.util.concurrent.Semaphore;
import java.util.concurrent.TimeUnit;
import java.util.function.Consumer;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;

/** The Node process that does one task's shuffle, and the pipe to it. link.ts describes the frames. */
final class Agent implements Closeable {
  static final int START = 1, DATA = 2, END = 3, COMMIT = 4, COMBINED = 5, COMBINED_END = 6, GAVE_UP = 7;
  static final int CREDIT = 8, PROGRESS = 9, COMBINE = 10, REPLY = 11, FAILED = 12;
  static final int MAX_CHUNK = 256 * 1024;
  /** How many DATA frames may be on their way to the agent. */
  private static final int WINDOW = 32;

  /** Huge pages for the sort's random reads; and network buffers that are reused, not mapped and faulted in anew. */
  private static final String ALLOCATOR =
      "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=4194304:glibc.malloc.trim_threshold=67108864";

  /** The kernel's loops are few and long, so a first, slow compilation would be the one that runs them. */
  private static final String COMPILE_AT_ONCE = "--no-liftoff";
  /** Guard pages take 10 GB of address space, which a limit on a task's virtual memory would count. */
  private static final String NO_GUARD_PAGES = "--disable-wasm-trap-handler";

  private final File script;
  private final Process process;
  private final DataOutputStream out;
  private final DataInputStream in;
  private final Consumer<Form> onProgress;
  private final Semaphore credits = new Semaphore(WINDOW);
  private volatile boolean closed;

  /** The payload of the frame that {@link #next} returned last. */
  byte[] payload = new byte[MAX_CHUNK];
  int length;

  /** @param job the configuration with the swaps in it; {@code user} is the one without */
  Agent(JobConf job, JobConf user, Form task, Consumer<Form> onProgress) throws IOException {
    this.onProgress = onProgress;
    TaskAttemptID attempt = TaskAttemptID.forName(job.get("mapred.task.id"));
    script = File.createTempFile("mrbridge-agent-", ".cjs").getAbsoluteFile();
    try (InputStream bundle = Agent.class.getResourceAsStream("agent.cjs")) {
      Files.copy(bundle, script.toPath(), StandardCopyOption.REPLACE_EXISTING);
    }
    process = launch(job.get(Swaps.NODE), attempt);
    out = new DataOutputStream(new BufferedOutputStream(process.getOutputStream()));
    in = new DataInputStream(new BufferedInputStream(process.getInputStream()));

    byte[] password = job.getCredentials().getSecretKey(Swaps.PASSWORD);
    task.put("assignment", job.get(Swaps.ASSIGNMENT))
        .put("password", password == null ? null : new String(password, StandardCharsets.UTF_8))
        .put("attempt", attempt)
        .put("number", attempt.getTaskID().getId())
        .put("maps", job.getNumMapTasks())
        .put("host", host(job))
        .put("startedAt", System.currentTimeMillis())
        .put("scratch", script.getParent());
    for (Map.Entry<String, String> property : user) task.put("conf:" + property.getKey(), user.get(property.getKey()));
    send(START, task);
  }

  private Process launch(String node, TaskAttemptID attempt) throws IOException {
    // A shipped Node is a relative path, and may have lost its mode on the way.
    if (node.startsWith("./")) new File(node).setExecutable(true);
    ProcessBuilder builder = new ProcessBuilder(node, COMPILE_AT_ONCE, NO_GUARD_PAGES, script.getPath(), attempt.toString());
    builder.environment().keySet().removeIf(name -> name.startsWith("NODE_"));
    builder.environment().put("GLIBC_TUNABLES", ALLOCATOR);
    try {
      return builder.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    } catch (IOException e) {
      throw failure("[MISSING_PREREQUISITE] This worker cannot run \"" + node + "\". Install Node 20.15 or later on the workers,"
          + " name it in mrbridge.node, or send yours along with -D mrbridge.node.ship=true.");
    }
  }

  private static String host(JobConf job) throws IOException {
    String named = job.get("slave.host.name", System.getenv("NM_HOST"));
    return named != null ? named : InetAddress.getLocalHost().getHostName();
  }

  /** The client finds the bridge's own failures among Hadoop's diagnostics by this prefix. */
  private static IOException failure(String message) {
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

  /** Reads on to the next frame that is not a credit or a progress report, and returns its kind. */
  int next() throws IOException {
    for (;;) {
      int kind;
      try {
        kind = in.readUnsignedByte();
        length = in.readInt();
        if (length > payload.length) payload = new byte[length];
        in.readFully(payload, 0, length);
      } catch (IOException e) {
        throw failure("[AGENT_DIED] The shuffle agent ended early, " + exitStatus() + ".");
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
    if (next() != REPLY) throw failure("[BUG] The agent sent a frame out of turn.");
    return fields();
  }

  private String exitStatus() {
    try {
      return process.waitFor(2, TimeUnit.SECONDS) ? "with exit status " + process.exitValue() : "closing its pipe";
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return "as its task was stopped";
    }
  }

  @Override
  public void close() {
    closed = true;
    credits.release(WINDOW);
    process.destroyForcibly();
    script.delete();
  }
}
