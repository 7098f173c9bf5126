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
import java.util.HashMap;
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
  private static final int UNKNOWN_LENGTH = 0;

  /** A JVM serves one job or one login, so its tasks share one server. */
  private static String access;

  private final String secret = UUID.randomUUID().toString();
  private final UserGroupInformation user = UserGroupInformation.getCurrentUser();
  private final Configuration given;
  private final Configuration conf;
  /** By URI. The default one has the empty name. */
  private final Map<String, FileSystem> fileSystems = new HashMap<>();

  private FileServer(Configuration given) throws IOException {
    this.given = given;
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

  /** After a fault the exchange is not closed, which would pass half a file off as the whole of it. */
  private void serve(HttpExchange exchange) throws IOException {
    String shown = String.valueOf(exchange.getRequestHeaders().getFirst("Authorization"));
    if (MessageDigest.isEqual(bytesOf("Bearer " + secret), bytesOf(shown))) answer(exchange);
    else exchange.sendResponseHeaders(HttpURLConnection.HTTP_UNAUTHORIZED, -1);
    exchange.close();
  }

  private void answer(HttpExchange exchange) throws IOException {
    try {
      Map<String, String> query = Form.decode(exchange.getRequestURI().getRawQuery());
      user.doAs(
        (PrivilegedExceptionAction<Void>) () -> {
          if (query.containsKey("text")) readText(exchange, new Path(query.get("text")));
          else transfer(exchange, query);
          return null;
        }
      );
    } catch (IOException | InterruptedException | RuntimeException e) {
      // Once the answer has begun, only a broken connection can tell of a fault.
      if (exchange.getResponseCode() != -1) throw new IOException(e);
      complain(exchange, e);
    }
  }

  private void transfer(HttpExchange exchange, Map<String, String> query) throws IOException {
    FileSystem files = fileSystem(query.get("system"));
    Path path = new Path(null, null, query.get("path"));
    if (exchange.getRequestMethod().equals("PUT")) write(
      exchange,
      files.create(path, Short.parseShort(query.get("replication")))
    );
    else read(exchange, files.open(path), Long.parseLong(query.get("offset")), Long.parseLong(query.get("length")));
  }

  private synchronized FileSystem fileSystem(String uri) throws IOException {
    if (!fileSystems.containsKey(uri)) fileSystems.put(uri, new Path(uri + "/").getFileSystem(conf));
    return fileSystems.get(uri);
  }

  private void readText(HttpExchange exchange, Path path) throws IOException {
    exchange.sendResponseHeaders(HttpURLConnection.HTTP_OK, UNKNOWN_LENGTH);
    TextFiles.copy(path, given, exchange.getResponseBody());
  }

  private static void write(HttpExchange exchange, OutputStream file) throws IOException {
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

  private static void read(HttpExchange exchange, FSDataInputStream opened, long offset, long length)
    throws IOException {
    try (FSDataInputStream file = opened) {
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
