package org.mrbridge;

import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.LocalFileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.fs.RawLocalFileSystem;
import org.apache.hadoop.fs.permission.FsPermission;
import org.apache.hadoop.mapred.DefaultTaskController;
import org.apache.hadoop.mapred.JobConf;

/**
 * Hadoop's default task controller, for a TaskTracker that lacks the native library, as Maven's jars do.
 *
 * <p>There Hadoop sets a mode by taking each right from everyone and then giving it back to the owner. It does so at
 * every new job to the folders that hold all of that user's tasks, and a task that looks in between fails.
 */
public class SteadyTaskController extends DefaultTaskController {

  /** A copy, so that no task inherits these settings. */
  @Override
  public Configuration getConf() {
    JobConf conf = new JobConf(super.getConf());
    conf.setClass("fs.file.impl", OneStepModes.class, FileSystem.class);
    conf.setBoolean("fs.file.impl.disable.cache", true);
    return conf;
  }

  static final class OneStepModes extends LocalFileSystem {

    OneStepModes() {
      super(
        new RawLocalFileSystem() {
          @Override
          public void setPermission(Path path, FsPermission mode) throws IOException {
            Files.setPosixFilePermissions(pathToFile(path).toPath(), PosixFilePermissions.fromString(mode.toString()));
          }
        }
      );
    }
  }
}
