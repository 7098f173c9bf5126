package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.FileOutputCommitter;
import org.apache.hadoop.mapred.TaskAttemptContext;

/** Hadoop's committer, which also publishes the tag of a map with side files once it has committed them. */
public class BridgeCommitter extends FileOutputCommitter {

  private MapOutput deferred;

  boolean deferIfSideFiles(TaskAttemptContext context, MapOutput output) throws IOException {
    if (super.needsTaskCommit(context)) deferred = output;
    return deferred != null;
  }

  @Override
  public boolean needsTaskCommit(TaskAttemptContext context) throws IOException {
    return deferred != null || super.needsTaskCommit(context);
  }

  @Override
  public void commitTask(TaskAttemptContext context) throws IOException {
    super.commitTask(context);
    if (deferred != null) deferred.publishTag();
  }
}
