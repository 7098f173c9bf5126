package org.mrbridge;

import java.io.IOException;
import java.io.InputStream;

/** The agent's DATA messages up to the next END, as one stream. */
final class ChunkInput extends InputStream {

  private final Agent agent;
  private int at;
  private int end;
  private boolean ended;

  ChunkInput(Agent agent) {
    this.agent = agent;
  }

  boolean hasMore() throws IOException {
    while (at == end && !ended) {
      ended = agent.next() == AgentProtocol.END;
      at = 0;
      end = ended ? 0 : agent.length;
    }
    return at < end;
  }

  @Override
  public int read() throws IOException {
    return hasMore() ? agent.payload[at++] & 0xff : -1;
  }

  @Override
  public int read(byte[] into, int from, int most) throws IOException {
    if (!hasMore()) return -1;
    int count = Math.min(most, end - at);
    System.arraycopy(agent.payload, at, into, from, count);
    at += count;
    return count;
  }
}
