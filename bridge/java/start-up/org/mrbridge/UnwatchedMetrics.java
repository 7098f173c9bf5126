package org.mrbridge;

import java.io.IOException;
import java.io.InputStream;
import java.util.Properties;
import org.apache.hadoop.metrics2.impl.MetricsSystemImpl;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;

/** A metrics system that never starts, which spares a task the start of JMX. Without it a tiny job takes 5% longer. */
final class UnwatchedMetrics extends MetricsSystemImpl {

  /** Leaves Hadoop's own in place if a sink or a JMX agent could read it. */
  static void install() throws IOException {
    if (hasSettings("maptask") || hasSettings("reducetask") || hasJmxAgent()) return;
    Internals.set(Internals.Classic.METRICS_SYSTEM, DefaultMetricsSystem.INSTANCE, new UnwatchedMetrics());
  }

  /** Those that start with "*." do not count: they are only defaults for the sinks that a prefix names. */
  private static boolean hasSettings(String prefix) throws IOException {
    Properties settings = new Properties();
    for (String name : new String[] { "hadoop-metrics2.properties", "hadoop-metrics2-" + prefix + ".properties" }) {
      try (InputStream file = ClassLoader.getSystemResourceAsStream(name)) {
        if (file != null) settings.load(file);
      }
    }
    return hasKey(settings, prefix + ".") || hasKey(settings, "include");
  }

  private static boolean hasJmxAgent() {
    return hasKey(System.getProperties(), "com.sun.management.");
  }

  private static boolean hasKey(Properties properties, String start) {
    for (String key : properties.stringPropertyNames()) if (key.startsWith(start)) return true;
    return false;
  }

  @Override
  public void init(String prefix) {}

  @Override
  public void shutdown() {}
}
