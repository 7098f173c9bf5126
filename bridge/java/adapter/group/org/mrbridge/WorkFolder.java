package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.LinkOption;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import java.util.stream.Stream;

/** Puts a task's working folder back as it was, so that each program finds what it would find in a task of its own. */
final class WorkFolder {

  private final Path folder;
  /** Null unless it lies in the working folder: a job may name one that others use too. */
  private final Path temporary;
  /** Each entry of the two, with its target if it is a link, as shipped files are. */
  private final Map<Path, Path> entries = new HashMap<>();

  WorkFolder(File working, File temporaryFolder) throws IOException {
    folder = working.getCanonicalFile().toPath();
    Path named = temporaryFolder.getCanonicalFile().toPath();
    temporary = folder.equals(named.getParent()) ? named : null;
    for (Path each : new Path[] { folder, temporary }) {
      for (Path entry : entriesOf(each)) entries.put(entry, targetOf(entry));
    }
  }

  /** A combiner, which runs beside the mappers, holds this object's lock. */
  synchronized void restore() throws IOException {
    for (Path each : new Path[] { folder, temporary }) {
      for (Path entry : entriesOf(each)) if (!entries.containsKey(entry)) remove(entry);
    }
    for (Map.Entry<Path, Path> link : entries.entrySet()) {
      if (link.getValue() == null || link.getValue().equals(targetOf(link.getKey()))) continue;
      remove(link.getKey());
      Files.createSymbolicLink(link.getKey(), link.getValue());
    }
    if (temporary == null || Files.isDirectory(temporary, LinkOption.NOFOLLOW_LINKS)) return;
    remove(temporary);
    Files.createDirectory(temporary);
  }

  private static Path targetOf(Path entry) throws IOException {
    return Files.isSymbolicLink(entry) ? Files.readSymbolicLink(entry) : null;
  }

  /** None for a link, which is never followed. */
  private static Path[] entriesOf(Path path) throws IOException {
    if (path == null || !Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) return new Path[0];
    try (Stream<Path> listed = Files.list(path)) {
      return listed.toArray(Path[]::new);
    }
  }

  private static void remove(Path path) throws IOException {
    // An archive may have unpacked as read-only.
    if (Files.isDirectory(path, LinkOption.NOFOLLOW_LINKS)) Files.setPosixFilePermissions(
      path,
      PosixFilePermissions.fromString("rwx------")
    );
    for (Path entry : entriesOf(path)) remove(entry);
    Files.deleteIfExists(path);
  }
}
