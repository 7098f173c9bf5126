package org.mrbridge;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.streaming.BridgeProgram;

/** The pipe to a program's stdin, opened once more to see how much of it is unread. Nothing is taken from it. */
final class ProgramInput {

  /** A quick program is back for more within this, and the shortest rest takes longer. */
  private static final long SPIN_NS = 50_000;
  private static final long LONGEST_REST_NS = 10_000_000;

  private final BridgeProgram program;
  private final FileInputStream pipe;
  private boolean hasEnded;
  private boolean wasAllRead;

  private ProgramInput(BridgeProgram program, FileInputStream pipe) {
    this.program = program;
    this.pipe = pipe;
  }

  /** Null where the pipe cannot be seen, or the program has gone. */
  static ProgramInput of(BridgeProgram program) {
    String path = program.stdinPath();
    if (path == null) return null;
    try {
      ProgramInput input = new ProgramInput(program, new FileInputStream(path));
      program.afterExit(input::release);
      return input;
    } catch (IOException gone) {
      return null;
    }
  }

  /** Waits until the program has read all that it was given. False if it ends first. */
  boolean awaitRead() throws IOException {
    if (!program.flush()) return false;
    for (long start = System.nanoTime(); ; ) {
      synchronized (this) {
        if (hasEnded) return wasAllRead;
        if (pipe.available() == 0) return true;
      }
      if (Thread.currentThread().isInterrupted()) throw new InterruptedIOException("The task was stopped.");
      long waitedNs = System.nanoTime() - start;
      if (waitedNs > SPIN_NS) LockSupport.parkNanos(Math.min(waitedNs / 2, LONGEST_REST_NS));
    }
  }

  /** While this end is open, a write to a program that has gone would wait for ever instead of failing. */
  private synchronized void release() {
    hasEnded = true;
    try (FileInputStream held = pipe) {
      wasAllRead = held.available() == 0;
    } catch (IOException unknown) {
      wasAllRead = false;
    }
  }
}
