package io.fenceline.drivers.nftables;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.testkit.netns.Namespaces;
import java.io.BufferedReader;
import java.io.IOException;
import java.io.InputStreamReader;
import java.io.UncheckedIOException;
import java.net.DatagramPacket;
import java.net.DatagramSocket;
import java.net.InetSocketAddress;
import java.net.ServerSocket;
import java.net.Socket;
import java.net.SocketException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/** Sockets inside a namespace, worked one line at a time by a small JVM there. */
final class NamespacePeer {
  private static final int TIMEOUT_MILLIS = 30_000;

  private final Process process;

  NamespacePeer(Namespaces machine) {
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes = Path.of("target", "test-classes").toAbsolutePath().toString();
    process =
        machine.start(
            List.of(java, "-Xint", "-XX:-UsePerfData", "-cp", classes, Sockets.class.getName()));
  }

  /** Gives "ok", a byte that was read, "closed", or "reset" for a reset or a refusal. */
  String does(String command, Object... arguments) {
    try {
      process.outputWriter(UTF_8).write(command + " " + List.of(arguments) + "\n");
      process.outputWriter(UTF_8).flush();
      return process.inputReader(UTF_8).readLine();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  static final class Sockets {
    private final Map<String, ServerSocket> listeners = new HashMap<>();
    private final Map<String, Socket> connections = new HashMap<>();
    private final DatagramSocket udp = new DatagramSocket(5432);

    Sockets() throws IOException {}

    public static void main(String[] none) throws IOException {
      Sockets sockets = new Sockets();
      BufferedReader commands = new BufferedReader(new InputStreamReader(System.in, UTF_8));
      for (String line = commands.readLine(); line != null; line = commands.readLine()) {
        try {
          System.out.println(sockets.obey(line.split("[\\[\\], ]+", -1)));
        } catch (SocketException e) {
          System.out.println(e.toString().matches(".*(reset|refused|pipe).*") ? "reset" : e);
        } catch (IOException e) {
          System.out.println(e);
        }
      }
    }

    private String obey(String[] words) throws IOException {
      switch (words[0]) {
        case "listen" -> listeners.put(words[1], new ServerSocket(Integer.parseInt(words[1]), 999));
        case "accept" -> connections.put(words[1], listeners.get(words[2]).accept());
        case "connect" -> connect(words[1], words[2], words[3], Integer.parseInt(words[4]));
        case "send" -> connections.get(words[1]).getOutputStream().write(words[2].charAt(0));
        case "udp-send" ->
            udp.send(new DatagramPacket(new byte[1], 1, new InetSocketAddress(words[1], 5432)));
        case "udp-read" -> {
          udp.setSoTimeout(TIMEOUT_MILLIS);
          udp.receive(new DatagramPacket(new byte[1], 1));
        }
        case "read" -> {
          connections.get(words[1]).setSoTimeout(TIMEOUT_MILLIS);
          int read = connections.get(words[1]).getInputStream().read();
          return read < 0 ? "closed" : Character.toString(read);
        }
        default -> throw new IllegalArgumentException(words[0]);
      }
      return "ok";
    }

    private void connect(String name, String from, String to, int port) throws IOException {
      Socket socket = new Socket();
      socket.bind(new InetSocketAddress(from, 0));
      socket.connect(new InetSocketAddress(to, port), TIMEOUT_MILLIS);
      connections.put(name, socket);
    }
  }
}
