package org.mrbridge;

import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.TaskAttemptID;

/** What a task's attempts tell each other and their pool, as empty folders among the job's staging files. */
final class GroupNotes implements Pool.Claims {

  private final FileSystem files;
  private final Path folder;
  private final TaskAttemptID attempt;
  private final int task;
  private boolean hasClaimsFolder;

  GroupNotes(FileSystem files, Path staging, TaskAttemptID attempt) {
    this.files = files;
    this.attempt = attempt;
    folder = new Path(staging, attempt.isMap() ? "mrbridge-maps" : "mrbridge-reducers");
    task = attempt.getTaskID().getId();
  }

  /** Only HDFS is known to refuse, in one step, a rename onto a name that is taken. */
  boolean canClaim() {
    return files.getUri().getScheme().equals("hdfs");
  }

  /** A claim is the folder claims/GROUP-BATCH/TASK. It is made elsewhere and moved there, so that it comes whole. */
  @Override
  public int claim(int group, int batch) throws IOException {
    String name = group + "-" + batch;
    Path claims = new Path(folder, "claims");
    List<String> holders = group == task ? new ArrayList<>() : namesIn(new Path(claims, name));
    if (holders.isEmpty()) {
      if (!hasClaimsFolder) make(claims);
      hasClaimsFolder = true;
      Path draft = new Path(folder, attempt + "/" + name);
      make(new Path(draft, String.valueOf(task)));
      if (files.rename(draft, claims)) return task;
      holders = namesIn(new Path(claims, name));
    }
    if (holders.size() != 1) throw Agent.failure("[REFUSED] HDFS did not take a claim in " + claims + ".");
    return Integer.parseInt(holders.get(0));
  }

  void noteFailure(Member member) throws IOException {
    make(new Path(failures(), String.valueOf(member.number)));
  }

  /** The numbers of the members that have failed an attempt of this task. */
  List<String> failedMembers() throws IOException {
    return namesIn(failures());
  }

  /** How many bytes of a split its mapper had been given when it failed. */
  void noteBytesGiven(int split, int bytes) throws IOException {
    make(new Path(bytesGivenOf(split), String.valueOf(bytes)));
  }

  /** The least that was noted, or 0. */
  int bytesGiven(int split) throws IOException {
    return namesIn(bytesGivenOf(split)).stream().mapToInt(Integer::parseInt).min().orElse(0);
  }

  private Path bytesGivenOf(int split) {
    return new Path(folder, "given/" + split);
  }

  private Path failures() {
    return new Path(folder, "failures/" + task);
  }

  private void make(Path path) throws IOException {
    if (!files.mkdirs(path)) throw new IOException("Could not create " + path);
  }

  private List<String> namesIn(Path path) throws IOException {
    List<String> names = new ArrayList<>();
    for (FileStatus entry : Folders.list(files, path)) names.add(entry.getPath().getName());
    return names;
  }
}
