package org.mrbridge;

import java.io.IOException;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.mapred.RecordReader;
import org.apache.hadoop.streaming.BridgeProgram;

/**
 * Says in stdout how far a mapper has read in a combined split. pieces.ts reads that.
 *
 * <p>The buffers before a program can hold hundreds of small files. So a record is given alone, once the program has
 * read all before it, and the pipe shows whether it has come back for that one. This is slow. It is done for each
 * piece's first record, and for every record in the window where the mapper is expected to fail.
 */
final class InputWatch {

  /** Of the program's input. Streaming's buffer, the pipe and a program's own buffer hold about half as much. */
  private static final int WINDOW_BYTES = 512 * 1024;

  private final JobConf job;
  private final BridgeProgram program;
  private final int windowEnd;
  /** Null once the program has gone, or where its pipe cannot be seen. */
  private ProgramInput input;
  private long position = -1;
  private String piece;
  private long givenOfPiece;
  /** Whether the last of those was given alone, and is the last that the program has read. */
  private boolean isExact;

  /** {@code failedAt} is how many bytes an earlier mapper had been given when it failed, or 0. */
  InputWatch(JobConf job, BridgeProgram program, int failedAt) {
    this.job = job;
    this.program = program;
    windowEnd = Math.max(failedAt, WINDOW_BYTES);
    input = ProgramInput.of(program);
  }

  /** As the reader's own. If that fails, the file to name is the one that it is at. */
  boolean next(RecordReader<Object, Object> reader, Object key, Object value) throws IOException {
    try {
      return reader.next(key, value);
    } catch (IOException | RuntimeException e) {
      isExact = false;
      String unreadable = Splits.currentPiece(job);
      if (unreadable != null) announce(unreadable);
      throw e;
    }
  }

  /** For each record. Hadoop's reader moves on to the next piece's position, and names that piece in the job. */
  void give(long readersPosition, MapOutput.Step write) throws IOException {
    String next = input == null || readersPosition == position ? piece : Splits.currentPiece(job);
    position = readersPosition;
    boolean isFirst = next != null && !next.equals(piece);
    if (input == null) write.run();
    else if (!isFirst && !isInWindow()) {
      isExact = false;
      givenOfPiece++;
      write.run();
    } else if (giveAlone(write)) {
      if (isFirst) announce(next);
      isExact = true;
      givenOfPiece++;
    } else input = null;
  }

  /** For a mapper that has failed. */
  void report() {
    if (isExact && piece != null) System.out.println("mrbridge: read record " + givenOfPiece);
  }

  private void announce(String next) {
    piece = next;
    givenOfPiece = 0;
    System.out.println("mrbridge: reading " + piece);
  }

  private boolean isInWindow() {
    int given = program.bytesGiven();
    return given < windowEnd && given >= windowEnd - WINDOW_BYTES;
  }

  /** Returns whether the program has read the record. It is written in any case. */
  private boolean giveAlone(MapOutput.Step write) throws IOException {
    boolean isWaiting = isExact || input.awaitRead();
    write.run();
    return isWaiting && input.awaitRead();
  }
}
