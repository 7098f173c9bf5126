package org.mrbridge;

import java.io.FileInputStream;
import java.io.IOException;
import java.io.InterruptedIOException;
import java.util.concurrent.locks.LockSupport;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.streaming.BridgeProgram;

/**
 * Says in stdout which piece of a combined split the mapper has begun to read. The buffers before a program can hold
 * hundreds of small files. So it is given a piece's first record alone, once it has read all before that, and its pipe
 * shows whether it has come back for more. pieces.ts reads what this says.
 */
final class PieceWatch {

  /** So many characters fit an empty pipe. A larger write could wait for ever, while this holds the pipe open. */
  private static final int SMALL_RECORD = 1024;
  private static final long FIRST_REST_NS = 50_000;
  private static final long LONGEST_REST_NS = 10_000_000;

  private final JobConf job;
  private final BridgeProgram program;
  /** Null once the program has gone, or where its pipe cannot be seen. */
  private String pipe;
  private long position = -1;
  private String piece;

  PieceWatch(JobConf job, BridgeProgram program) {
    this.job = job;
    this.program = program;
    pipe = program.stdinPath();
  }

  /** For each record. Hadoop's reader moves on to the next piece's position, and names that piece in the job. */
  void give(long readersPosition, Object key, Object value, MapOutput.Step write) throws IOException {
    String next = pipe == null || readersPosition == position ? piece : Splits.currentPiece(job);
    position = readersPosition;
    if (next == null || next.equals(piece)) write.run();
    else if (handOver((String.valueOf(key) + value).length() <= SMALL_RECORD, write)) {
      System.out.println("mrbridge: reading " + next);
      piece = next;
    } else pipe = null;
  }

  /** Returns whether the program has begun to read the record. It is written in any case. */
  private boolean handOver(boolean isSmall, MapOutput.Step write) throws IOException {
    FileInputStream unread = program.flush() ? open() : null;
    boolean isWaiting;
    try (FileInputStream held = unread) {
      isWaiting = held != null && drains(held);
      if (isWaiting && isSmall) {
        write.run();
        return program.flush() && drains(held);
      }
    }
    write.run();
    return isWaiting;
  }

  private FileInputStream open() {
    try {
      return new FileInputStream(pipe);
    } catch (IOException closed) {
      return null;
    }
  }

  private boolean drains(FileInputStream unread) throws IOException {
    for (long restNs = FIRST_REST_NS; unread.available() > 0; restNs = Math.min(2 * restNs, LONGEST_REST_NS)) {
      if (!program.isRunning()) return unread.available() == 0;
      if (Thread.currentThread().isInterrupted()) throw new InterruptedIOException("The task was stopped.");
      LockSupport.parkNanos(restNs);
    }
    return true;
  }
}
