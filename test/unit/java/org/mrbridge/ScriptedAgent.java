package org.mrbridge;

import java.io.ByteArrayOutputStream;
import java.io.EOFException;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.charset.StandardCharsets;
import java.util.ArrayList;
import java.util.List;

/** The agent's end of the pipe, in memory. It keeps what it is sent, and serves runs a few bytes at a time. */
final class ScriptedAgent extends Pipe {

  private static final int BYTES_PER_CHUNK = 7;

  /** The bytes that came before each SPILL. */
  final List<byte[]> spills = new ArrayList<>();
  final ByteArrayOutputStream received = new ByteArrayOutputStream();
  long mergedRecords = -1;
  private final List<ByteBuffer> runs;
  private ByteBuffer asked;

  ScriptedAgent(List<ByteBuffer> runs) {
    super(null, null, null);
    this.runs = runs;
    AgentProtocol.Merge merge = new AgentProtocol.Merge();
    merge.runs = runs.size();
    byte[] form = Form.write(merge).getBytes(StandardCharsets.UTF_8);
    length = form.length;
    System.arraycopy(form, 0, payload, 0, length);
  }

  @Override
  void send(int kind, byte[] bytes, int count) {
    if (kind == AgentProtocol.MORE) asked = runs.get(ByteBuffer.wrap(bytes).getInt());
    else if (kind == AgentProtocol.COMBINED_END) {
      mergedRecords = Form.read(new String(bytes, StandardCharsets.UTF_8), AgentProtocol.Merged.class).records;
    } else if (kind == AgentProtocol.SPILL) {
      spills.add(received.toByteArray());
      received.reset();
    } else received.write(bytes, 0, count);
  }

  @Override
  int next() {
    length = Math.min(BYTES_PER_CHUNK, asked.remaining());
    asked.get(payload, 0, length);
    return length == 0 ? AgentProtocol.END : AgentProtocol.DATA;
  }

  @Override
  IOException death() {
    return new EOFException();
  }
}
