package org.apache.hadoop.mapred;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.Socket;
import java.nio.charset.StandardCharsets;
import java.util.Arrays;
import java.util.concurrent.ArrayBlockingQueue;
import java.util.concurrent.BlockingQueue;
import java.util.concurrent.ThreadLocalRandom;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.atomic.AtomicBoolean;
import org.apache.hadoop.net.NetUtils;
import org.mrbridge.Form;

/**
 * The plugin's connection to the daemon, one message a line; plugin-link.ts is the other end. Only its own threads touch
 * the socket, and they never take the JobTracker's lock.
 */
final class DaemonLink {

  private static final int TAG_BUFFER = 1024;
  private static final int OUTBOX = 16 * TAG_BUFFER;
  private static final int POLL_MS = 250;
  private static final int LONGEST_REST_MS = 2000;

  private final String address;
  private final String cluster;
  /** The reserved buffer on the master. When it is full the reader waits, and TCP holds the daemon back. */
  private final BlockingQueue<PluginProtocol.Tag> tags = new ArrayBlockingQueue<>(TAG_BUFFER);
  private final BlockingQueue<String> outbox = new ArrayBlockingQueue<>(OUTBOX);
  private final AtomicBoolean newConnection = new AtomicBoolean();
  private final Thread writer;
  private volatile boolean overflowed;
  private String news;
  private long newsSentAt;

  /** @param cluster null if the site has not named it */
  DaemonLink(String address, String cluster) {
    this.cluster = cluster;
    this.address = address;
    writer = spawn("mrbridge-link", this::connectForEver);
  }

  static Thread thread(String name, Runnable work) {
    Thread thread = new Thread(work, name);
    thread.setDaemon(true);
    return thread;
  }

  static Thread spawn(String name, Runnable work) {
    Thread thread = thread(name, work);
    thread.start();
    return thread;
  }

  /** Null if the buffer is empty. */
  PluginProtocol.Tag nextTag() {
    return tags.poll();
  }

  /** Never waits. If the daemon does not keep up the link starts afresh, and both ends say again what still matters. */
  void send(Object message) {
    if (!outbox.offer(Form.write(message) + "\n")) overflowed = true;
  }

  /** Sent when it changes, and every second as the JobTracker's sign of life. */
  void sendNews(PluginProtocol.News latest) {
    String text = Form.write(latest);
    if (text.equals(news) && System.currentTimeMillis() - newsSentAt < 1000) return;
    news = text;
    newsSentAt = System.currentTimeMillis();
    send(latest);
  }

  /** True once after each new connection, whose daemon knows nothing yet. */
  boolean takeNewConnection() {
    boolean fresh = newConnection.getAndSet(false);
    if (fresh) news = null;
    return fresh;
  }

  void close() {
    writer.interrupt();
  }

  private void connectForEver() {
    try {
      for (int restMs = POLL_MS; ; restMs = Math.min(LONGEST_REST_MS, restMs + restMs / 4)) {
        long began = System.nanoTime();
        try (Socket socket = new Socket()) {
          socket.connect(NetUtils.createSocketAddr(address), 5000);
          socket.setTcpNoDelay(true);
          sendUntilClosed(socket);
        } catch (IOException | RuntimeException daemonAway) {
          // Jobs go on without it.
        }
        if (System.nanoTime() - began > TimeUnit.SECONDS.toNanos(10)) restMs = POLL_MS;
        Thread.sleep(restMs / 2 + ThreadLocalRandom.current().nextInt(restMs));
      }
    } catch (InterruptedException stopped) {
      // The JobTracker is shutting down.
    }
  }

  private void sendUntilClosed(Socket socket) throws IOException, InterruptedException {
    outbox.clear();
    overflowed = false;
    newConnection.set(true);
    Thread reader = spawn("mrbridge-tags", () -> readTags(socket));
    try {
      PluginProtocol.Hello hello = new PluginProtocol.Hello();
      hello.cluster = cluster;
      String line = Form.write(hello) + "\n";
      for (; reader.isAlive() && !overflowed; line = outbox.poll(POLL_MS, TimeUnit.MILLISECONDS)) {
        if (line != null) socket.getOutputStream().write(line.getBytes(StandardCharsets.UTF_8));
      }
    } finally {
      reader.interrupt();
    }
  }

  private void readTags(Socket socket) {
    try {
      BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), StandardCharsets.UTF_8));
      for (String line; (line = in.readLine()) != null; ) {
        PluginProtocol.Tag tag = Form.read(line, PluginProtocol.Tag.class);
        tag.bytes = Arrays.stream(tag.sizes.split(",")).mapToLong(Long::parseLong).toArray();
        if (tag.job != null) tags.put(tag);
      }
    } catch (IOException | InterruptedException | RuntimeException ended) {
      // The writer sees this thread end, and connects again.
    }
  }
}
