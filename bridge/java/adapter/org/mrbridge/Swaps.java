package org.mrbridge;

import java.util.Map;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;

/**
 * The properties that the bridge replaces in a job. Every property reaches the user's program as a variable, so the
 * originals travel along and are put back before any user code starts.
 */
public final class Swaps {

  /** The job credential that holds the Kafka password. */
  public static final Text PASSWORD = new Text("mrbridge.kafka.password");

  static final String ASSIGNMENT = "bridge.assignment";
  static final String NODE = "bridge.node";
  static final String SPLIT_OWNS_ITS_END = "bridge.split.owns.its.end";
  static final String KEEPS_COMBINER_COUNTERS = "bridge.keeps.combiner.counters";
  static final String BUCKETS = "bridge.buckets";
  private static final String ORIGINALS = "bridge.originals";

  private Swaps() {}

  public static void swap(JobConf job, String name, String value) {
    Map<String, String> originals = Form.decode(job.get(ORIGINALS, ""));
    // To Hadoop an empty value is no value, so it can stand for "was not set".
    String original = job.getRaw(name);
    originals.putIfAbsent(name, original == null ? "" : original);
    job.set(ORIGINALS, Form.encode(originals));
    job.set(name, value);
  }

  /** Puts the adapter in place of Hadoop's shuffle. */
  public static void installAdapter(JobConf job) {
    swap(job, "mapred.map.runner.class", BridgeMapRunner.class.getName());
    swap(job, "mapred.reducer.class", BridgeReducer.class.getName());
    swap(job, "mapred.output.committer.class", Family.COMMITTER);
    // Hadoop's own sort buffer stays empty, and the marker record is not compressed.
    swap(job, "io.sort.mb", "1");
    swap(job, "mapred.compress.map.output", "false");
    Family.install(job);
  }

  /** A copy of the job's configuration as the user wrote it. */
  static JobConf original(JobConf job) {
    JobConf user = new JobConf(job);
    for (Map.Entry<String, String> original : Form.decode(job.get(ORIGINALS, "")).entrySet()) {
      if (original.getValue().isEmpty()) Family.unset(user, original.getKey());
      else user.set(original.getKey(), original.getValue());
    }
    Family.unset(user, ORIGINALS);
    return user;
  }
}
