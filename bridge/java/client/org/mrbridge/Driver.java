package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.util.Arrays;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.util.RunJar;

/**
 * Runs a user's jar as "hadoop jar" does, and has Node see each job that it submits. Its standard streams stay its own.
 *
 * <p>Arguments: the adapter's jar, then those of "hadoop jar".
 */
public final class Driver {

  /** How long the JVM's end waits for Node to finish with jobs that have ended. */
  private static final long LAST_QUESTIONS_S = 30;

  private Driver() {}

  public static void main(String[] args) throws Throwable {
    File adapter = new File(args[0]);
    String[] link = System.getenv("BRIDGE_DRIVER_LINK").split(":");
    CompletableFuture<String> missingApi = new CompletableFuture<>();
    background(() -> missingApi.complete(Probe.missingApiForJobs()));
    Set<DriverJob> followed = ConcurrentHashMap.newKeySet();
    try {
      Family.intercept(submission -> {
        Socket socket;
        try {
          socket = new Socket(InetAddress.getLoopbackAddress(), Integer.parseInt(link[0]));
        } catch (IOException nodeHasGone) {
          return submission.sendUnchanged();
        }
        return new DriverJob(submission, socket, followed).submit(link[1], missingApi.join(), adapter);
      });
    } catch (ReflectiveOperationException | LinkageError e) {
      System.err.println("Shuffle: stock (this Hadoop's client cannot be intercepted: " + e + ")");
    }
    Runtime.getRuntime().addShutdownHook(new Thread(() -> await(followed)));
    RunJar.main(Arrays.copyOfRange(args, 1, args.length));
  }

  static Thread background(Runnable work) {
    Thread thread = new Thread(work, "mrbridge");
    thread.setDaemon(true);
    thread.start();
    return thread;
  }

  private static void await(Set<DriverJob> followed) {
    try {
      background(() -> followed.forEach(DriverJob::awaitIfEnded)).join(TimeUnit.SECONDS.toMillis(LAST_QUESTIONS_S));
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
