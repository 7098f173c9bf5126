package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileSystem;

/**
 * Closing an HDFS file asks the NameNode whether its last block has been reported. It often has not, and Hadoop
 * then sleeps 400 ms, and twice as long each time. These writes ask again sooner.
 */
public final class QuickWrites {

  private static final String FIRST_DELAY = "dfs.client.block.write.locateFollowingBlock.initial.delay.ms";
  private static final String RETRIES = "dfs.client.block.write.locateFollowingBlock.retries";
  /** Each halving of the first delay earns a retry, so a slow NameNode gets as long as the site gives it. */
  private static final int HALVINGS = 4;
  private static final int QUICK_MS = 25;

  private QuickWrites() {}

  /** A client of the caller's own, since the JVM's is shared with the user's code. Null if it would be no quicker. */
  static FileSystem open(FileSystem shared) throws IOException {
    Family.quickenCloses(shared);
    Configuration quick = quicker(shared);
    if (quick == null) return null;
    quick.setBoolean("fs.hdfs.impl.disable.cache", true);
    return FileSystem.get(shared.getUri(), quick);
  }

  /** For a JVM that is the bridge's own, so that what Hadoop's client stages is quick too. */
  public static void useInThisJvm(Configuration job) throws IOException {
    FileSystem shared = FileSystem.get(job);
    Family.quickenCloses(shared);
    Configuration quick = quicker(shared);
    if (quick == null) return;
    shared.close();
    FileSystem.get(quick);
  }

  private static Configuration quicker(FileSystem shared) {
    // Older releases have no such setting.
    int delay = shared.getConf().getInt(FIRST_DELAY, 0);
    if (delay <= QUICK_MS || !shared.getUri().getScheme().matches("hdfs|viewfs")) return null;
    Configuration quick = new Configuration(shared.getConf());
    quick.setInt(FIRST_DELAY, (int) Math.ceil(delay / Math.pow(2, HALVINGS)));
    quick.setInt(RETRIES, quick.getInt(RETRIES, 5) + HALVINGS);
    return quick;
  }
}
