package io.fenceline.drivers.haproxy;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.IpAddresses;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.SocketException;
import java.net.SocketTimeoutException;
import java.nio.channels.SocketChannel;
import java.time.Duration;
import java.util.List;

/**
 * A connection that a raised shield must reject. The runtime API shows an ACL but not the rules, so
 * only traffic can tell whether any rule uses it. It sends no data.
 *
 * @param from an address of this host, which goes into the ACL
 * @param to the frontend's addresses
 */
record CanaryConnection(String from, List<String> to, int port) {
  private static final Duration TIMEOUT = Duration.ofSeconds(3);

  static CanaryConnection of(Settings settings, int port) {
    return new CanaryConnection(
        IpAddresses.canonical(settings.text("from")),
        settings.texts("to").stream().map(IpAddresses::canonical).toList(),
        port);
  }

  boolean isRejected(Deadline deadline) {
    return to.stream()
        .allMatch(address -> isRejected(address, Deadlines.cappedAt(deadline, TIMEOUT)));
  }

  private boolean isRejected(String address, Deadline deadline) {
    // A channel's socket ends its waits on an interrupt.
    try (SocketChannel channel = SocketChannel.open()) {
      Socket socket = channel.bind(new InetSocketAddress(from, 0)).socket();
      return isClosedUnanswered(socket, new InetSocketAddress(address, port), deadline);
    } catch (IOException e) {
      throw new DeviceException(
          "the canary cannot connect from " + from + ": " + DeviceText.messageOf(e));
    }
  }

  private static boolean isClosedUnanswered(
      Socket socket, InetSocketAddress frontend, Deadline deadline) throws IOException {
    try {
      socket.connect(frontend, millisLeft(deadline));
      socket.setSoTimeout(millisLeft(deadline));
      return socket.getInputStream().read() < 0;
    } catch (SocketTimeoutException stillOpen) {
      return false;
    } catch (SocketException reset) {
      // A reset may come before the connect returns. HAProxy's own count tells it from a refusal.
      return true;
    }
  }

  private static int millisLeft(Deadline deadline) {
    return (int) deadline.remaining().toMillis() + 1;
  }
}
