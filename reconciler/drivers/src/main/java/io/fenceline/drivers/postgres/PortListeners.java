package io.fenceline.drivers.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.InetSocketAddress;
import java.net.Socket;
import java.net.UnixDomainSocketAddress;
import java.nio.channels.SocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.Optional;
import java.util.regex.Pattern;
import java.util.stream.Stream;

/**
 * Looks for a server on a target's port when its data directory is missing. If there is one, the
 * plan has a wrong path. If there is none, the disk may be gone, which is an outage.
 */
final class PortListeners {
  private static final Path TCP6 = Path.of("/proc/net/tcp6");
  private static final long CONNECT_MILLIS = 2000;

  private PortListeners() {}

  static boolean any(PostgresSettings settings, Deadline deadline) {
    int port = settings.port();
    // 0A is the state LISTEN.
    String tcp = "^\\s*\\d+: \\w+:%04X \\S+ 0A ".formatted(port);
    return lists(Path.of("/proc/net/tcp"), tcp)
        || (Files.exists(TCP6) && lists(TCP6, tcp))
        || anyPostgres(settings, Optional.empty(), deadline);
  }

  /**
   * Looks only where the server itself would be. A proxy may have the same TCP port on another
   * address. A frozen server is found too, because the kernel accepts for it.
   */
  static boolean anyPostgres(
      PostgresSettings settings, Optional<PidFile> lastRun, Deadline deadline) {
    int port = settings.port();
    return lists(Path.of("/proc/net/unix"), "/\\.s\\.PGSQL\\." + port + "$")
        // The kernel's tables leave out a server in another network namespace.
        || Stream.of(settings.values().optionalText("address"), lastRun.flatMap(PidFile::address))
            .flatMap(Optional::stream)
            .anyMatch(address -> accepts(address, port, deadline));
  }

  private static boolean lists(Path table, String pattern) {
    try (Stream<String> lines = Files.lines(table, ISO_8859_1)) {
      return lines.anyMatch(Pattern.compile(pattern).asPredicate());
    } catch (IOException | UncheckedIOException e) {
      throw new ConfigurationException(
          "the node cannot tell whether a server is listening, because it cannot read "
              + table
              + ": "
              + e);
    }
  }

  private static boolean accepts(String address, int port, Deadline deadline) {
    try {
      if (address.startsWith("/")) {
        SocketChannel.open(UnixDomainSocketAddress.of(address + "/.s.PGSQL." + port)).close();
      } else {
        try (Socket socket = new Socket()) {
          long millis = Math.min(CONNECT_MILLIS, deadline.remaining().toMillis() + 1);
          socket.connect(new InetSocketAddress(address, port), (int) millis);
        }
      }
      return true;
    } catch (IOException nobody) {
      return false;
    }
  }
}
