package org.mrbridge;

import static org.junit.Assert.assertEquals;
import static org.junit.Assert.fail;

import java.io.DataOutputStream;
import java.io.File;
import java.io.IOException;
import java.nio.file.Files;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.junit.Rule;
import org.junit.Test;
import org.junit.rules.TemporaryFolder;

public final class GroupFileTest {

  @Rule
  public final TemporaryFolder folder = new TemporaryFolder();

  private final Random random = new Random(26);

  private List<GroupFile.Entry> randomStage() {
    List<GroupFile.Entry> tasks = new ArrayList<>();
    for (int pools = random.nextInt(4); pools > 0; pools--) {
      int start = tasks.size();
      int size = 1 + random.nextInt(4);
      for (int i = 0; i < size; i++) {
        List<Member> members = new ArrayList<>();
        for (int left = 1 + random.nextInt(5); left > 0; left--) members.add(
          new Member(random.nextInt(), random.nextLong())
        );
        tasks.add(new GroupFile.Entry(members, start, size));
      }
    }
    return tasks;
  }

  private static String describe(List<Member> members) {
    StringBuilder text = new StringBuilder();
    for (Member member : members) text.append(member.number).append('@').append(member.offset).append(' ');
    return text.toString();
  }

  private static void check(GroupFile file, boolean isMap, List<GroupFile.Entry> stage) throws IOException {
    for (int task = 0; task < stage.size(); task++) {
      GroupFile.Entry own = stage.get(task);
      Pool pool = file.poolOf(isMap, task);
      assertEquals(own.poolSize > 1, pool.isShared());
      for (int each = own.poolStart; each < own.poolStart + own.poolSize; each++) {
        assertEquals(describe(stage.get(each).members), describe(pool.groupOf(each)));
      }
    }
  }

  @Test
  public void eachTaskReadsItsPoolAndAnExtraReducerGetsNothing() throws IOException {
    FileSystem files = FileSystem.getLocal(new Configuration()).getRaw();
    for (int trial = 0; trial < 50; trial++) {
      List<GroupFile.Entry> maps = randomStage();
      List<GroupFile.Entry> reducers = randomStage();
      List<GroupFile.Entry> all = new ArrayList<>(maps);
      all.addAll(reducers);
      File stored = folder.newFile();
      try (DataOutputStream out = new DataOutputStream(Files.newOutputStream(stored.toPath()))) {
        GroupFile.write(out, maps.size(), all);
      }
      try (FSDataInputStream in = files.open(new Path(stored.toURI()))) {
        GroupFile file = new GroupFile(in);
        check(file, true, maps);
        check(file, false, reducers);
        file.poolOf(false, reducers.size()).forEach(reducers.size(), null, member -> fail("It ran " + member.number));
      }
    }
  }
}
