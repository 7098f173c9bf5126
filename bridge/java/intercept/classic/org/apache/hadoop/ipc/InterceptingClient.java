package org.apache.hadoop.ipc;

import java.io.IOException;
import javax.net.SocketFactory;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.io.ObjectWritable;
import org.apache.hadoop.io.Writable;

/** On 0.20 only this package can name a ConnectionId. */
public abstract class InterceptingClient extends Client {

  protected InterceptingClient(SocketFactory factory) {
    super(ObjectWritable.class, new Configuration(), factory);
  }

  /** Sends a call on. */
  public interface Call {
    Writable proceed() throws IOException, InterruptedException;
  }

  protected abstract Writable intercept(Writable invocation, Call call) throws IOException, InterruptedException;

  @Override
  public Writable call(Writable invocation, ConnectionId server) throws IOException, InterruptedException {
    // Not a lambda, whose linking would find that this class has another loader than that one.
    return intercept(
      invocation,
      new Call() {
        @Override
        public Writable proceed() throws IOException, InterruptedException {
          return InterceptingClient.super.call(invocation, server);
        }
      }
    );
  }
}
