package org.mrbridge;

import java.io.IOException;
import java.nio.file.DirectoryStream;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.Paths;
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

  /** Where Linux lets this JVM open the pipe to a child's stdin once more. Null if that is not to be found. */
  public static String stdinPath(Process process) {
    try (DirectoryStream<Path> own = Files.newDirectoryStream(Paths.get("/proc/self/fd"))) {
      Path pipe = targetOf(Paths.get("/proc/" + Internals.pidOf(process) + "/fd/0"));
      if (pipe == null || !pipe.toString().startsWith("pipe:")) return null;
      for (Path descriptor : own) if (pipe.equals(targetOf(descriptor))) return descriptor.toString();
      return null;
    } catch (IOException | ReflectiveOperationException | LinkageError elsewhere) {
      // The last is for a worker whose older plugin has brought its own Internals.
      return null;
    }
  }

  private static Path targetOf(Path link) {
    try {
      return Files.readSymbolicLink(link);
    } catch (IOException closed) {
      return null;
    }
  }

  static void endAll() {
    STARTED.forEach(Children::end);
  }
}
