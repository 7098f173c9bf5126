package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.io.RawComparator;
import org.apache.hadoop.io.WritableComparator;
import org.apache.hadoop.mapred.JobConf;

/** Any class can replace a key's comparator through WritableComparator.define, so only a task can know its order. */
final class KeyOrder {

  private KeyOrder() {}

  /** Whether it is the comparator that one of Hadoop's key classes comes with, or gets for lack of one. */
  static boolean isUsual(RawComparator<?> comparator, Class<?> keyClass) {
    Class<?> type = comparator.getClass();
    if (type == WritableComparator.class) return ((WritableComparator) comparator).getKeyClass() == keyClass;
    return type.getName().equals(keyClass.getName() + "$Comparator");
  }

  /** By this a reducer's agent tells whether the maps had the same comparator. Empty for the usual one. */
  static String nameOf(RawComparator<?> comparator, Class<?> keyClass) {
    return isUsual(comparator, keyClass) ? "" : comparator.getClass().getName();
  }

  /** For a plain streaming map, whose lines only the agent can sort. Its input format has loaded by now. */
  static void requireUnchanged(JobConf job) throws IOException {
    if (job.get("mapred.output.key.comparator.class") != null) return;
    RawComparator<?> comparator = job.getOutputKeyComparator();
    if (isUsual(comparator, job.getMapOutputKeyClass())) return;
    throw Agent.failure(
      "[OVERRIDDEN] The job's classes register the comparator " +
        comparator.getClass().getName() +
        ". Run the job with -D mrbridge.shuffle=stock."
    );
  }
}
