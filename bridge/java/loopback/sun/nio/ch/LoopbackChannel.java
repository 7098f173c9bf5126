package sun.nio.ch;

import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.spi.SelectorProvider;

/**
 * Listens on loopback when it is asked for every interface. The JDK's selectors take only the JDK's own channels,
 * whose class can be extended only from this package. LoopbackProvider defines it there.
 */
public final class LoopbackChannel extends ServerSocketChannelImpl {

  public LoopbackChannel(SelectorProvider provider) throws IOException {
    super(provider);
  }

  @Override
  public ServerSocketChannel bind(SocketAddress asked, int backlog) throws IOException {
    return super.bind(narrowed(asked == null ? new InetSocketAddress(0) : asked), backlog);
  }

  private static SocketAddress narrowed(SocketAddress asked) {
    if (!(asked instanceof InetSocketAddress)) return asked;
    InetSocketAddress address = (InetSocketAddress) asked;
    if (address.isUnresolved() || !address.getAddress().isAnyLocalAddress()) return asked;
    return new InetSocketAddress(InetAddress.getLoopbackAddress(), address.getPort());
  }
}
