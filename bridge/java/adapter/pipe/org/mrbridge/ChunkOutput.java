package org.mrbridge;

import java.io.IOException;
import java.io.OutputStream;
import java.util.ArrayList;
import java.util.Arrays;
import java.util.List;

/** Bytes for the agent, gathered into messages of one kind. */
final class ChunkOutput extends OutputStream {

  /** 32 MB. More goes out all the same, and cannot be taken back. */
  private static final int MAX_HELD_CHUNKS = 128;

  private final Pipe agent;
  private final int kind;
  private final byte[] chunk = new byte[Pipe.MAX_CHUNK];
  private int used;
  /** Null unless what is written is being held back. */
  private List<byte[]> held;

  ChunkOutput(Pipe agent, int kind) {
    this.agent = agent;
    this.kind = kind;
  }

  @Override
  public void write(int b) throws IOException {
    chunk[used++] = (byte) b;
    if (used == chunk.length) flush();
  }

  @Override
  public void write(byte[] bytes, int from, int count) throws IOException {
    for (int done = 0; done < count; ) {
      int step = Math.min(count - done, chunk.length - used);
      System.arraycopy(bytes, from + done, chunk, used, step);
      done += step;
      used += step;
      if (used == chunk.length) flush();
    }
  }

  @Override
  public void flush() throws IOException {
    if (held != null && held.size() == MAX_HELD_CHUNKS) release();
    if (used > 0 && held != null) held.add(Arrays.copyOf(chunk, used));
    else if (used > 0) agent.send(kind, chunk, used);
    used = 0;
  }

  /** Holds back what is written from now on, until it is released or dropped. */
  void hold() throws IOException {
    flush();
    held = new ArrayList<>();
  }

  void release() throws IOException {
    List<byte[]> chunks = held;
    held = null;
    if (chunks != null) for (byte[] each : chunks) agent.send(kind, each, each.length);
  }

  /** False if some of it has gone out. */
  boolean drop() {
    boolean wasHeld = held != null;
    held = null;
    used = 0;
    return wasHeld;
  }
}
