package org.mrbridge;

import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FSDataInputStream;

/**
 * The groups of a job's tasks, among its staging files. A task reads only those of its own pool.
 *
 * <pre>
 * | maps | tasks | for each task, maps first: | first member | members | pool's first task | pool's tasks |
 *                | for each member: | number | long offset |
 * </pre>
 */
final class GroupFile {

  static final String NAME = "mrbridge-groups";

  private static final int HEADER_BYTES = 2 * Integer.BYTES;
  private static final int TASK_BYTES = 4 * Integer.BYTES;
  private static final int MEMBER_BYTES = Integer.BYTES + Long.BYTES;

  /** One task's entry. Its pool is counted among the tasks of its own kind. */
  static final class Entry {

    final List<Member> members;
    final int poolStart;
    final int poolSize;

    Entry(List<Member> members, int poolStart, int poolSize) {
      this.members = members;
      this.poolStart = poolStart;
      this.poolSize = poolSize;
    }
  }

  private final FSDataInputStream in;
  private final int maps;
  private final int tasks;

  GroupFile(FSDataInputStream in) throws IOException {
    this.in = in;
    ByteBuffer header = read(0, HEADER_BYTES);
    maps = header.getInt();
    tasks = header.getInt();
  }

  static void write(DataOutputStream out, int maps, List<Entry> tasks) throws IOException {
    out.writeInt(maps);
    out.writeInt(tasks.size());
    int first = 0;
    for (Entry task : tasks) {
      for (int field : new int[] { first, task.members.size(), task.poolStart, task.poolSize }) out.writeInt(field);
      first += task.members.size();
    }
    for (Entry task : tasks) {
      for (Member member : task.members) {
        out.writeInt(member.number);
        out.writeLong(member.offset);
      }
    }
  }

  /** A site can make its master run more reducers than the job asked for. Those get an empty pool. */
  Pool poolOf(boolean isMap, int task) throws IOException {
    int base = isMap ? 0 : maps;
    List<List<Member>> groups = new ArrayList<>();
    if (base + task >= tasks) return new Pool(task, groups);
    ByteBuffer own = read(HEADER_BYTES + (long) (base + task) * TASK_BYTES + 2 * Integer.BYTES, 2 * Integer.BYTES);
    int start = own.getInt();
    int size = own.getInt();
    ByteBuffer entries = read(HEADER_BYTES + (long) (base + start) * TASK_BYTES, size * TASK_BYTES);
    int last = (size - 1) * TASK_BYTES;
    int first = entries.getInt(0);
    int count = entries.getInt(last) + entries.getInt(last + Integer.BYTES) - first;
    ByteBuffer members = read(
      HEADER_BYTES + (long) tasks * TASK_BYTES + (long) first * MEMBER_BYTES,
      count * MEMBER_BYTES
    );
    for (int i = 0; i < size; i++) {
      List<Member> group = new ArrayList<>();
      for (int left = entries.getInt(i * TASK_BYTES + Integer.BYTES); left > 0; left--) {
        group.add(new Member(members.getInt(), members.getLong()));
      }
      groups.add(group);
    }
    return new Pool(start, groups);
  }

  private ByteBuffer read(long position, int count) throws IOException {
    byte[] bytes = new byte[count];
    in.seek(position);
    in.readFully(bytes);
    return ByteBuffer.wrap(bytes);
  }
}
