package org.mrbridge.hook;

import java.net.InetSocketAddress;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.mapreduce.protocol.ClientProtocol;
import org.apache.hadoop.mapreduce.protocol.ClientProtocolProvider;

/**
 * Provides nothing. From Hadoop 2.8 on, a client makes every provider on its class path before it asks the first for
 * a way to MapReduce. So this installs the hook just in time, and from any place on that path.
 */
public final class Provider extends ClientProtocolProvider {

  public Provider() {
    Hook.install();
  }

  @Override
  public ClientProtocol create(Configuration conf) {
    return null;
  }

  @Override
  public ClientProtocol create(InetSocketAddress master, Configuration conf) {
    return null;
  }

  @Override
  public void close(ClientProtocol protocol) {}
}
