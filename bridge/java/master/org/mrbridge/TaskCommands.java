package org.mrbridge;

import java.util.ArrayList;
import java.util.List;
import java.util.regex.Pattern;
import org.apache.hadoop.mapreduce.v2.app.launcher.ContainerRemoteLaunchEvent;
import org.apache.hadoop.yarn.event.Event;
import org.apache.hadoop.yarn.event.EventHandler;

/** Changes the command with which the ApplicationMaster starts a task's JVM. */
final class TaskCommands {

  private static final String JAVA = "/bin/java ";
  private static final Pattern COMPILER_OPTION = Pattern.compile(" -XX:[+-]?\\w*(Tier|Compil)");

  private TaskCommands() {}

  /** For a JVM whose job and site say nothing of its compiler. Unlike a property, they hide none of a worker's options. */
  static EventHandler<Event<?>> withCompilerFlags(String flags, EventHandler<Event<?>> launcher) {
    return event -> {
      if (event instanceof ContainerRemoteLaunchEvent) addFlags((ContainerRemoteLaunchEvent) event, flags);
      launcher.handle(event);
    };
  }

  static EventHandler<Event<?>> withAdapterOnClassPath(EventHandler<Event<?>> launcher) {
    return event -> {
      if (event instanceof ContainerRemoteLaunchEvent) {
        Family.addAdapterToClassPath(((ContainerRemoteLaunchEvent) event).getContainerLaunchContext());
      }
      launcher.handle(event);
    };
  }

  private static void addFlags(ContainerRemoteLaunchEvent event, String flags) {
    String command = String.join(" ", event.getContainerLaunchContext().getCommands());
    if (!COMPILER_OPTION.matcher(command).find()) replace(event, JAVA, JAVA + flags + " ");
  }

  /** Only where it first stands. */
  static void replace(ContainerRemoteLaunchEvent event, String part, String with) {
    List<String> commands = new ArrayList<>();
    for (String command : event.getContainerLaunchContext().getCommands()) {
      int at = command.indexOf(part);
      commands.add(at < 0 ? command : command.substring(0, at) + with + command.substring(at + part.length()));
    }
    event.getContainerLaunchContext().setCommands(commands);
  }
}
