package org.mrbridge;

import java.io.File;
import java.io.IOException;
import java.io.OutputStream;
import java.security.PrivilegedExceptionAction;
import java.util.Set;
import java.util.concurrent.Callable;
import java.util.concurrent.ConcurrentHashMap;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.Future;
import java.util.concurrent.FutureTask;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * The jobs of a JVM that has the hook. One Node serves them all. It starts when the first is given its id, and ends
 * with the JVM. driver-jobs.ts is the other side.
 */
public final class HookedJobs implements Submission.Handler {

  /** How long a job waits for Node to start, and the JVM's end for Node to finish with its jobs. */
  private static final long NODE_S = 30;

  private final File program;
  private final Set<HookedJob> followed = ConcurrentHashMap.newKeySet();
  private Future<String> missingApi;
  /** Node's port and token. Null while there is no Node. */
  private Future<String> address;
  private volatile OutputStream toNode;

  private HookedJobs(File program) {
    this.program = program;
  }

  public static void install(File program) {
    Interceptor.install(new HookedJobs(program));
  }

  @Override
  public synchronized void expect() {
    if (missingApi == null) {
      missingApi = inBackground(() -> {
        Runtime.getRuntime().addShutdownHook(new Thread(this::finish));
        return Probe.missingApiForJobs();
      });
    }
    if (address == null) address = inBackground(this::startNode);
  }

  /** Nothing of the bridge's may keep a job from Hadoop. */
  @Override
  public void handle(Submission submission) throws IOException {
    HookedJob job = new HookedJob(submission, followed);
    try {
      job.plan(address().get(NODE_S, TimeUnit.SECONDS), missingApi.get());
    } catch (IOException | ExecutionException | TimeoutException | RuntimeException | LinkageError e) {
      job.close();
      Throwable cause = e instanceof ExecutionException ? e.getCause() : e;
      String reason = cause instanceof IOException ? cause.getMessage() : cause.toString();
      System.err.println("Shuffle: stock (" + reason + ") for " + submission.job);
      submission.send(null);
      return;
    } catch (InterruptedException e) {
      throw new IOException(e);
    }
    job.submit();
  }

  private synchronized Future<String> address() {
    expect();
    return address;
  }

  private String startNode() throws IOException {
    String node = System.getenv().getOrDefault("MRBRIDGE_CLIENT_NODE", "node");
    String mainClass = System.getProperty("sun.java.command", "").split(" ")[0];
    ProcessBuilder command = new ProcessBuilder(node, program.getPath(), mainClass);
    Process process;
    try {
      process = command.redirectError(ProcessBuilder.Redirect.INHERIT).start();
    } catch (IOException e) {
      throw new IOException("this machine cannot run \"" + node + "\"; name Node in MRBRIDGE_CLIENT_NODE", e);
    }
    toNode = process.getOutputStream();
    Console console = new Console(process.getInputStream(), toNode);
    ClientProtocol.Answer greeting = console.receive(ClientProtocol.Answer.class);
    if (greeting == null) throw new IOException("\"" + node + "\" could not run " + program);
    serve(() -> serveLogin(console));
    return greeting.text;
  }

  /** This JVM holds the login, which may be by a keytab. This thread may have begun as a proxy user. */
  private Object serveLogin(Console console) throws IOException, InterruptedException {
    PrivilegedExceptionAction<Object> serve = () -> console.serve(new Helper()::answer);
    try {
      return UserGroupInformation.getLoginUser().doAs(serve);
    } finally {
      synchronized (this) {
        address = null;
      }
    }
  }

  private void finish() {
    Future<Object> finished = inBackground(() -> {
      for (HookedJob job : followed) job.leaveIfRunning();
      for (HookedJob job : followed) job.await();
      return null;
    });
    try {
      finished.get(NODE_S, TimeUnit.SECONDS);
    } catch (ExecutionException | InterruptedException | TimeoutException e) {
      // The daemon or a sweep sees to what is left.
    }
    // Node then ends. An exiting JVM waits 300 ms for threads that are still in a system call, as those that hear it are.
    IOUtils.closeStream(toNode);
  }

  /** For work whose end, however it comes, shows in a line that closes. */
  @SuppressWarnings("FutureReturnValueIgnored")
  static void serve(Callable<Object> work) {
    inBackground(work);
  }

  private static <T> Future<T> inBackground(Callable<T> work) {
    FutureTask<T> task = new FutureTask<>(work);
    Threads.daemon("mrbridge", task).start();
    return task;
  }
}
