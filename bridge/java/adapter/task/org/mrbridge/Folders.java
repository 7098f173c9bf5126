package org.mrbridge;

import java.io.FileNotFoundException;
import java.io.IOException;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;

final class Folders {

  private Folders() {}

  /** Empty for a folder that is not there, for which Hadoop 1 gives null and later releases throw. */
  static FileStatus[] list(FileSystem files, Path folder) throws IOException {
    try {
      FileStatus[] entries = files.listStatus(folder);
      return entries == null ? new FileStatus[0] : entries;
    } catch (FileNotFoundException none) {
      return new FileStatus[0];
    }
  }
}
