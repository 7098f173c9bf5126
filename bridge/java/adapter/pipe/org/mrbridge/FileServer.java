package org.mrbridge;

import com.sun.net.httpserver.HttpExchange;
import com.sun.net.httpserver.HttpServer;
import java.io.IOException;
import java.io.OutputStream;
import java.net.HttpURLConnection;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.charset.StandardCharsets;
import java.security.MessageDigest;
import java.security.PrivilegedExceptionAction;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutorService;
import java.util.concurrent.SynchronousQueue;
import java.util.concurrent.ThreadPoolExecutor;
import java.util.concurrent.TimeUnit;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.fs.FSDataInputStream;
import org.apache.hadoop.fs.FileSystem;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.IOUtils;
import org.apache.hadoop.security.UserGroupInformation;

/**
 * Writes and reads files for Node with this JVM's own HDFS client. Under Kerberos, WebHDFS would need a delegation
 * token in the URL, which a DataNode logs. own-client.ts is the other side.
 *
 * <p>It listens on loopback, apart from the task's pipe, so that files and records never wait for each other. A request
 * must bring the secret, which reaches Node only through a pipe.
 */
final class FileServer {

  private static final int BUFFER_BYTES = 64 * 1024;
  /** Far more than an agent asks at once. A request beyond that is dropped, and made again. */
  private static final int MAX_REQUESTS = 64;

  /** A JVM serves one job or one login, so its tasks share one server. */
  private static String access;

  private final String secret = UUID.randomUUID().toString();
  private final UserGroupInformation user = UserGroupInformation.getCurrentUser();
  private final Configuration conf;
  private FileSystem fileSystem;

  private FileServer(Configuration given) throws IOException {
    conf = new Configuration(given);
    // A job's own code may close the file system that Hadoop has cached.
    conf.setBoolean("fs.hdfs.impl.disable.cache", true);
  }

  /** Starts it, once. Returns SECRET@HOST:PORT. */
  static synchronized String access(Configuration conf) throws IOException {
    if (access == null) access = new FileServer(conf).listen();
    return access;
  }

  private String listen() throws IOException {
    // Or each small answer waits 40 ms for an acknowledgement.
    System.setProperty("sun.net.httpserver.nodelay", "true");
    InetSocketAddress address = new InetSocketAddress(InetAddress.getByAddress(new byte[] { 127, 0, 0, 1 }), 0);
    ExecutorService threads = new ThreadPoolExecutor(
      0,
      MAX_REQUESTS,
      1,
      TimeUnit.MINUTES,
      new SynchronousQueue<>(),
      FileServer::daemon
    );
    HttpServer server = HttpServer.create(address, 0);
    server.setExecutor(threads);
    server.createContext("/", this::serve);
    // The server's own thread is a daemon only if its starter is.
    CompletableFuture.runAsync(server::start, threads).join();
    return secret + "@127.0.0.1:" + server.getAddress().getPort();
  }

  private static Thread daemon(Runnable work) {
    Thread thread = new Thread(work, "mrbridge files");
    thread.setDaemon(true);
    return thread;
  }

  private void serve(HttpExchange exchange) throws IOException {
    try {
      String given = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
      if (MessageDigest.isEqual(bytesOf("Bearer " + secret), bytesOf(given))) answer(exchange);
      else exchange.sendResponseHeaders(HttpURLConnection.HTTP_UNAUTHORIZED, -1);
    } finally {
      exchange.close();
    }
  }

  private void answer(HttpExchange exchange) throws IOException {
    try {
      Map<String, String> query = Form.decode(exchange.getRequestURI().getRawQuery());
      Path path = new Path(null, null, query.get("path"));
      user.doAs(
        (PrivilegedExceptionAction<Void>) () -> {
          if (exchange.getRequestMethod().equals("PUT")) {
            create(exchange, path, Short.parseShort(query.get("replication")));
          } else read(exchange, path, Long.parseLong(query.get("offset")), Long.parseLong(query.get("length")));
          return null;
        }
      );
    } catch (IOException | InterruptedException | RuntimeException e) {
      // Once the answer has begun, only a broken connection can tell of a fault.
      if (exchange.getResponseCode() != -1) throw new IOException(e);
      complain(exchange, e);
    }
  }

  private synchronized FileSystem fileSystem() throws IOException {
    if (fileSystem == null) fileSystem = FileSystem.get(conf);
    return fileSystem;
  }

  private void create(HttpExchange exchange, Path path, short replication) throws IOException {
    OutputStream file = fileSystem().create(path, replication);
    try {
      IOUtils.copyBytes(exchange.getRequestBody(), file, BUFFER_BYTES, false);
    } catch (IOException e) {
      // HDFS throws the very same exception again on closing, which try-with-resources cannot suppress.
      IOUtils.closeStream(file);
      throw e;
    }
    file.close();
    exchange.sendResponseHeaders(HttpURLConnection.HTTP_CREATED, -1);
  }

  private void read(HttpExchange exchange, Path path, long offset, long length) throws IOException {
    try (FSDataInputStream file = fileSystem().open(path)) {
      file.seek(offset);
      byte[] buffer = new byte[BUFFER_BYTES];
      long left = length;
      do {
        int count = (int) Math.min(left, buffer.length);
        file.readFully(buffer, 0, count);
        // Only after the first bytes, so that a fault in finding them can still be told.
        if (left == length) exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, length == 0 ? -1 : length);
        if (count > 0) exchange.getResponseBody().write(buffer, 0, count);
        left -= count;
      } while (left > 0);
    }
  }

  /** In WebHDFS's form, so that Node tells the faults of both apart in one place. */
  private static void complain(HttpExchange exchange, Exception fault) throws IOException {
    // A sender that is cut off would see a broken pipe instead of the cause.
    IOUtils.copyBytes(exchange.getRequestBody(), new IOUtils.NullOutputStream(), BUFFER_BYTES, false);
    String message = fault.toString().split("\n")[0].replace("\\", "\\\\").replace("\"", "\\\"");
    byte[] body = bytesOf("{\"RemoteException\":{\"message\":\"" + message + "\"}}");
    exchange.sendResponseHeaders(HttpURLConnection.HTTP_INTERNAL_ERROR, body.length);
    exchange.getResponseBody().write(body);
  }

  private static byte[] bytesOf(String text) {
    return text.getBytes(StandardCharsets.UTF_8);
  }
}
