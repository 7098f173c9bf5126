package org.mrbridge;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.assertTrue;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Set;
import org.junit.Before;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public final class WorkFolderTest {

  @Rule
  public final TemporaryFolder folder = new TemporaryFolder();

  private Path work;
  private Path temporary;
  private Path outside;
  private WorkFolder restorer;

  private static Set<String> namesIn(Path path) {
    return Set.of(path.toFile().list());
  }

  @Before
  public void shipFiles() throws IOException {
    work = folder.newFolder().toPath();
    outside = folder.newFolder().toPath();
    temporary = Files.createDirectory(work.resolve("tmp"));
    Files.createFile(temporary.resolve("early"));
    Files.createSymbolicLink(work.resolve("map.py"), Files.writeString(outside.resolve("map.py"), "shipped"));
    Files.createSymbolicLink(work.resolve("archive"), outside);
    restorer = new WorkFolder(work.toFile(), temporary.toFile());
  }

  @Test
  public void whatAProgramLeftGoes() throws IOException {
    Path deep = Files.createDirectories(work.resolve("a/b"));
    Files.createFile(deep.resolve("c"));
    assertTrue(deep.toFile().setWritable(false));
    Files.createFile(temporary.resolve("late"));
    restorer.restore();
    assertEquals(Set.of("tmp", "map.py", "archive"), namesIn(work));
    assertEquals(Set.of("early"), namesIn(temporary));
  }

  @Test
  public void noLinkIsFollowed() throws IOException {
    Files.createSymbolicLink(work.resolve("link"), outside);
    Files.createSymbolicLink(Files.createDirectory(work.resolve("a")).resolve("link"), outside);
    Files.delete(temporary.resolve("early"));
    Files.delete(temporary);
    Files.createSymbolicLink(temporary, outside);
    restorer.restore();
    assertEquals(Set.of("tmp", "map.py", "archive"), namesIn(work));
    assertEquals(Set.of("map.py"), namesIn(outside));
  }

  @Test
  public void shippedLinksAndTheTemporaryFolderComeBack() throws IOException {
    for (String name : new String[] { "map.py", "archive", "tmp/early", "tmp" }) Files.delete(work.resolve(name));
    Files.writeString(work.resolve("map.py"), "replaced");
    restorer.restore();
    assertEquals("shipped", Files.readString(work.resolve("map.py")));
    assertEquals(outside, Files.readSymbolicLink(work.resolve("archive")));
    assertTrue(Files.isDirectory(temporary));
  }

  @Test
  public void aSharedTemporaryFolderIsLeftAlone() throws IOException {
    for (Path shared : new Path[] { outside, work.resolve("archive") }) {
      WorkFolder sharing = new WorkFolder(work.toFile(), shared.toFile());
      Path others = Files.createTempFile(outside, "other", "");
      sharing.restore();
      assertTrue(Files.exists(others));
    }
  }
}
