package io.fenceline.testkit;

import com.sun.security.auth.module.UnixSystem;
import java.io.File;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.net.DatagramSocket;
import java.net.InetAddress;
import java.net.ServerSocket;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.ThreadLocalRandom;
import java.util.stream.Stream;
import org.opentest4j.TestAbortedException;

/** Finds what a test needs. What is missing fails the test under CI=true and otherwise skips it. */
public final class Services {
  private static final List<String> USUAL_DIRECTORIES =
      List.of("/usr/local/sbin", "/usr/local/bin", "/usr/sbin", "/usr/bin", "/sbin", "/bin");
  private static final Path POSTGRES_VERSIONS = Path.of("/usr/lib/postgresql");

  // Ports and their twins both lie below 32768, where the kernel's ephemeral ports start.
  private static final int FIRST_PORT = 10_000;
  private static final int PORTS = 10_000;
  private static final List<DatagramSocket> RESERVATIONS = new ArrayList<>();

  private Services() {}

  /** A program that the test cannot do without, and the Debian package that has it. */
  public static Path program(String name, String debianPackage) {
    return find(name)
        .orElseThrow(() -> missing(name + " is not installed: apt-get install " + debianPackage));
  }

  /** A program that Debian lacks: on PATH, or in the folder where .ci/install puts it. */
  public static Path fromCondaForge(String name, String folder) {
    return find(name)
        .or(
            () ->
                Optional.of(cacheFolder(folder).resolve("bin").resolve(name))
                    .filter(Files::isExecutable))
        .orElseThrow(
            () ->
                missing(
                    name
                        + " is not installed: put it on PATH, or run .ci/install with micromamba"));
  }

  /** A folder in the user's cache, which outlasts a run. It may not exist yet. */
  public static Path cacheFolder(String name) {
    String chosen = System.getenv().getOrDefault("XDG_CACHE_HOME", "");
    return Path.of(
        chosen.isEmpty() ? System.getenv("HOME") + "/.cache" : chosen, "fenceline", name);
  }

  /** The directory of a major version's programs: Debian's, or the one that .ci/install makes. */
  public static Path postgresPrograms(String version) {
    // Root's servers run as the postgres user, who cannot read root's home.
    String folder = "postgresql-" + version;
    Path installed = isRoot() ? Path.of("/var/cache/fenceline-tests", folder) : cacheFolder(folder);
    return Stream.of(POSTGRES_VERSIONS.resolve(version), installed)
        .map(prefix -> prefix.resolve("bin"))
        .filter(bin -> Files.isExecutable(bin.resolve("pg_ctl")))
        .findFirst()
        .orElseThrow(
            () ->
                missing(
                    "PostgreSQL "
                        + version
                        + " is not installed: run .ci/install --long with micromamba"));
  }

  /** Looks on PATH, in the system's directories, then in the newest PostgreSQL's. */
  public static Optional<Path> find(String name) {
    Stream<String> path =
        Stream.of(System.getenv().getOrDefault("PATH", "").split(File.pathSeparator, -1));
    Stream<Path> usual =
        Stream.concat(path, USUAL_DIRECTORIES.stream()).filter(d -> !d.isEmpty()).map(Path::of);
    return Stream.concat(usual, postgresDirectories().stream())
        .map(directory -> directory.resolve(name).toAbsolutePath())
        .filter(file -> Files.isRegularFile(file) && Files.isExecutable(file))
        .findFirst();
  }

  public static boolean isRoot() {
    return new UnixSystem().getUid() == 0;
  }

  /** The purpose completes "root is needed to", as in "create network namespaces". */
  public static void requireRoot(String purpose) {
    if (!isRoot()) {
      throw missing("root is needed to " + purpose + ": run bin/test as root");
    }
  }

  /** What to throw when something else is missing; the message says how to get it. */
  public static RuntimeException missing(String message) {
    return missing(message, "true".equals(System.getenv("CI")));
  }

  static RuntimeException missing(String message, boolean inCi) {
    return inCi ? new IllegalStateException(message) : new TestAbortedException(message);
  }

  /**
   * A loopback port that is free for TCP and UDP and stays this JVM's, so a service can restart on
   * it. It is reserved against other test runs by holding its twin, a higher UDP port.
   */
  public static synchronized int freePort() {
    InetAddress loopback = InetAddress.getLoopbackAddress();
    int start = ThreadLocalRandom.current().nextInt(PORTS);
    for (int i = 0; i < PORTS; i++) {
      int port = FIRST_PORT + (start + i) % PORTS;
      try {
        RESERVATIONS.add(new DatagramSocket(port + PORTS, loopback));
        new ServerSocket(port, 1, loopback).close();
        new DatagramSocket(port, loopback).close();
        return port;
      } catch (IOException taken) {
        // Somebody else has it: try the next.
      }
    }
    throw new IllegalStateException("no free loopback port from " + FIRST_PORT);
  }

  private static List<Path> postgresDirectories() {
    if (!Files.isDirectory(POSTGRES_VERSIONS)) {
      return List.of();
    }
    try (Stream<Path> versions = Files.list(POSTGRES_VERSIONS)) {
      return versions.sorted(Comparator.reverseOrder()).map(v -> v.resolve("bin")).toList();
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }
}
