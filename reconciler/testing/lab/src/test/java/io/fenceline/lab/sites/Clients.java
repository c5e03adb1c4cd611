package io.fenceline.lab.sites;

import io.fenceline.lab.support.TestFiles;
import io.fenceline.testkit.netns.Namespaces;
import java.io.IOException;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.net.StandardSocketOptions;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.ConcurrentHashMap;

/**
 * Lets the test connect from an address inside the lab. The way in is a Unix socket, so the host
 * needs no route or interface, and all clients share the test's clock.
 */
public final class Clients implements AutoCloseable {
  private record Route(String from, String to, int port) {}

  private final Namespaces machine;
  private final Path door;
  private final Map<Route, ServerSocketChannel> tunnels = new ConcurrentHashMap<>();
  private final Set<SocketChannel> open = ConcurrentHashMap.newKeySet();

  public Clients(Network network, Path directory, List<String> addresses) {
    machine = network.newMachine("clients", addresses);
    door = directory.resolve("relay.sock");
    String java = Path.of(System.getProperty("java.home"), "bin", "java").toString();
    String classes =
        Path.of(System.getProperty("fenceline.root"), "reconciler/testing/lab/target/test-classes")
            .toString();
    Process relay =
        machine.start(
            List.of(
                java,
                "-XX:TieredStopAtLevel=1",
                "-XX:-UsePerfData",
                "-cp",
                classes,
                Relay.class.getName(),
                door.toString()));
    if (!"ready".equals(TestFiles.unchecked(() -> relay.inputReader().readLine()))) {
      throw new IllegalStateException("the relay did not start");
    }
  }

  /** A loopback HOST:PORT whose connections come out at one address and go to another. */
  public String tunnel(String from, String to, int port) {
    ServerSocketChannel mouth =
        tunnels.computeIfAbsent(new Route(from, to, port), this::openTunnel);
    return "127.0.0.1:" + mouth.socket().getLocalPort();
  }

  /** Ends every database connection, so that no client waits out a server that has lost power. */
  public void hangUp() {
    open.forEach(Clients::shut);
  }

  private ServerSocketChannel openTunnel(Route route) {
    InetSocketAddress anyPort = new InetSocketAddress(InetAddress.getLoopbackAddress(), 0);
    ServerSocketChannel mouth = TestFiles.unchecked(() -> ServerSocketChannel.open().bind(anyPort));
    Relay.inBackground(
        () -> {
          try {
            while (true) {
              SocketChannel caller = mouth.accept();
              Relay.inBackground(() -> carry(caller, route));
            }
          } catch (IOException closed) {
            // The lab is over.
          }
        });
    return mouth;
  }

  private void carry(SocketChannel caller, Route route) {
    if (route.port() != Lab.API_PORT) {
      open.add(caller);
    }
    try (caller;
        SocketChannel inside = SocketChannel.open(UnixDomainSocketAddress.of(door))) {
      caller.setOption(StandardSocketOptions.TCP_NODELAY, true);
      inside.write(Relay.header(route.from(), route.to(), route.port()));
      Relay.join(caller, inside);
    } catch (IOException gone) {
      // The caller sees its connection end.
    } finally {
      open.remove(caller);
    }
  }

  private static void shut(AutoCloseable channel) {
    try {
      channel.close();
    } catch (Exception e) {
      throw new IllegalStateException(e);
    }
  }

  @Override
  public void close() {
    tunnels.values().forEach(Clients::shut);
    machine.close();
  }
}
