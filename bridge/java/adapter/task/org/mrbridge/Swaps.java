package org.mrbridge;

import java.io.IOException;
import java.util.Arrays;
import java.util.Collection;
import java.util.LinkedHashMap;
import java.util.Map;
import java.util.Set;
import org.apache.hadoop.io.Text;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapreduce.lib.output.TextOutputFormat;

/**
 * The properties that the bridge replaces in a job. Every property reaches the user's program as a variable, so the
 * originals travel along and are put back before any user code starts.
 *
 * <p>A site can give any property another value on its master or its workers, by marking it final. So the values that
 * the bridge counts on travel along too, and every way into the adapter checks them first.
 */
public final class Swaps {

  /** The job credential that holds what logs in to Kafka, and the shuffle's key. */
  public static final Text SECRETS = new Text("mrbridge.kafka.secrets");

  /** Their names in a task's folder. */
  static final String SHIPPED_NODE = "mrbridge-node";
  static final String ADAPTER_JAR = "mrbridge-adapter.jar";

  static final String AGENT_CONFIG = "bridge.agent.config";
  static final String NODE = "bridge.node";
  static final String KEEPS_COMBINER_COUNTERS = "bridge.keeps.combiner.counters";
  static final String REUSES = "bridge.reuses";
  static final String BUCKETS = "bridge.buckets";
  static final String GROUPS_MAPS = "bridge.groups.maps";
  static final String GROUPS_REDUCERS = "bridge.groups.reducers";
  /** The staging folder, by its name in the file system that really holds it, and not in a mount table. */
  static final String GROUPS_FOLDER = "bridge.groups.folder";
  static final String SPLITS = "bridge.splits";
  static final String PARTITIONS = "bridge.partitions";
  static final String QUICK_HEARTBEAT = "bridge.master.heartbeat";
  static final String MAPS_FIRST = "bridge.master.maps.first";
  static final String TASK_FLAGS = "bridge.master.task.flags";
  static final String TASKS_PER_JVM = "bridge.master.tasks.per.jvm";
  /** The first is set for a job whose attempts may run there, and the second for one that does. */
  static final String RUNS_IN_MASTER = "bridge.master.runs.tasks";
  static final String IN_MASTER = "bridge.in.master";
  /** For such a job whose input alone says that the others should not wait. */
  static final String NEEDS_CONTAINERS = "bridge.master.needs.containers";
  /** A {@link KeyForm}. Only a job whose own classes Hadoop runs has it. */
  public static final String KEYS = "bridge.keys";
  private static final String ORIGINALS = "bridge.originals";
  /** The hash of each swapped value, by which one that a site has undone is told. */
  private static final String SWAPPED = "bridge.swapped";
  private static final String REQUIRED = "bridge.required";

  private Swaps() {}

  /** For a swap that only saves time, or whose property is the bridge's own. */
  public static void swap(JobConf job, String name, String value) {
    if (!notes(job, ORIGINALS).containsKey(name)) note(job, ORIGINALS, name, job.getRaw(name));
    note(job, SWAPPED, name, hash(value));
    job.set(name, value);
  }

  /** For a swap without which the bridge would go wrong. */
  static void require(JobConf job, String name, String value) {
    swap(job, name, value);
    note(job, REQUIRED, name, value);
  }

  /** Puts the adapter in place of Hadoop's shuffle. {@code plannedFrom} are the properties that the plan rests on. */
  public static void installAdapter(JobConf job, Collection<String> plannedFrom) {
    String format = Family.spelling("mapreduce.outputformat.class");
    String[] apis = { "mapred.mapper.new-api", "mapred.reducer.new-api" };
    // What is only unset comes back when a job's own classes add a resource to its configuration.
    if (job.get(KEYS) != null) {
      for (String api : apis) job.setIfUnset(api, "false");
      job.setIfUnset(format, TextOutputFormat.class.getName());
    }
    // The new API has one way in for tasks and the ApplicationMaster alike. See StandInFormat.
    for (String api : apis) require(job, api, "true");
    require(job, format, StandInFormat.class.getName());
    // Where a site fixes the format, Hadoop would otherwise run the job as the identity.
    require(job, Family.spelling("mapreduce.map.class"), StandInMapper.class.getName());
    // Where it fixes the API, a grouped map would otherwise succeed with only its first split.
    if (job.get(KEYS) == null) swap(job, "mapred.map.runner.class", StandInMapper.class.getName());
    Family.install(job);
    for (String name : plannedFrom) if (!required(job).containsKey(name)) note(job, REQUIRED, name, job.get(name));
  }

  static Set<String> swappedNames(JobConf job) {
    return notes(job, ORIGINALS).keySet();
  }

  public static Map<String, String> required(JobConf job) {
    return notes(job, REQUIRED);
  }

  /** Throws if a property that {@code job} requires has another value in {@code seen}. */
  public static void verify(JobConf job, JobConf seen) throws IOException {
    for (Map.Entry<String, String> required : required(job).entrySet()) {
      String value = seen.get(required.getKey(), "");
      if (value.equals(required.getValue())) continue;
      boolean countsReducers = required.getKey().equals(Family.spelling("mapred.reduce.tasks"));
      String fields = countsReducers ? " reducers=" + Math.max(0, seen.getNumReduceTasks()) : "";
      String fault = "The site sets " + required.getKey() + " to " + value + ", and lets no job change that.";
      String remedy = "Run the job with that setting, and with -D mrbridge.shuffle=stock.";
      throw Agent.failure("[OVERRIDDEN" + fields + "] " + fault + " " + remedy);
    }
  }

  static void restore(JobConf job) {
    restore(job, job);
  }

  /** Undoes the swaps of {@code noted}. They come back if the configuration is reloaded, as some file systems have it. */
  static void restore(JobConf job, JobConf noted) {
    Map<String, String> swapped = notes(noted, SWAPPED);
    for (Map.Entry<String, String> original : notes(noted, ORIGINALS).entrySet()) {
      String name = original.getKey();
      if (!hash(job.getRaw(name)).equals(swapped.get(name))) continue;
      if (original.getValue().isEmpty()) Family.unset(job, name);
      else job.set(name, original.getValue());
    }
    for (String name : new String[] { ORIGINALS, SWAPPED, REQUIRED }) Family.unset(job, name);
  }

  /** For a restored job. Its worker has listed the bridge's cached files after its own, and many a job reads them all. */
  static void hideCachedFiles(JobConf job) {
    String name = Family.spelling("mapred.cache.localFiles");
    String[] local = job.getStrings(name);
    int own = job.getStringCollection(Family.spelling("mapred.cache.files")).size();
    if (own == 0) Family.unset(job, name);
    else if (local != null && local.length > own) job.setStrings(name, Arrays.copyOf(local, own));
  }

  /** Every property, with its variables filled in. Hadoop would warn of each outdated name that it is asked for. */
  public static Map<String, String> resolved(JobConf job) {
    Map<String, String> all = new LinkedHashMap<>();
    for (Map.Entry<String, String> each : job) {
      // A new name takes over what -D gave its old one only when it is asked for.
      boolean plain = !each.getValue().contains("${") && !each.getKey().startsWith("mapreduce.");
      all.put(each.getKey(), plain ? each.getValue() : job.get(each.getKey()));
    }
    return all;
  }

  private static String hash(String value) {
    return Integer.toHexString(String.valueOf(value).hashCode());
  }

  private static Map<String, String> notes(JobConf job, String list) {
    return Form.decode(job.get(list, ""));
  }

  /** To Hadoop an empty value is no value, so it can stand for "was not set". */
  private static void note(JobConf job, String list, String name, String value) {
    Map<String, String> notes = notes(job, list);
    notes.put(name, value == null ? "" : value);
    job.set(list, Form.encode(notes));
  }
}
