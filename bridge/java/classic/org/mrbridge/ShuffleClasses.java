package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.BridgeTask;

/** Which of a job's classes Hadoop's own reduce task has loaded when it takes the comparator for its merge. */
final class ShuffleClasses {

  private ShuffleClasses() {}

  /** Its copier makes a runner for a combiner of either API. */
  static void loadCombiner(BridgeTask task) throws IOException {
    task.combiner();
  }
}
