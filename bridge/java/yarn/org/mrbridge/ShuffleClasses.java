package org.mrbridge;

import org.apache.hadoop.mapred.BridgeTask;

/** Which of a job's classes Hadoop's own reduce task has loaded when it takes the comparator for its merge. */
final class ShuffleClasses {

  private ShuffleClasses() {}

  /** Its shuffle knows only combiners of the old API. */
  static void loadCombiner(BridgeTask task) {
    task.conf().getCombinerClass();
  }
}
