package org.mrbridge;

import java.io.IOException;
import java.util.HashMap;
import java.util.Map;
import javax.net.SocketFactory;
import org.apache.hadoop.fs.Path;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.ipc.InterceptingClient;
import org.apache.hadoop.mapred.ClusterStatus;
import org.apache.hadoop.mapred.JobClient;
import org.apache.hadoop.mapred.JobConf;
import org.apache.hadoop.security.Credentials;
import org.mrbridge.Internals.Classic;

/** A JobClient has no plug-in point, but each of its calls goes through a Client from one cache. This fills that. */
public final class Interceptor extends InterceptingClient {

  private final Submission.Handler handler;

  private Interceptor(SocketFactory factory, Submission.Handler handler) {
    super(factory);
    this.handler = handler;
  }

  /** Has each job of the JobClients that are made from now on go through the handler. */
  public static void install(Submission.Handler handler) {
    Map<Object, Interceptor> clients = new HashMap<Object, Interceptor>() {
      @Override
      public Interceptor get(Object factory) {
        return computeIfAbsent(factory, key -> new Interceptor((SocketFactory) key, handler));
      }
    };
    Internals.set(Classic.RPC_CLIENTS, Internals.get(Classic.RPC_CLIENT_CACHE, null), clients);
  }

  /** For a jar that is in the distributed cache. */
  static void addToClassPath(JobConf job, Path jar) {
    String others = job.get("mapred.job.classpath.files");
    Swaps.swap(job, "mapred.job.classpath.files", (others == null ? "" : others + ":") + jar.toUri().getPath());
  }

  @Override
  protected Writable intercept(Writable invocation, Call call) throws IOException, InterruptedException {
    Object method = Internals.get(Classic.RPC_METHOD, invocation);
    if (method.equals("getNewJobId")) handler.expect();
    if (!method.equals("submitJob")) return call.proceed();
    Object[] arguments = (Object[]) Internals.get(Classic.RPC_PARAMETERS, invocation);
    Writable[] status = new Writable[1];
    handler.handle(
      new Submission(arguments[0].toString(), new Path((String) arguments[1])) {
        @Override
        void describe(ClientProtocol.Staged staged, JobConf conf) throws IOException {
          JobClient client = new JobClient(conf);
          try {
            ClusterStatus cluster = client.getClusterStatus();
            staged.mapSlots = cluster.getMaxMapTasks();
            staged.reduceSlots = cluster.getMaxReduceTasks();
          } finally {
            client.close();
          }
        }

        @Override
        void send(StagedJob changed) throws IOException {
          Credentials own = (Credentials) arguments[2];
          if (changed != null) arguments[2] = changed.withSecrets(own);
          try {
            status[0] = call.proceed();
          } catch (InterruptedException e) {
            throw new IOException(e);
          } finally {
            arguments[2] = own;
          }
        }
      }
    );
    return status[0];
  }
}
