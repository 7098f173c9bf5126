package org.mrbridge;

import java.io.BufferedInputStream;
import java.io.BufferedOutputStream;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.io.InputStream;
import java.nio.file.Files;
import java.util.Map;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicReference;

/** The Node process behind an {@link Agent}. A JVM that runs several tasks keeps one, warm, from each to the next. */
final class AgentProcess {

  /** Huge pages for the sort's random reads; and network buffers that are reused, not mapped and faulted in anew. */
  private static final String ALLOCATOR =
    "glibc.malloc.hugetlb=1:glibc.malloc.mmap_threshold=4194304:glibc.malloc.trim_threshold=67108864";

  /** Guard pages take 10 GB of address space, which a limit on a task's virtual memory would count. */
  private static final String NO_GUARD_PAGES = "--disable-wasm-trap-handler";

  private static final File SHIPPED_NODE = new File("./" + Swaps.SHIPPED_NODE);

  /** A JVM serves only one job. The process ends by itself when the JVM's end closes its pipe. */
  private static final AtomicReference<AgentProcess> IDLE = new AtomicReference<>();

  final DataOutputStream out;
  final DataInputStream in;
  private final File script;
  private final Process process;

  private AgentProcess(String named, String attempt) throws IOException {
    String node = SHIPPED_NODE.exists() && !runs(named) ? SHIPPED_NODE.getPath() : named;
    // Not createTempFile, whose SecureRandom is slow to start. The copy fails on a name that is taken.
    long number = ThreadLocalRandom.current().nextLong(Long.MAX_VALUE);
    script = new File(System.getProperty("java.io.tmpdir"), "mrbridge-agent-" + number + ".cjs").getAbsoluteFile();
    try (InputStream bundle = AgentProcess.class.getResourceAsStream("agent.cjs")) {
      Files.copy(bundle, script.toPath());
    }
    try {
      process = command(node, script.getPath(), attempt).redirectError(ProcessBuilder.Redirect.INHERIT).start();
    } catch (IOException e) {
      throw Agent.failure(
        "[MISSING_PREREQUISITE] This worker cannot run \"" +
          node +
          "\". Install Node 20.15, 22.2 or later on the" +
          " workers, name it in mrbridge.node, or send yours along with -D mrbridge.node.ship=true."
      );
    }
    Children.add(process);
    out = new DataOutputStream(new BufferedOutputStream(process.getOutputStream()));
    in = new DataInputStream(new BufferedInputStream(process.getInputStream()));
  }

  private static ProcessBuilder command(String node, String script, String attempt) {
    // A shipped Node is a relative path, and may have lost its mode on the way.
    if (node.startsWith("./")) new File(node).setExecutable(true);
    ProcessBuilder builder = new ProcessBuilder(node, NO_GUARD_PAGES, script, attempt);
    Map<String, String> environment = builder.environment();
    environment.keySet().removeIf(name -> name.startsWith("NODE_") && !name.equals("NODE_EXTRA_CA_CERTS"));
    // Each further arena takes 64 MB of address space.
    environment.put("MALLOC_ARENA_MAX", "1");
    environment.put("GLIBC_TUNABLES", ALLOCATOR);
    return builder;
  }

  /** A Node that is too old does not know the flag. A wrapper that prints text of its own would spoil the pipe. */
  private static boolean runs(String node) {
    try {
      Process probe = command(node, "--version", "-").start();
      try (InputStream printed = probe.getInputStream()) {
        return printed.read() == 'v' && probe.waitFor() == 0;
      }
    } catch (IOException absent) {
      return false;
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
      return false;
    }
  }

  /** For a task that is about to run in this JVM. */
  static synchronized void startEarly(String node) {
    try {
      IDLE.set(new AgentProcess(node, "idle"));
    } catch (IOException e) {
      // The task meets the same fault, and reports it.
    }
  }

  static synchronized AgentProcess obtain(String node, String attempt) throws IOException {
    AgentProcess idle = IDLE.getAndSet(null);
    return idle != null && idle.process.isAlive() ? idle : new AgentProcess(node, attempt);
  }

  /** The task's own temporary folder. */
  String scratch() {
    return script.getParent();
  }

  /** Only for a process that has answered all that it was asked. */
  void keep() {
    script.delete();
    IDLE.set(this);
  }

  void end() {
    Children.end(process);
    script.delete();
  }

  /** For a process whose pipe has ended. */
  IOException death() {
    try {
      if (process.waitFor(2, TimeUnit.SECONDS)) {
        int status = process.exitValue();
        return Agent.failure(
          "[AGENT_DIED status=" + status + "] The shuffle agent ended early, with exit status " + status + "."
        );
      }
    } catch (InterruptedException taskStopped) {
      Thread.currentThread().interrupt();
    }
    return Agent.failure("[AGENT_DIED] The shuffle agent ended early, closing its pipe.");
  }
}
