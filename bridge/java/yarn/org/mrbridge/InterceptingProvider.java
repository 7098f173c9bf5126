package org.mrbridge;

import java.io.IOException;
import java.lang.reflect.InvocationHandler;
import java.lang.reflect.InvocationTargetException;
import java.lang.reflect.Method;
import java.lang.reflect.Proxy;
import java.net.InetSocketAddress;
import java.net.URL;
import java.util.Collections;
import java.util.Enumeration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.Cluster;
import org.apache.hadoop.mapreduce.JobID;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider;
import org.apache.hadoop.security.Credentials;

/** Gives a client YARN's own way to the cluster, with its submitJob held up. */
public final class InterceptingProvider extends ClientProtocolProvider {

  private static final String SERVICE = "META-INF/services/" + ClientProtocolProvider.class.getName();
  private static Submission.Handler handler;
  private static ClientProtocolProvider yarn;

  /** Cluster looks for providers with the class loader of the thread that first uses it. This one lists ours first. */
  static void install(Submission.Handler given) throws ReflectiveOperationException {
    handler = given;
    Class<?> type = Class.forName("org.apache.hadoop.mapred.YarnClientProtocolProvider");
    yarn = (ClientProtocolProvider) type.getConstructor().newInstance();
    Thread thread = Thread.currentThread();
    ClassLoader usual = thread.getContextClassLoader();
    thread.setContextClassLoader(
      new ClassLoader(InterceptingProvider.class.getClassLoader()) {
        @Override
        public Enumeration<URL> getResources(String name) throws IOException {
          if (!name.equals(SERVICE)) return super.getResources(name);
          List<URL> lists = Collections.list(thread.getContextClassLoader().getResources(name));
          lists.add(0, InterceptingProvider.class.getResource("provider.list"));
          return Collections.enumeration(lists);
        }

        @Override
        protected Class<?> findClass(String name) throws ClassNotFoundException {
          ClassLoader drivers = thread.getContextClassLoader();
          return drivers == this ? super.findClass(name) : drivers.loadClass(name);
        }
      }
    );
    try {
      Class.forName(Cluster.class.getName());
    } finally {
      thread.setContextClassLoader(usual);
    }
  }

  @Override
  public ClientProtocol create(Configuration conf) throws IOException {
    ClientProtocol real = yarn.create(conf);
    if (real == null) return null;
    Class<?>[] types = { ClientProtocol.class };
    return (ClientProtocol) Proxy.newProxyInstance(ClientProtocol.class.getClassLoader(), types, new Calls(real, conf));
  }

  @Override
  public ClientProtocol create(InetSocketAddress master, Configuration conf) throws IOException {
    return create(conf);
  }

  @Override
  public void close(ClientProtocol protocol) throws IOException {
    yarn.close(((Calls) Proxy.getInvocationHandler(protocol)).real);
  }

  private static final class Calls implements InvocationHandler {

    final ClientProtocol real;
    private final Configuration conf;

    Calls(ClientProtocol real, Configuration conf) {
      this.real = real;
      this.conf = conf;
    }

    @Override
    public Object invoke(Object proxy, Method method, Object[] arguments) throws Throwable {
      if (method.getName().equals("submitJob")) return handler.handle(held(arguments));
      try {
        return method.invoke(real, arguments);
      } catch (InvocationTargetException e) {
        throw e.getCause();
      }
    }

    private Submission held(Object[] arguments) {
      return new Submission(arguments) {
        /** The ApplicationMaster's files are taken from the driver's own configuration, which it may use again. */
        @Override
        protected Object send(Credentials with, Map<String, String> cached) throws IOException {
          Map<String, String> own = new HashMap<>();
          for (String name : cached.keySet()) own.put(name, conf.getRaw(name));
          cached.forEach(conf::set);
          try {
            return real.submitJob((JobID) arguments[0], (String) arguments[1], with);
          } catch (InterruptedException e) {
            throw new IOException(e);
          } finally {
            own.forEach((name, value) -> {
              if (value == null) conf.unset(name);
              else conf.set(name, value);
            });
          }
        }
      };
    }
  }
}
