package org.mrbridge;

import java.io.ByteArrayInputStream;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.lang.reflect.Field;
import java.util.Map;
import java.util.Set;
import java.util.stream.Collectors;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapred.JobConf;

/** Compares a job with the client's site files. Reading those again takes time, so it does only when it must. */
public final class Site {

  private Site() {}

  /** Does what a task will: loads the job over the site's files, whose final properties stand, and checks it. */
  public static void verifySwaps(JobConf job, JobConf site) throws IOException {
    if (finalNames(site).isEmpty()) return;
    Configuration required = new Configuration(false);
    for (Map.Entry<String, String> each : Swaps.required(job).entrySet()) {
      if (!each.getValue().isEmpty()) required.set(each.getKey(), each.getValue());
    }
    ByteArrayOutputStream xml = new ByteArrayOutputStream();
    required.writeXml(xml);
    JobConf seen = new JobConf();
    seen.addResource(new ByteArrayInputStream(xml.toByteArray()));
    Swaps.verify(job, seen);
  }

  /** The names of the properties that no job may change, with spaces. */
  public static String finals(JobConf site) {
    return finalNames(site).stream().map(String::valueOf).collect(Collectors.joining(" "));
  }

  private static Set<?> finalNames(JobConf job) {
    try {
      // This has it read its files.
      job.size();
      Field field = Configuration.class.getDeclaredField("finalParameters");
      field.setAccessible(true);
      return (Set<?>) field.get(job);
    } catch (ReflectiveOperationException e) {
      throw new IllegalStateException(e);
    }
  }
}
