package org.mrbridge;

import java.io.IOException;
import java.io.InputStream;
import java.nio.ByteBuffer;

/** The agent's DATA messages up to the next END, as one stream. */
final class ChunkInput extends InputStream {

  private final Pipe agent;
  /** Negative unless this is one of several runs, whose chunks must each be asked for. */
  final int run;
  private byte[] chunk = new byte[0];
  private int at;
  private int end;
  private boolean ended;

  ChunkInput(Pipe agent) {
    this(agent, -1);
  }

  ChunkInput(Pipe agent, int run) {
    this.agent = agent;
    this.run = run;
  }

  boolean hasMore() throws IOException {
    while (at == end && !ended) {
      if (run >= 0) agent.send(
        AgentProtocol.MORE,
        ByteBuffer.allocate(Integer.BYTES).putInt(run).array(),
        Integer.BYTES
      );
      ended = agent.next() == AgentProtocol.END;
      at = 0;
      end = ended ? 0 : agent.length;
      if (run < 0) chunk = agent.payload;
      else {
        if (chunk.length < end) chunk = new byte[end];
        System.arraycopy(agent.payload, 0, chunk, 0, end);
      }
    }
    return at < end;
  }

  @Override
  public int read() throws IOException {
    return hasMore() ? chunk[at++] & 0xff : -1;
  }

  @Override
  public int read(byte[] into, int from, int most) throws IOException {
    if (!hasMore()) return -1;
    int count = Math.min(most, end - at);
    System.arraycopy(chunk, at, into, from, count);
    at += count;
    return count;
  }
}
