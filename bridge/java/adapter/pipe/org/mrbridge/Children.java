package org.mrbridge;

import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/** The programs and agents that this JVM has started. A task in an ApplicationMaster has no container to end them. */
public final class Children {

  private static final Set<Process> STARTED = ConcurrentHashMap.newKeySet();

  private Children() {}

  public static void add(Process process) {
    STARTED.add(process);
  }

  public static void end(Process process) {
    process.destroyForcibly();
    STARTED.remove(process);
  }

  static void endAll() {
    STARTED.forEach(Children::end);
  }
}
