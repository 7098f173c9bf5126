package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.FileOutputFormat;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;

/**
 * Gives each program of a group its own folder for side files, beside the attempt's. They move into that at the end,
 * since Hadoop commits and recovers only the folders of attempts that it knows.
 */
final class SideFiles {

  /** Null for a job with no output folder. */
  private final Path attemptFolder;
  private final Path members;
  private final FileSystem files;

  SideFiles(JobConf job) throws IOException {
    attemptFolder = FileOutputFormat.getWorkOutputPath(job);
    members = attemptFolder == null ? null : attemptFolder.suffix("-members");
    files = attemptFolder == null ? null : attemptFolder.getFileSystem(job);
  }

  void assign(JobConf program, TaskAttemptID id) {
    if (files != null) program.set(
      Family.spelling("mapred.work.output.dir"),
      new Path(members, id.toString()).toString()
    );
  }

  /** Removes what a program that failed has left: its side files, and its part if it had one. */
  void discard(TaskAttemptID id, String part) throws IOException {
    if (files == null) return;
    files.delete(new Path(members, id.toString()), true);
    for (FileStatus entry : Folders.list(files, attemptFolder)) {
      String name = entry.getPath().getName();
      if (name.equals(part) || name.startsWith(part + ".")) files.delete(entry.getPath(), true);
    }
  }

  void gather() throws IOException {
    if (files != null) for (FileStatus member : Folders.list(files, members)) merge(member.getPath(), attemptFolder);
  }

  /** As in a commit, a file replaces one of the same name. */
  @SuppressWarnings("deprecation") // Hadoop 1 has only isDir.
  private void merge(Path from, Path to) throws IOException {
    if (!files.mkdirs(to)) throw new IOException("Could not create " + to);
    for (FileStatus entry : Folders.list(files, from)) {
      Path target = new Path(to, entry.getPath().getName());
      if (entry.isDir()) merge(entry.getPath(), target);
      else {
        files.delete(target, true);
        if (!files.rename(entry.getPath(), target)) throw new IOException("Could not move a side file to " + target);
      }
    }
  }
}
