package io.fenceline.standins.site;

import static java.nio.charset.StandardCharsets.UTF_8;

import java.io.IOException;
import java.net.InetAddress;
import java.net.Socket;
import java.nio.file.Files;
import java.nio.file.Path;

/**
 * A site's files, which its workload, its host and the exec programs share. The empty ones count by
 * being there.
 */
record SiteFiles(Path directory) {
  /** Where the workload listens, while it runs. */
  Path port() {
    return directory.resolve("port");
  }

  /** The workload is in its standby shape. */
  Path standby() {
    return directory.resolve("standby");
  }

  /** The generation of the last promotion. */
  Path generation() {
    return directory.resolve("generation");
  }

  Path shield() {
    return directory.resolve("shield");
  }

  /** The exec programs cannot reach the host. */
  Path dark() {
    return directory.resolve("dark");
  }

  /** The workload heeds neither its lease nor its shield. */
  Path ignoresLease() {
    return directory.resolve("reckless");
  }

  /** The URL of the site's {@code active} route, and a token, a line each. */
  Path lease() {
    return directory.resolve("lease");
  }

  Path writes() {
    return directory.resolve("writes.log");
  }

  String site() {
    return directory.getFileName().toString();
  }

  /** Sends a write to this site's workload and waits for it to be dealt with, if it runs. */
  void send(String origin, long number) {
    try (Socket socket = new Socket(InetAddress.getLoopbackAddress(), (int) numberIn(port()))) {
      socket.getOutputStream().write((origin + " " + number + "\n").getBytes(UTF_8));
      socket.getInputStream().readAllBytes();
    } catch (IOException down) {
      // Only the workload's own log says what was accepted, so a sender need not know.
    }
  }

  static long numberIn(Path file) throws IOException {
    return Long.parseLong(Files.readString(file).strip());
  }
}
