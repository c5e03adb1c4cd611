package io.fenceline.drivers.probe;

import java.io.IOException;
import java.net.ConnectException;
import java.net.InetAddress;
import java.net.Proxy;
import java.net.Socket;
import java.net.SocketAddress;
import java.net.SocketTimeoutException;
import javax.net.SocketFactory;

/**
 * Gives the JDBC driver, which counts whole seconds, a connection time-out in milliseconds. The
 * driver makes it by name, and asks only for sockets that it then connects.
 */
public final class ConnectTimeoutSocketFactory extends SocketFactory {
  private final int connectMillis;

  public ConnectTimeoutSocketFactory(String connectMillis) {
    this.connectMillis = Integer.parseInt(connectMillis);
  }

  @Override
  public Socket createSocket() {
    return new Socket(Proxy.NO_PROXY) {
      @Override
      public void connect(SocketAddress address, int timeoutMillis) throws IOException {
        try {
          super.connect(address, connectMillis);
        } catch (SocketTimeoutException e) {
          // After a time-out the driver would try again without TLS, and so wait twice.
          throw new ConnectException("no connection in " + connectMillis + " ms");
        }
      }
    };
  }

  @Override
  public Socket createSocket(String host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(String host, int port, InetAddress localHost, int localPort) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port) {
    throw new UnsupportedOperationException();
  }

  @Override
  public Socket createSocket(InetAddress host, int port, InetAddress localHost, int localPort) {
    throw new UnsupportedOperationException();
  }
}
