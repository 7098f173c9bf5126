package org.mrbridge;

import java.io.IOException;
import java.io.OutputStream;

/** Bytes for the agent, gathered into messages of one kind. */
final class ChunkOutput extends OutputStream {

  private final Pipe agent;
  private final int kind;
  private final byte[] chunk = new byte[Pipe.MAX_CHUNK];
  private int used;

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
    if (used > 0) agent.send(kind, chunk, used);
    used = 0;
  }
}
