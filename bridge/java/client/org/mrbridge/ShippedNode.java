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
    String source;
    try {
      source = stored(job, node).toUri().toString();
    } catch (IOException noRoom) {
      // The workers' own Node may do, and a copy for each job could fail the job for the same want of room.
      if (!job.get(Swaps.NODE).endsWith(Swaps.SHIPPED_NODE)) return;
      source = node.toURI().toString();
    }
    String others = job.get(CACHED_FILES);
    Swaps.swap(job, CACHED_FILES, (others == null ? "" : others + ",") + source + "#" + Swaps.SHIPPED_NODE);
  }

  private static Path stored(JobConf job, File node) throws IOException {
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
