package org.mrbridge;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStream;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.lang.invoke.MethodType;
import java.lang.reflect.Method;
import java.nio.charset.StandardCharsets;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Finds out whether this Hadoop has all that our classes use. The build lists each member that they link to, as
 * "Field", "Method" or "InterfaceMethod", its class, its name and its descriptor. {@link Internals} lists the private ones.
 */
public final class Probe {

  private static final String STREAM_JOB = "org/apache/hadoop/streaming/StreamJob.class";
  /** A program that has no Streaming runs no job that needs it. */
  private static final Pattern STREAMING = Pattern.compile("org/apache/hadoop/(streaming|typedbytes)/");

  private Probe() {}

  /** The first thing that a bridge job would miss, or null. */
  public static String missingApiForJobs() {
    return firstMissing("job.needs", Internals.class, Family.INTERNALS);
  }

  static String missingApiForPlugin() {
    return firstMissing("plugin.needs", Internals.Plugin.class);
  }

  private static String firstMissing(String list, Class<?>... internals) {
    try (InputStream listed = Probe.class.getResourceAsStream(list)) {
      Stream<String> needs = new BufferedReader(new InputStreamReader(listed, StandardCharsets.UTF_8)).lines();
      boolean hasStreaming = loader().getResource(STREAM_JOB) != null;
      return needs
        .filter(need -> hasStreaming || !STREAMING.matcher(need).find())
        .map(need -> need.split(" "))
        .filter(need -> !isMet(need))
        .map(need -> need[1].replace('/', '.') + "." + need[2])
        .findFirst()
        .orElseGet(() -> Internals.firstMissing(internals));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** "hadoop jar" keeps Streaming in a loader of its own. */
  private static ClassLoader loader() {
    return Thread.currentThread().getContextClassLoader();
  }

  private static boolean isMet(String[] need) {
    try {
      Class<?> owner = Class.forName(need[1].replace('/', '.'), false, loader());
      if (need[0].equals("Field")) return hasField(owner, need[2], typeOf("()" + need[3]).returnType());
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
    return MethodType.fromMethodDescriptorString(descriptor, loader());
  }

  private static boolean hasField(Class<?> owner, String name, Class<?> type) {
    return (
      Stream.of(owner.getDeclaredFields()).anyMatch(field -> field.getName().equals(name) && field.getType() == type) ||
      parents(owner).anyMatch(parent -> hasField(parent, name, type))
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
