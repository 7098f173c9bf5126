package org.mrbridge;

import java.io.DataOutputStream;
import java.io.IOException;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.WritableUtils;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.split.JobSplit;
import org.apache.hadoop.mapreduce.split.JobSplit.TaskSplitMetaInfo;
import org.apache.hadoop.mapreduce.split.SplitMetaInfoReader;

/** A staged job's splits. The master makes one map for each entry of their index, so an index of groups replaces that. */
final class StagedSplits {

  static final String INDEX = "job.splitmetainfo";

  private static final byte[] INDEX_HEADER = "META-SPL".getBytes(StandardCharsets.UTF_8);
  private static final int INDEX_VERSION = 1;

  private final TaskSplitMetaInfo[] splits;
  private final JobConf conf;

  StagedSplits(FileSystem files, Path folder, JobConf conf) throws IOException {
    this.conf = conf;
    splits = SplitMetaInfoReader.readSplitMetaInfo(null, files, conf, folder);
  }

  long bytes() {
    long bytes = 0;
    for (TaskSplitMetaInfo each : splits) bytes += each.getInputDataLength();
    return bytes;
  }

  /** Names take reading the splits themselves. */
  void describe(Map<String, String> described, boolean withNames) throws IOException {
    try (Splits named = withNames && splits.length > 0 ? new Splits(conf, splits[0].getSplitLocation()) : null) {
      for (TaskSplitMetaInfo each : splits) {
        ClientProtocol.Input input = new ClientProtocol.Input();
        input.bytes = each.getInputDataLength();
        input.hosts = String.join(" ", each.getLocations());
        if (named != null) input.name = Splits.nameOf(named.at(each.getStartOffset()));
        described.put(String.valueOf(described.size()), Form.write(input));
      }
    }
  }

  /** A group stands for its first split, so that a task which misses the adapter gets as far as saying so. */
  void writeIndex(DataOutputStream out, List<ClientProtocol.Task> maps) throws IOException {
    out.write(INDEX_HEADER);
    WritableUtils.writeVInt(out, INDEX_VERSION);
    WritableUtils.writeVInt(out, maps.size());
    for (ClientProtocol.Task map : maps) {
      List<Member> members = membersOf(map, true);
      long bytes = 0;
      for (Member member : members) bytes += splits[member.number].getInputDataLength();
      String[] hosts = map.hosts.isEmpty() ? new String[0] : map.hosts.split(" ");
      new JobSplit.SplitMetaInfo(hosts, members.get(0).offset, bytes).write(out);
    }
  }

  void writeGroups(DataOutputStream out, List<ClientProtocol.Task> maps, List<ClientProtocol.Task> reducers)
    throws IOException {
    List<GroupFile.Entry> entries = new ArrayList<>();
    for (ClientProtocol.Task map : maps)
      entries.add(new GroupFile.Entry(membersOf(map, true), map.poolStart, map.poolSize));
    for (ClientProtocol.Task reducer : reducers) {
      entries.add(new GroupFile.Entry(membersOf(reducer, false), reducer.poolStart, reducer.poolSize));
    }
    GroupFile.write(out, maps.size(), entries);
  }

  static List<ClientProtocol.Task> tasksIn(Collection<String> forms) {
    List<ClientProtocol.Task> tasks = new ArrayList<>();
    for (String form : forms) tasks.add(Form.read(form, ClientProtocol.Task.class));
    return tasks;
  }

  private List<Member> membersOf(ClientProtocol.Task task, boolean isMap) {
    List<Member> members = new ArrayList<>();
    for (String each : task.members.split(" ")) {
      int number = Integer.parseInt(each);
      members.add(new Member(number, isMap ? splits[number].getStartOffset() : 0));
    }
    return members;
  }
}
