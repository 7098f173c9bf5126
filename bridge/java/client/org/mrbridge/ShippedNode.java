package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.util.UUID;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;

/**
 * Puts the client's Node in the distributed cache. It is uploaded once, and a worker fetches it once, since every
 * job names the same file. That is in the user's home, where nobody else can replace it.
 */
public final class ShippedNode {

  private static final String CACHED_FILES = "tmpfiles";

  private ShippedNode() {}

  public static void add(JobConf job, File node) throws IOException {
    Path stored = stored(job, node);
    if (stored == null && !isNeeded(job)) return;
    Object source = stored != null ? stored.toUri() : node.toURI();
    String others = job.get(CACHED_FILES);
    Swaps.swap(job, CACHED_FILES, (others == null ? "" : others + ",") + source + "#" + Swaps.SHIPPED_NODE);
  }

  /** If not, the workers' own Node may do, and a copy for each job could fail the job for want of room. */
  static boolean isNeeded(JobConf job) {
    return job.get(Swaps.NODE).endsWith(Swaps.SHIPPED_NODE);
  }

  /** Null if the user's home has no room for it. */
  static Path stored(JobConf job, File node) {
    try {
      return store(job, node);
    } catch (IOException noRoom) {
      return null;
    }
  }

  private static Path store(JobConf job, File node) throws IOException {
    FileSystem hdfs = FileSystem.get(job);
    Path path = new Path(hdfs.getHomeDirectory(), ".mrbridge/node-" + node.length() + "-" + node.lastModified());
    if (hdfs.exists(path)) return path;
    Path partial = path.suffix("." + UUID.randomUUID());
    try {
      hdfs.copyFromLocalFile(new Path(node.toURI()), partial);
      // Another job may have been quicker.
      if (hdfs.rename(partial, path) || hdfs.exists(path)) return path;
      throw new IOException("Could not create " + path);
    } finally {
      hdfs.delete(partial, false);
    }
  }
}
