package org.mrbridge.hook;

import java.io.File;
import java.net.URL;
import java.net.URLClassLoader;

/**
 * Has a JVM's jobs go through the bridge. Only this package is on the JVM's class path, which tasks and other releases
 * of mrbridge may share. The rest comes from the family's client.jar, in a loader of its own.
 */
public final class Hook {

  /** Set in the JVMs that mrbridge drives itself, and by a user who wants nothing of it. */
  private static boolean isSettled = System.getenv("BRIDGE_HOOK_OFF") != null;

  private Hook() {}

  /** As an agent, the jar stays on the class path whatever becomes of HADOOP_CLASSPATH. "now" is for before 2.8. */
  public static void premain(String option) {
    if ("now".equals(option)) install();
  }

  /** It never throws, since that would end the JVM, or leave it with no way to any cluster. */
  static synchronized void install() {
    if (isSettled) return;
    isSettled = true;
    try {
      ClassLoader hadoop = Hook.class.getClassLoader();
      boolean isYarn = hadoop.getResource("org/apache/hadoop/service/AbstractService.class") != null;
      File own = new File(Hook.class.getProtectionDomain().getCodeSource().getLocation().toURI()).getCanonicalFile();
      File client = new File(own.getParentFile(), (isYarn ? "yarn" : "classic") + "/client.jar");
      ClassLoader loader = new URLClassLoader(new URL[] { client.toURI().toURL() }, hadoop);
      File program = new File(own.getParentFile().getParentFile(), "lib/hook.js");
      loader.loadClass("org.mrbridge.HookedJobs").getMethod("install", File.class).invoke(null, program);
    } catch (Exception | LinkageError e) {
      Throwable cause = e.getCause() == null ? e : e.getCause();
      System.err.println("Shuffle: stock (this Hadoop's client cannot be intercepted: " + cause + ")");
    }
  }
}
