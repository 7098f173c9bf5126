package org.mrbridge;

import java.io.IOException;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FileStatus;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.TaskAttemptID;

/**
 * The proof that every tagged record reached exactly one committed reducer. A reducer that Hadoop lets commit leaves
 * an empty folder among the job's staging files, named REDUCER_RECEIVED_TAGGED_MASTER after its Account in holdings.ts, with
 * each digest as RECORDS-HASH. Whoever commits the job adds them up, which takes one listing and no Kafka.
 */
public final class Accounts {

  /** How many reduce tasks share the maps' output. Absent in a job on Hadoop's own shuffle. */
  static final String REDUCERS = "bridge.reducers";

  /** Each new master of a job numbers its attempts from the next multiple of this. */
  private static final int ATTEMPTS_PER_MASTER = 1000;

  private Accounts() {}

  /** This tells a reducer that failed, which a site may tolerate, from one that Hadoop never ran. */
  static void enterStart(JobConf job, TaskAttemptID attempt) throws IOException {
    if (!attempt.isMap()) enter(job, String.valueOf(attempt.getTaskID().getId()));
  }

  /** Must come before the reducer's files are committed, so that even half a commit is on record. */
  static void enterInput(JobConf job, TaskAttemptID attempt, String received, String tagged) throws IOException {
    enter(
      job,
      attempt.getTaskID().getId() + "_" + received + "_" + tagged + "_" + attempt.getId() / ATTEMPTS_PER_MASTER
    );
  }

  private static void enter(JobConf job, String entry) throws IOException {
    Path path = new Path(folder(job), entry);
    if (!path.getFileSystem(job).mkdirs(path)) throw new IOException("Could not create " + path);
  }

  /** Throws unless the job may commit. {@code site} gives the file system. */
  public static void verify(JobConf job, Configuration site) throws IOException {
    int reducers = job.getInt(REDUCERS, 0);
    if (reducers == 0) return;
    List<String> entries = new ArrayList<>();
    for (FileStatus entry : Folders.list(folder(job).getFileSystem(site), folder(job)))
      entries.add(entry.getPath().getName());
    String fault = fault(entries, reducers);
    if (fault != null) throw new IOException(fault);
  }

  /** Null if all is well. A bare number among the entries is a reducer that has started. */
  public static String fault(List<String> entries, int reducers) {
    Set<String> started = new HashSet<>();
    Set<String> tagged = new HashSet<>();
    Map<String, String> received = new HashMap<>();
    Map<String, Integer> lastMasters = new HashMap<>();
    for (String entry : entries) lastMasters.merge(entry.split("_")[0], masterOf(entry), Math::max);
    for (String entry : entries) {
      String[] parts = entry.split("_");
      // One that the maps did not write for has read nothing.
      if (Integer.parseInt(parts[0]) >= reducers) continue;
      started.add(parts[0]);
      // A new master that runs a reducer again replaces what that had committed.
      if (parts.length == 1 || masterOf(entry) < lastMasters.get(parts[0])) continue;
      String earlier = received.put(parts[0], parts[1]);
      if (earlier != null && !earlier.equals(parts[1])) return unaccounted(
        "",
        "reducer " + parts[0] + " committed two different inputs"
      );
      tagged.add(parts[2]);
    }
    if (started.size() < reducers) return unaccounted(
      " reducers=" + started.size(),
      "its maps wrote for " + reducers + " reducers and Hadoop ran " + started.size()
    );
    // Hadoop may have given one up for a failure of the bridge's.
    int missing = reducers - received.size();
    if (missing > 0) return unaccounted("", missing + " reducers have not read their share");
    String total = "0-0";
    for (String digest : received.values()) total = sum(total, digest);
    if (tagged.contains(total)) return null;
    return unaccounted(
      "",
      tagged.size() > 1
        ? "a map whose output was lost wrote other records when it ran again, after a reducer had used the first"
        : "the " + total.split("-")[0] + " records that its reducers read are not those that its maps wrote"
    );
  }

  static String sum(String digest, String other) {
    String[] a = digest.split("-");
    String[] b = other.split("-");
    long hash = (Long.parseLong(a[1]) + Long.parseLong(b[1])) & 0xffffffffL;
    return Long.parseLong(a[0]) + Long.parseLong(b[0]) + "-" + hash;
  }

  private static int masterOf(String entry) {
    String[] parts = entry.split("_");
    return parts.length > 3 ? Integer.parseInt(parts[3]) : 0;
  }

  private static String unaccounted(String fields, String why) {
    return (
      "mrbridge [UNACCOUNTED" +
      fields +
      "] The job was not committed, since " +
      why +
      ". Run it again, with as many reducers as Hadoop ran."
    );
  }

  private static Path folder(JobConf job) {
    return new Path(job.get("mapreduce.job.dir"), "mrbridge-accounts");
  }
}
