package org.mrbridge;

import java.io.IOException;
import java.io.InputStream;
import java.lang.invoke.MethodHandles;
import java.lang.reflect.Constructor;
import java.net.ProtocolFamily;
import java.net.StandardProtocolFamily;
import java.nio.channels.DatagramChannel;
import java.nio.channels.Pipe;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.channels.spi.AbstractSelector;
import java.nio.channels.spi.SelectorProvider;
import sun.nio.ch.DefaultSelectorProvider;

/**
 * Keeps a local YARN cluster on loopback. The shuffle service and an ApplicationMaster's three servers ask for every
 * interface, and no setting changes that. All four listen through channels, which a JVM gets from the provider that
 * its class path names. It needs `--add-opens=java.base/sun.nio.ch=ALL-UNNAMED`, and the local cluster's JDK.
 */
public final class LoopbackProvider extends SelectorProvider {

  private final SelectorProvider jdk = DefaultSelectorProvider.get();
  private final Constructor<? extends ServerSocketChannel> listener;

  public LoopbackProvider() throws IOException, ReflectiveOperationException {
    // No class loader looks on the class path for a class in one of the JDK's packages.
    try (InputStream code = LoopbackProvider.class.getResourceAsStream("/sun/nio/ch/LoopbackChannel.class")) {
      listener = MethodHandles.privateLookupIn(DefaultSelectorProvider.class, MethodHandles.lookup())
        .defineClass(code.readAllBytes())
        .asSubclass(ServerSocketChannel.class)
        .getConstructor(SelectorProvider.class);
    }
  }

  @Override
  public ServerSocketChannel openServerSocketChannel() throws IOException {
    try {
      return listener.newInstance(jdk);
    } catch (ReflectiveOperationException e) {
      throw new IOException("No socket could be opened to listen on", e);
    }
  }

  @Override
  public ServerSocketChannel openServerSocketChannel(ProtocolFamily family) throws IOException {
    return family == StandardProtocolFamily.INET ? openServerSocketChannel() : jdk.openServerSocketChannel(family);
  }

  @Override
  public SocketChannel openSocketChannel() throws IOException {
    return jdk.openSocketChannel();
  }

  @Override
  public SocketChannel openSocketChannel(ProtocolFamily family) throws IOException {
    return jdk.openSocketChannel(family);
  }

  @Override
  public DatagramChannel openDatagramChannel() throws IOException {
    return jdk.openDatagramChannel();
  }

  @Override
  public DatagramChannel openDatagramChannel(ProtocolFamily family) throws IOException {
    return jdk.openDatagramChannel(family);
  }

  @Override
  public Pipe openPipe() throws IOException {
    return jdk.openPipe();
  }

  @Override
  public AbstractSelector openSelector() throws IOException {
    return jdk.openSelector();
  }
}
