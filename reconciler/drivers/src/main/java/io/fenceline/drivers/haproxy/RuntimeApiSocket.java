package io.fenceline.drivers.haproxy;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeadlineSocket;
import io.fenceline.drivers.support.DeviceText;
import io.fenceline.drivers.support.IpAddresses;
import io.fenceline.drivers.support.NoAnswerException;
import java.io.ByteArrayOutputStream;
import java.io.IOException;
import java.net.InetSocketAddress;
import java.net.SocketAddress;
import java.net.UnixDomainSocketAddress;
import java.nio.ByteBuffer;
import java.nio.file.Path;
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
    try (DeadlineSocket connection = DeadlineSocket.connect(address, deadline)) {
      connection.write((line + "\n").getBytes(UTF_8), deadline);
      // A master keeps the connection open until it sees the end of the input.
      connection.endOutput();
      return readAll(connection, deadline);
    } catch (IOException e) {
      throw new NoAnswerException("no answer: " + DeviceText.messageOf(e));
    }
  }

  private static String readAll(DeadlineSocket connection, Deadline deadline) throws IOException {
    ByteArrayOutputStream answer = new ByteArrayOutputStream();
    ByteBuffer chunk = ByteBuffer.allocate(16_384);
    while (connection.readSome(chunk.clear(), deadline)) {
      answer.write(chunk.array(), 0, chunk.position());
      if (answer.size() > MAX_ANSWER_BYTES) {
        throw new DeviceException("the answer is longer than " + (MAX_ANSWER_BYTES >> 20) + " MiB");
      }
    }
    if (answer.size() == 0) {
      throw new NoAnswerException("the connection was closed with no answer");
    }
    return answer.toString(UTF_8);
  }
}
