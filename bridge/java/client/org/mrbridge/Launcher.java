package org.mrbridge;

import java.io.File;
import java.lang.reflect.InvocationTargetException;
import java.net.URL;
import java.net.URLClassLoader;
import java.util.Arrays;

/**
 * Run by the site's "hadoop jar". It puts our classes and Streaming's in one loader, above the site's own class path.
 *
 * <p>Arguments: Streaming's jar, a main class, and that class's own.
 */
public final class Launcher {

  private Launcher() {}

  public static void main(String[] args) throws Throwable {
    URL own = Launcher.class.getProtectionDomain().getCodeSource().getLocation();
    URL[] jars = { own, new File(args[0]).toURI().toURL() };
    ClassLoader loader = new URLClassLoader(jars, ClassLoader.getSystemClassLoader());
    Thread.currentThread().setContextClassLoader(loader);
    Object rest = Arrays.copyOfRange(args, 2, args.length);
    try {
      loader.loadClass(args[1]).getMethod("main", String[].class).invoke(null, rest);
    } catch (InvocationTargetException e) {
      throw e.getCause();
    }
  }
}
