package org.mrbridge;

import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.nio.channels.SocketChannel;
import org.apache.hadoop.metrics2.lib.DefaultMetricsSystem;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.streaming.HadoopStreaming;

/** Loads the classes that belong in the class-data archive: a local job's, and what only a cluster's tasks use. */
public final class ClassListTrainer {

  private ClassListTrainer() {}

  public static void main(String[] streamingArgs) throws Exception {
    DefaultMetricsSystem.initialize("ClassListTrainer");
    InetAddress loopback = InetAddress.getLoopbackAddress();
    try (ServerSocket server = new ServerSocket(0, 1, loopback); Socket client = SocketChannel.open().socket()) {
      NetUtils.connect(client, new InetSocketAddress(loopback, server.getLocalPort()), 10_000);
      try (Socket peer = server.accept()) {
        peer.getOutputStream().write(0);
        NetUtils.getInputStream(client, 10_000).read();
      }
    }
    HadoopStreaming.main(streamingArgs);
  }
}
