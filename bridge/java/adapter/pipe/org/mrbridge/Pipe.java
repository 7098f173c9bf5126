package org.mrbridge;

import java.io.DataInputStream;
import java.io.DataOutputStream;
import java.io.IOException;
import java.io.StreamCorruptedException;
import java.nio.charset.StandardCharsets;
import java.util.concurrent.Semaphore;
import java.util.function.Consumer;

/** The messages between a task and its agent. pipe.ts describes them. */
abstract class Pipe {

  static final int MAX_CHUNK = 256 * 1024;
  /** Any text, read as a length, is more. */
  private static final int MAX_MESSAGE = 64 * 1024 * 1024;
  /** How many DATA messages may be on their way to the agent. */
  private static final int WINDOW = 32;

  private final DataInputStream in;
  private final DataOutputStream out;
  private final Consumer<AgentProtocol.Progress> onProgress;
  private final Semaphore credits = new Semaphore(WINDOW);
  volatile boolean closed;

  /** The payload of the message that {@link #next} returned last. */
  byte[] payload = new byte[MAX_CHUNK];
  int length;

  Pipe(DataInputStream in, DataOutputStream out, Consumer<AgentProtocol.Progress> onProgress) {
    this.in = in;
    this.out = out;
    this.onProgress = onProgress;
  }

  /** Why the agent's end has closed. */
  abstract IOException death();

  void send(int kind, Object message) throws IOException {
    byte[] bytes = Form.write(message).getBytes(StandardCharsets.UTF_8);
    send(kind, bytes, bytes.length);
  }

  void send(int kind, byte[] bytes, int count) throws IOException {
    if (kind == AgentProtocol.DATA && !closed) credits.acquireUninterruptibly();
    synchronized (out) {
      try {
        out.writeByte(kind);
        out.writeInt(count);
        out.write(bytes, 0, count);
        out.flush();
      } catch (IOException e) {
        // The agent has gone. Whoever reads from it finds out why.
        if (kind == AgentProtocol.DATA || kind == AgentProtocol.COMBINED) throw e;
      }
    }
  }

  /** Reads on to the next message that is not a credit or a progress report, and returns its kind. */
  int next() throws IOException {
    for (;;) {
      int kind;
      try {
        kind = in.readUnsignedByte();
        length = in.readInt();
        if (length < 0 || length > MAX_MESSAGE) throw new StreamCorruptedException();
        if (length > payload.length) payload = new byte[length];
        in.readFully(payload, 0, length);
      } catch (StreamCorruptedException e) {
        throw Agent.failure(
          "[BAD_CONFIG] The worker's Node prints text of its own. Name Node itself in mrbridge.node."
        );
      } catch (IOException e) {
        throw death();
      }
      if (kind == AgentProtocol.FAILED) throw Agent.failure(last(AgentProtocol.Failed.class).message);
      if (kind == AgentProtocol.CREDIT) credits.release();
      else if (kind == AgentProtocol.PROGRESS) onProgress.accept(last(AgentProtocol.Progress.class));
      else return kind;
    }
  }

  <T> T last(Class<T> type) {
    return Form.read(new String(payload, 0, length, StandardCharsets.UTF_8), type);
  }

  void await(int kind) throws IOException {
    if (next() != kind) throw Agent.failure("[BUG] The agent sent a message out of turn.");
  }

  /** Wakes whoever waits to send. */
  void stopWaiting() {
    closed = true;
    credits.release(WINDOW);
  }
}
