package io.fenceline.lab.faults;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketTimeoutException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;

/**
 * A program inside the lab that opens more connections to a node than it allows, and leaves each
 * stalled. Its arguments are the node's address, its port and a count. It reads a token, prints
 * whether the node has closed any connection, and holds the rest until its input ends.
 */
final class SlowClients {
  private static final int CONNECT_MILLIS = 5000;
  private static final Duration ACCEPT_TIMEOUT = Duration.ofSeconds(10);
  private static final int SMALL_WINDOW = 2048;
  private static final int NEVER_READ_ONE_IN = 8;

  private SlowClients() {}

  public static void main(String[] arguments) throws IOException {
    BufferedReader input = new BufferedReader(new InputStreamReader(System.in, UTF_8));
    String anonymous = " HTTP/1.1\r\nHost: node\r\n";
    String known = anonymous + "Authorization: Bearer " + input.readLine() + "\r\n";
    String stalledBody = "Content-Length: 99\r\n\r\n{";
    List<String> stalled =
        List.of(
            "",
            "GET /healthz" + anonymous,
            "POST /api/v1/webhook" + anonymous + stalledBody,
            "POST /api/v1/doctor" + known + stalledBody,
            "POST /api/v1/source/approve" + known + stalledBody);
    String neverRead = ("GET /api/v1/openapi.json" + known + "\r\n").repeat(10);
    InetSocketAddress node = new InetSocketAddress(arguments[0], Integer.parseInt(arguments[1]));
    List<Socket> sockets = new ArrayList<>();
    for (int i = 0; i < Integer.parseInt(arguments[2]); i++) {
      Socket socket = new Socket();
      socket.setReceiveBufferSize(SMALL_WINDOW);
      String text = i % NEVER_READ_ONE_IN == 0 ? neverRead : stalled.get(i % stalled.size());
      try {
        socket.connect(node, CONNECT_MILLIS);
        sockets.add(socket);
        socket.getOutputStream().write(text.getBytes(UTF_8));
      } catch (IOException nodeIsGone) {
        break;
      }
    }
    System.out.println(
        OptionalWaits.until(
            ACCEPT_TIMEOUT, () -> sockets.stream().anyMatch(SlowClients::wasClosed)));
    input.readLine();
    for (Socket socket : sockets) {
      socket.close();
    }
  }

  private static boolean wasClosed(Socket socket) {
    try {
      socket.setSoTimeout(1);
      return socket.getInputStream().read() < 0;
    } catch (IOException e) {
      return !(e instanceof SocketTimeoutException);
    }
  }
}
