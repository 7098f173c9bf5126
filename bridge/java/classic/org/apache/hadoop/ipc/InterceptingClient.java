package org.apache.hadoop.ipc;

import java.io.IOException;
import java.lang.reflect.Field;
import java.util.HashMap;
import java.util.Map;
import javax.net.SocketFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.ObjectWritable;
import org.apache.hadoop.io.Writable;
import org.apache.hadoop.security.Credentials;
import org.mrbridge.Submission;

/** A JobClient has no plug-in point, but each of its calls goes through a Client from one cache. This fills that. */
public final class InterceptingClient extends Client {

  private final Submission.Handler handler;
  private final Field method;
  private final Field parameters;

  private InterceptingClient(SocketFactory factory, Submission.Handler handler, Field method, Field parameters) {
    super(ObjectWritable.class, new Configuration(), factory);
    this.handler = handler;
    this.method = method;
    this.parameters = parameters;
  }

  public static void install(Submission.Handler handler) throws ReflectiveOperationException {
    Class<?> invocation = Class.forName(RPC.class.getName() + "$Invocation");
    Field method = field(invocation, "methodName");
    Field parameters = field(invocation, "parameters");
    Object cache = field(RPC.class, "CLIENTS").get(null);
    Map<Object, Client> clients = new HashMap<Object, Client>() {
      @Override
      public Client get(Object factory) {
        return computeIfAbsent(factory, key ->
          new InterceptingClient((SocketFactory) key, handler, method, parameters)
        );
      }
    };
    field(cache.getClass(), "clients").set(cache, clients);
  }

  private static Field field(Class<?> type, String name) throws NoSuchFieldException {
    Field field = type.getDeclaredField(name);
    field.setAccessible(true);
    return field;
  }

  @Override
  public Writable call(Writable invocation, ConnectionId server) throws IOException, InterruptedException {
    Object[] arguments;
    try {
      if (!method.get(invocation).equals("submitJob")) return super.call(invocation, server);
      arguments = (Object[]) parameters.get(invocation);
    } catch (IllegalAccessException e) {
      throw new IllegalStateException(e);
    }
    return (Writable) handler.handle(
      new Submission(arguments) {
        @Override
        protected Object send(Credentials with, Map<String, String> cached) throws IOException {
          Object own = arguments[2];
          arguments[2] = with;
          try {
            return InterceptingClient.super.call(invocation, server);
          } catch (InterruptedException e) {
            throw new IOException(e);
          } finally {
            arguments[2] = own;
          }
        }
      }
    );
  }
}
