package org.apache.hadoop.streaming;

import java.io.File;
import java.util.HashMap;
import java.util.Map;
import java.util.Properties;
import java.util.function.BiConsumer;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.apache.hadoop.mapred.JobConf;

/**
 * Starts one program again and again, as Streaming does, without the work whose result cannot have changed. Most of a
 * start is turning a thousand properties into variables, and running chmod on the program.
 */
public final class RepeatedStart {

  private static final String TRUNCATION = "stream.jobconf.truncate.limit";
  /** What Streaming takes as one word as it stands. */
  private static final Pattern PLAIN_WORD = Pattern.compile("[\\w./+-]+(?= |$)");

  /** As they were at the first start. Null until then. */
  private Map<String, String> properties;
  private final Properties variables = new Properties();

  /** Null for a class that is not one of Streaming's two. */
  PipeMapRed newStage(Class<?> type) {
    if (type == PipeMapper.class) return new Mapper();
    return type == PipeReducer.class ? new Reducer() : null;
  }

  /** Streaming runs no chmod on an absolute path, which is what it makes of any other. */
  private String withPath(String command) {
    Matcher program = PLAIN_WORD.matcher(command == null ? "" : command);
    if (properties == null || !program.lookingAt() || new File(program.group()).isAbsolute()) return command;
    PathFinder finder = new PathFinder("PATH");
    finder.prependPathComponent(new File(".").getAbsolutePath());
    File found = finder.getAbsolutePath(program.group());
    boolean isPlain = found != null && PLAIN_WORD.matcher(found.getAbsolutePath()).matches();
    return isPlain ? found.getAbsolutePath() + command.substring(program.end()) : command;
  }

  private void addVariables(JobConf job, Properties environment, BiConsumer<JobConf, Properties> streamings) {
    if (properties == null) {
      streamings.accept(job, variables);
      properties = new HashMap<>();
      for (Map.Entry<String, String> each : job) properties.put(each.getKey(), valueOf(job, each));
      environment.putAll(variables);
      return;
    }
    JobConf changed = new JobConf(false);
    for (Map.Entry<String, String> each : job) {
      String name = each.getKey();
      String value = valueOf(job, each);
      if (!value.equals(properties.get(name)) || name.equals(TRUNCATION)) changed.set(name, value);
    }
    environment.putAll(variables);
    streamings.accept(changed, environment);
  }

  private static String valueOf(JobConf job, Map.Entry<String, String> property) {
    return property.getValue().contains("${") ? job.get(property.getKey()) : property.getValue();
  }

  private final class Mapper extends PipeMapper {

    @Override
    String getPipeCommand(JobConf job) {
      return withPath(super.getPipeCommand(job));
    }

    @Override
    void addJobConfToEnvironment(JobConf job, Properties environment) {
      addVariables(job, environment, (conf, into) -> super.addJobConfToEnvironment(conf, into));
    }
  }

  private final class Reducer extends PipeReducer {

    @Override
    String getPipeCommand(JobConf job) {
      return withPath(super.getPipeCommand(job));
    }

    @Override
    void addJobConfToEnvironment(JobConf job, Properties environment) {
      addVariables(job, environment, (conf, into) -> super.addJobConfToEnvironment(conf, into));
    }
  }
}
