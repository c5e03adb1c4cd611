package io.fenceline.lab.sites;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.StandardProtocolFamily;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.Channels;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;

/**
 * The far end of the test's tunnels: a program inside the lab that turns each connection to its
 * Unix socket into a TCP connection from the address that the first bytes ask for.
 */
final class Relay {
  private static final int HEADER_BYTES = 64;
  private static final int CONNECT_MILLIS = 3000;

  private Relay() {}

  public static void main(String[] arguments) throws IOException {
    try (ServerSocketChannel door = ServerSocketChannel.open(StandardProtocolFamily.UNIX)) {
      door.bind(UnixDomainSocketAddress.of(arguments[0]));
      System.out.println("ready");
      while (true) {
        SocketChannel caller = door.accept();
        inBackground(() -> serve(caller));
      }
    }
  }

  static ByteBuffer header(String from, String to, int port) {
    String text = from + " " + to + " " + port;
    return UTF_8.encode(text + " ".repeat(HEADER_BYTES - text.length()));
  }

  private static void serve(SocketChannel caller) {
    try (caller;
        SocketChannel tcp = SocketChannel.open()) {
      byte[] header = Channels.newInputStream(caller).readNBytes(HEADER_BYTES);
      String[] words = new String(header, UTF_8).strip().split(" ", -1);
      tcp.setOption(StandardSocketOptions.TCP_NODELAY, true);
      tcp.bind(new InetSocketAddress(words[0], 0));
      tcp.socket()
          .connect(new InetSocketAddress(words[1], Integer.parseInt(words[2])), CONNECT_MILLIS);
      join(caller, tcp);
    } catch (IOException unreachable) {
      // The caller sees its connection end.
    }
  }

  /** Copies both ways until either ends, and then closes both. */
  static void join(SocketChannel one, SocketChannel other) {
    inBackground(() -> copy(other, one));
    copy(one, other);
  }

  private static void copy(SocketChannel from, SocketChannel to) {
    ByteBuffer buffer = ByteBuffer.allocate(16 << 10);
    try (from;
        to) {
      while (from.read(buffer.clear()) >= 0) {
        to.write(buffer.flip());
      }
    } catch (IOException ended) {
      // Closing both passes that on.
    }
  }

  static void inBackground(Runnable task) {
    Thread thread = new Thread(task, "relay");
    thread.setDaemon(true);
    thread.start();
  }
}
