package org.apache.hadoop.streaming;

import java.io.ByteArrayInputStream;
import java.io.Closeable;
import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.InputStream;
import java.io.InterruptedIOException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.OutputCollector;
import org.apache.hadoop.mapred.Reporter;
import org.apache.hadoop.util.ReflectionUtils;
import org.mrbridge.Children;
import org.mrbridge.Threads;

/**
 * The user's mapper, combiner or reducer. Streaming's own classes start a program, so its arguments, environment,
 * stderr and exit status mean exactly what they do on stock Hadoop. This only takes over its pipes, to move blocks
 * instead of records, which needs to be in Streaming's package.
 */
public final class BridgeProgram implements Closeable {

  /** Half of Streaming's stdin buffer, so that input which fits that buffer is never refused by an early exit. */
  public static final int BLOCK = 64 * 1024;
  private static final long LAST_WORDS_MS = 1000;

  /** Takes a program's input or output in blocks. */
  public interface Sink {
    void write(byte[] bytes, int from, int count) throws IOException;
  }

  private final Closeable stage;
  /** Null for a Java class such as the identity. */
  private final PipeMapRed pipe;
  private final DataOutputStream stdin;
  private final Reporter progress;
  private final Object output = new Object();
  private boolean isClosed;
  private Thread pump;
  private volatile Throwable pumpFailure;

  /**
   * Makes a stage, which starts its program. Before Hadoop 2 it also starts the thread that reads stderr, which dies of a
   * counter that comes before its reporter. That thread first looks up a property, so the job's lock holds it back.
   */
  public static <T> T newStage(Class<T> type, RepeatedStart starts, JobConf job, Reporter counters) {
    synchronized (job) {
      T stage = type.cast(starts.newStage(type));
      if (stage == null) stage = ReflectionUtils.newInstance(type, job);
      else ReflectionUtils.setConf(stage, job);
      PipeMapRed.MRErrorThread stderr = stage instanceof PipeMapRed ? ((PipeMapRed) stage).errThread_ : null;
      if (stderr != null) stderr.setReporter(counters);
      return stage;
    }
  }

  /** @param lines receives stdout as it is; if null, Streaming parses stdout into {@code records} */
  public BridgeProgram(
    Closeable stage,
    Sink lines,
    OutputCollector<Object, Object> records,
    Reporter counters,
    Reporter progress
  ) throws IOException {
    this.stage = stage;
    this.progress = progress;
    pipe = stage instanceof PipeMapRed && ((PipeMapRed) stage).doPipe_ ? (PipeMapRed) stage : null;
    stdin = pipe == null ? null : pipe.clientOut_;
    if (pipe == null) return;
    Children.add(pipe.sim);
    InputStream stdout = pipe.clientIn_;
    if (lines != null) pipe.clientIn_ = new DataInputStream(new ByteArrayInputStream(new byte[0]));
    OutputCollector<Object, Object> whileOpen = (key, value) -> {
      synchronized (output) {
        if (!isClosed) records.collect(key, value);
      }
    };
    pipe.startOutputThreads(whileOpen, counters);
    if (lines == null) return;
    pump = Threads.daemon("mrbridge-stdout", () -> pump(stdout, lines));
    pump.start();
  }

  private void pump(InputStream stdout, Sink lines) {
    byte[] block = new byte[2 * BLOCK];
    try {
      for (int count; (count = stdout.read(block)) >= 0; ) {
        synchronized (output) {
          if (isClosed) return;
          lines.write(block, 0, count);
        }
        progress.progress();
      }
    } catch (Throwable e) {
      pumpFailure = e;
      close();
    }
  }

  public void write(byte[] bytes, int from, int count) throws IOException {
    try {
      if (pipe.outerrThreadsThrowable != null) throw new IOException(pipe.outerrThreadsThrowable);
      stdin.write(bytes, from, count);
      progress.progress();
    } catch (IOException e) {
      // A bad exit status is the better explanation; but even a clean exit fails the task when input is left over.
      finish();
      throw new IOException("Broken pipe: the program exited before it had read all of its input.", e);
    }
  }

  /** Returns whether the program was there to take it. If not, the next write or its end says what that means. */
  public boolean flush() {
    try {
      stdin.flush();
      return true;
    } catch (IOException gone) {
      return false;
    }
  }

  /** The count stops at 2 GiB, and is 0 for a Java class. */
  public int bytesGiven() {
    return stdin == null ? 0 : stdin.size();
  }

  /** Runs it on a thread of its own. Not for a Java class. */
  public void afterExit(Runnable step) {
    Threads.daemon("mrbridge-exit", () -> {
      try {
        pipe.sim.waitFor();
      } catch (InterruptedException stopped) {
        // The task is ending, and its program with it.
      }
      step.run();
    }).start();
  }

  /** As {@link Children#stdinPath}. Null for a Java class too. */
  public String stdinPath() {
    return pipe == null ? null : Children.stdinPath(pipe.sim);
  }

  /** Ends the input, waits for the program and all of its output, and throws if it failed. */
  public void finish() throws IOException {
    if (pipe != null) {
      try {
        stdin.close();
      } catch (IOException earlyExit) {
        // Streaming ignores a broken pipe at the last flush.
      }
      pipe.clientOut_ = null;
      awaitExit();
    }
    if (pumpFailure != null) throw new IOException(pumpFailure.getMessage(), pumpFailure);
    stage.close();
  }

  private void awaitExit() throws IOException {
    try {
      boolean failed = pipe.sim.waitFor() != 0 && pipe.nonZeroExitIsFailure_;
      // Streaming would give up at once, and lose the end of stderr that says why.
      if (failed) pipe.errThread_.join(LAST_WORDS_MS);
      if (pump != null) pump.join(failed ? LAST_WORDS_MS : 0);
    } catch (InterruptedException e) {
      throw new InterruptedIOException("The task was stopped.");
    }
  }

  /** Stops a program that is still running. Whatever its children go on to write is dropped. */
  @Override
  public void close() {
    if (pipe != null) Children.end(pipe.sim);
    synchronized (output) {
      isClosed = true;
    }
  }
}
