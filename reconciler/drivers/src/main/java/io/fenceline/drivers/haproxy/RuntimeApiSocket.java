package io.fenceline.drivers.haproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.StandardProtocolFamily;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.channels.SelectionKey;
import java.nio.channels.Selector;
import java.nio.channels.SocketChannel;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Objects;
import java.util.regex.Matcher;
import java.util.regex.Pattern;

/**
 * Where a runtime API listens. Each command gets a connection of its own.
 *
 * @param name the one spelling of the address
 */
record RuntimeApiSocket(String name, SocketAddress address) {
  private static final Pattern PATH = Pattern.compile("/[A-Za-z0-9_./@-]{1,100}");
  private static final Pattern IP_AND_PORT =
      Pattern.compile("(?:([0-9.]+)|\\[([0-9A-Fa-f:.]+)]):([1-9][0-9]{0,4})");
  private static final Duration CONNECT_TIMEOUT = Duration.ofSeconds(2);

  /** Room for the list of about 50,000 sessions. */
  private static final int MAX_ANSWER_BYTES = 16 << 20;

  /**
   * Host names are refused, since a name could resolve to a different instance for each command.
   */
  static RuntimeApiSocket parse(String text) {
    if (PATH.matcher(text).matches()) {
      Path path = Path.of(text).normalize();
      return new RuntimeApiSocket(path.toString(), UnixDomainSocketAddress.of(path));
    }
    Matcher parts = IP_AND_PORT.matcher(text);
    if (!parts.matches() || Integer.parseInt(parts.group(3)) > 65_535) {
      throw new DeviceException(
          "'" + DeviceText.quote(text) + "' is neither a socket's absolute path nor IP:PORT");
    }
    String ip = IpAddresses.canonical(Objects.requireNonNullElse(parts.group(1), parts.group(2)));
    int port = Integer.parseInt(parts.group(3));
    return new RuntimeApiSocket(
        IpAddresses.bracketed(ip) + ":" + port, new InetSocketAddress(ip, port));
  }

  boolean isLocal() {
    return address instanceof UnixDomainSocketAddress;
  }

  /** Sends one line, and gives everything up to the end of the connection. */
  String exchange(String line, Deadline deadline) {
    requireTime(deadline);
    try (SocketChannel channel =
            isLocal() ? SocketChannel.open(StandardProtocolFamily.UNIX) : SocketChannel.open();
        Selector selector = Selector.open()) {
      SelectionKey key = channel.configureBlocking(false).register(selector, 0);
      Deadline connecting = Deadlines.cappedAt(deadline, CONNECT_TIMEOUT);
      channel.connect(address);
      while (!channel.finishConnect()) {
        waitFor(key, SelectionKey.OP_CONNECT, connecting);
      }
      ByteBuffer request = UTF_8.encode(line + "\n");
      while (request.hasRemaining()) {
        waitFor(key, SelectionKey.OP_WRITE, deadline);
        channel.write(request);
      }
      // A master keeps the connection open until it sees the end of the input.
      channel.shutdownOutput();
      return readAll(channel, key, deadline);
    } catch (IOException e) {
      throw new NoAnswerException("no answer: " + DeviceText.messageOf(e));
    }
  }

  private static String readAll(SocketChannel channel, SelectionKey key, Deadline deadline)
      throws IOException {
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    ByteBuffer chunk = ByteBuffer.allocate(16_384);
    while (channel.read(chunk.clear()) >= 0) {
      answer.write(chunk.array(), 0, chunk.position());
      if (answer.size() > MAX_ANSWER_BYTES) {
        throw new DeviceException("the answer is longer than " + (MAX_ANSWER_BYTES >> 20) + " MiB");
      }
      waitFor(key, SelectionKey.OP_READ, deadline);
    }
    if (answer.size() == 0) {
      throw new NoAnswerException("the connection was closed with no answer");
    }
    return answer.toString(UTF_8);
  }

  private static void waitFor(SelectionKey key, int operation, Deadline deadline)
      throws IOException {
    key.interestOps(operation).selector().select(ready -> {}, deadline.remaining().toMillis() + 1);
    requireTime(deadline);
  }

  private static void requireTime(Deadline deadline) {
    if (Thread.currentThread().isInterrupted()) {
      throw Deadlines.interrupted();
    }
    if (deadline.expired()) {
      throw new NoAnswerException("no answer in time");
    }
  }
}
