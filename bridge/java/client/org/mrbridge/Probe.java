package org.mrbridge;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.stream.Stream;

/**
 * Finds out whether this Hadoop has all that our classes use. The build lists each member that they link to, as
 * "Field", "Method" or "InterfaceMethod", its class, its name and its descriptor.
 */
public final class Probe {

  private static final ClassLoader LOADER = Probe.class.getClassLoader();
  /** What the adapter reaches by reflection in either family. */
  private static final String[] HIDDEN_FIELDS = {
    "org/apache/hadoop/mapred/Task$TaskReporter this$0",
    "org/apache/hadoop/mapred/Task$TaskReporter umbilical",
    "org/apache/hadoop/mapred/MapTask splitMetaInfo",
    "org/apache/hadoop/mapred/MapTask$OldOutputCollector collector",
    "org/apache/hadoop/mapred/MapTask$NewOutputCollector collector",
    "org/apache/hadoop/mapred/MapTask$MapOutputBuffer comparator",
    "org/apache/hadoop/mapred/Task committer",
    "org/apache/hadoop/mapred/Task taskContext",
    "org/apache/hadoop/util/Progress currentPhase",
    "org/apache/hadoop/conf/Configuration finalParameters",
  };

  private Probe() {}

  /** The first thing that a bridge job would miss, or null. */
  public static String missingApiForJobs() {
    Stream<String> hidden = Stream.concat(Stream.of(HIDDEN_FIELDS), Family.hiddenFields());
    return firstMissing("job.needs", hidden.map(field -> "Field " + field));
  }

  static String missingApiForPlugin() {
    return firstMissing("plugin.needs", Stream.empty());
  }

  private static String firstMissing(String list, Stream<String> more) {
    try (InputStream listed = Probe.class.getResourceAsStream(list)) {
      Stream<String> needs = new BufferedReader(new InputStreamReader(listed, StandardCharsets.UTF_8)).lines();
      return Stream.concat(needs, more)
        .map(need -> need.split(" "))
        .filter(need -> !isMet(need))
        .map(need -> need[1].replace('/', '.') + "." + need[2])
        .findFirst()
        .orElse(null);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private static boolean isMet(String[] need) {
    try {
      Class<?> owner = Class.forName(need[1].replace('/', '.'), false, LOADER);
      if (need[0].equals("Field")) return hasField(owner, need[2], need.length > 3 ? typeOf("()" + need[3]) : null);
      if (owner.isInterface() != need[0].equals("InterfaceMethod")) return false;
      if (!need[2].equals("<init>")) return hasMethod(owner, need[2], typeOf(need[3]));
      return owner.getDeclaredConstructor(typeOf(need[3]).parameterArray()) != null;
    } catch (NoClassDefFoundError unrelated) {
      // Reflection loads the types of all of a class's members, and one that we do not use may need an absent jar.
      return true;
    } catch (ReflectiveOperationException | LinkageError | TypeNotPresentException e) {
      return false;
    }
  }

  private static MethodType typeOf(String descriptor) {
    return MethodType.fromMethodDescriptorString(descriptor, LOADER);
  }

  /** {@code getter} returns the field's type; null takes any. */
  private static boolean hasField(Class<?> owner, String name, MethodType getter) {
    return (
      Stream.of(owner.getDeclaredFields()).anyMatch(
        field -> field.getName().equals(name) && (getter == null || field.getType() == getter.returnType())
      ) || parents(owner).anyMatch(parent -> hasField(parent, name, getter))
    );
  }

  private static boolean hasMethod(Class<?> owner, String name, MethodType type) {
    for (Method method : owner.getDeclaredMethods()) {
      if (!method.getName().equals(name)) continue;
      if (MethodType.methodType(method.getReturnType(), method.getParameterTypes()).equals(type)) return true;
    }
    return parents(owner).anyMatch(parent -> hasMethod(parent, name, type));
  }

  private static Stream<Class<?>> parents(Class<?> owner) {
    Class<?> parent = owner.isInterface() ? Object.class : owner.getSuperclass();
    Stream<Class<?>> interfaces = Stream.of(owner.getInterfaces());
    return parent == null ? interfaces : Stream.concat(Stream.of(parent), interfaces);
  }
}
