package org.mrbridge;

import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Stream;
import org.apache.hadoop.mapred.JobConf;

/** The properties that a job or its site has set, even if only to their default. */
final class ChosenProperties {

  /** Hadoop has over a thousand defaults, and no job or site means to set nearly all of them. */
  private static final int FEWEST_DEFAULTS = 100;

  private ChosenProperties() {}

  /** A driver that copies its configuration, as Pig does, seems to have set everything. There the values must tell. */
  static Set<String> of(JobConf job) {
    Set<String> names = bySource(job);
    if (job.size() - names.size() >= FEWEST_DEFAULTS) return names;
    JobConf site = new JobConf();
    names.removeIf(name -> isDefault(site, name) && Objects.equals(job.getRaw(name), site.getRaw(name)));
    return names;
  }

  private static Set<String> bySource(JobConf conf) {
    Set<String> names = new TreeSet<>();
    for (Map.Entry<String, String> each : conf) if (!isDefault(conf, each.getKey())) names.add(each.getKey());
    return names;
  }

  private static boolean isDefault(JobConf conf, String name) {
    String[] sources = conf.getPropertySources(name);
    return sources != null && Stream.of(sources).anyMatch(source -> source.endsWith("-default.xml"));
  }
}
