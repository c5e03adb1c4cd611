package io.fenceline.drivers.haproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;

/** One connection to a frontend, from a loopback address that stands for a site. */
final class FrontendClient implements AutoCloseable {
  private final Socket socket = new Socket();

  FrontendClient(String from, int port) throws IOException {
    socket.bind(new InetSocketAddress(from, 0));
    socket.setSoTimeout((int) Haproxy.TIMEOUT.toMillis());
    try {
      socket.connect(new InetSocketAddress(InetAddress.getLoopbackAddress(), port));
    } catch (SocketException rejectedAtOnce) {
      socket.close();
    }
  }

  static boolean canWrite(String from, int port) throws IOException {
    try (FrontendClient client = new FrontendClient(from, port)) {
      return client.write();
    }
  }

  /** Whether the server acknowledged it. */
  boolean write() throws IOException {
    try {
      socket.getOutputStream().write("GET / HTTP/1.1\r\nHost: erp\r\n\r\n".getBytes(UTF_8));
      BufferedReader in = new BufferedReader(new InputStreamReader(socket.getInputStream(), UTF_8));
      return in.lines()
          .takeWhile(line -> !line.isEmpty())
          .toList()
          .contains("HTTP/1.1 204 No Content");
    } catch (SocketException | UncheckedIOException cut) {
      return false;
    }
  }

  @Override
  public void close() throws IOException {
    socket.close();
  }
}
