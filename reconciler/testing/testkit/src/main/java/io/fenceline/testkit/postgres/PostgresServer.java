package io.fenceline.testkit.postgres;

import static java.nio.charset.StandardCharsets.ISO_8859_1;
import static java.util.stream.Collectors.joining;
import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.regex.Pattern;

/**
 * One server in a temporary directory, run as the postgres user when the test is root. It trusts
 * every connection. Its superuser and database are both {@code postgres}.
 */
public final class PostgresServer implements Database, AutoCloseable {
  /** The system property that chooses a major version, in place of the machine's own. */
  public static final String VERSION_PROPERTY = "postgres.version";

  static final Duration WAIT_TIMEOUT = ServerHome.WAIT_TIMEOUT;

  private final ServerLocation location;
  private final Path bin;
  private final ServerHome serverHome;
  private final Path home;
  private final List<Runnable> closers = new CopyOnWriteArrayList<>();

  private PostgresServer(ServerLocation location) {
    this.location = location;
    try {
      String version = System.getProperty(VERSION_PROPERTY);
      this.bin =
          version != null
              ? Services.postgresPrograms(version)
              : Objects.requireNonNull(
                  Services.program("pg_ctl", "postgresql").toRealPath().getParent());
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
    this.serverHome = ServerHome.create("fenceline-pg");
    this.home = serverHome.path();
  }

  /** A running primary of a new cluster. The lines are added to its postgresql.conf. */
  public static PostgresServer primary(ServerLocation location, String... configuration) {
    PostgresServer server = new PostgresServer(location);
    return server.setUp(
        () -> {
          server.run(
              "initdb",
              "-D",
              server.dataDir().toString(),
              "-U",
              "postgres",
              "-A",
              "trust",
              "--no-sync",
              "--locale=C",
              "-E",
              "UTF8",
              "--wal-segsize=1");
          // From PostgreSQL 18 a new cluster has checksums, with which it needs no hints for a
          // rewind.
          if (List.of(configuration).contains("wal_log_hints = off")
              && server
                  .run("pg_controldata", server.dataDir().toString())
                  .matches("(?s).*checksum version: +1.*")) {
            server.run("pg_checksums", "--disable", "--no-sync", server.dataDir().toString());
          }
          server.append("pg_hba.conf", "host all all all trust", "host replication all all trust");
          // Tests kill processes and never the kernel, so nothing needs to reach the disk.
          server.append(
              "postgresql.conf",
              "fsync = off",
              "shared_buffers = 16MB",
              "wal_log_hints = on",
              "wal_keep_size = 128MB");
          server.append("postgresql.conf", configuration);
        });
  }

  /** A new server that is streaming from this one. */
  public PostgresServer newStandby(ServerLocation where) {
    PostgresServer standby = new PostgresServer(where);
    return standby.setUp(
        () ->
            standby.run(
                "pg_basebackup",
                "-D",
                standby.dataDir().toString(),
                "-h",
                address(),
                "-p",
                String.valueOf(port()),
                "-U",
                "postgres",
                "--checkpoint=fast",
                "--no-sync",
                "--write-recovery-conf"));
  }

  private PostgresServer setUp(Runnable fillDirectory) {
    try {
      fillDirectory.run();
      append(
          "postgresql.conf",
          "port = " + port(),
          "listen_addresses = '" + address() + "'",
          "unix_socket_directories = '" + home + "'");
      start();
      if (isStandby()) {
        awaitAnswer("select status from pg_stat_wal_receiver", "streaming");
      }
      return this;
    } catch (RuntimeException e) {
      close();
      throw e;
    }
  }

  public Path dataDir() {
    return home.resolve("data");
  }

  /**
   * A directory of the server's user, removed on close. It holds the data directory and the log.
   */
  public Path home() {
    return home;
  }

  @Override
  public String address() {
    return location.address();
  }

  @Override
  public int port() {
    return location.port();
  }

  public String jdbcUrl() {
    return "jdbc:postgresql://"
        + (address().contains(":") ? "[" + address() + "]" : address())
        + ":"
        + port()
        + "/postgres?user=postgres";
  }

  /** The {@code with} field of this server's target in a plan. */
  public Map<String, Object> settings() {
    return Map.of("data_dir", dataDir().toString(), "port", port(), "host", address());
  }

  /** The same, as a YAML flow mapping. */
  public String settingsYaml() {
    return new TreeMap<>(settings())
        .entrySet().stream()
            .map(
                e ->
                    e.getKey()
                        + ": "
                        + (e.getValue() instanceof String text ? "\"" + text + "\"" : e.getValue()))
            .collect(joining(", ", "{", "}"));
  }

  /** Starts it in whatever shape its directory has, as a host that boots would. */
  public void start(String... options) {
    startAnd("--wait", options);
  }

  /** The same, without waiting to see whether it comes up. */
  public void launch() {
    startAnd("--no-wait");
  }

  private void startAnd(String waiting, String... options) {
    run(
        "pg_ctl",
        "start",
        waiting,
        "-D",
        dataDir().toString(),
        "-l",
        home.resolve("server.log").toString(),
        "-o",
        String.join(" ", options));
  }

  /** The mode is smart, fast or immediate. */
  public void stop(String mode) {
    run("pg_ctl", "stop", "-D", dataDir().toString(), "-m", mode);
  }

  /** Promotes it behind Fenceline's back. */
  public void promote() {
    run("pg_ctl", "promote", "-D", dataDir().toString());
  }

  /** Kills all its processes, as a power cut would, whoever started them. */
  public void kill() {
    serverHome.killProcesses();
  }

  /** Kills it and removes its start permit, as a reboot would. It is not started again. */
  public void reboot() {
    kill();
    removePermits();
  }

  /** The start permits that its configuration includes. */
  public List<Path> permits() {
    try {
      List<Path> permits = new ArrayList<>();
      for (Path config :
          List.of(dataDir().resolve("postgresql.conf"), home.resolve("postgresql.conf"))) {
        if (Files.isRegularFile(config)) {
          Pattern.compile("(?m)^include '(.*/fenceline-must-permit-[^'/]*)'")
              .matcher(Files.readString(config, ISO_8859_1))
              .results()
              .forEach(line -> permits.add(Path.of(line.group(1))));
        }
      }
      return permits;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  private void removePermits() {
    try {
      for (Path permit : permits()) {
        Files.deleteIfExists(permit);
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** A server that has been stopped outlives its pid file by a moment. */
  public boolean isRunning() {
    return Files.exists(dataDir().resolve("postmaster.pid")) && !processes().isEmpty();
  }

  public boolean isStandby() {
    return query("select pg_is_in_recovery()").equals("t");
  }

  /** Runs SQL over the Unix socket, which no network fault cuts. Gives a line a row. */
  @Override
  public String query(String sql) {
    return run(
        "psql",
        "-XAtqw",
        "-h",
        home.toString(),
        "-p",
        String.valueOf(port()),
        "-U",
        "postgres",
        "-d",
        "postgres",
        "-c",
        sql);
  }

  /** Waits until a query gives this answer. */
  public void awaitAnswer(String sql, String answer) {
    await(sql)
        .atMost(WAIT_TIMEOUT)
        .pollDelay(Duration.ZERO)
        .pollInterval(Duration.ofMillis(25))
        .ignoreExceptions()
        .until(() -> query(sql), answer::equals);
  }

  /** Adds lines to a file in the data directory. */
  public void append(String file, String... lines) {
    try {
      Files.write(dataDir().resolve(file), List.of(lines), StandardOpenOption.APPEND);
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Runs one of PostgreSQL's programs, or any by its absolute path, as the server's user. */
  public String run(String program, String... arguments) {
    List<String> words = ServerHome.launcher(location);
    words.add(bin.resolve(program).toString());
    words.addAll(List.of(arguments));
    return serverHome.run(words);
  }

  /** Its processes, whoever started them. */
  public List<ProcessHandle> processes() {
    return serverHome.processes();
  }

  /** Has something that uses the server closed before it. */
  public void onClose(Runnable closer) {
    closers.add(closer);
  }

  @Override
  public void close() {
    closers.forEach(Runnable::run);
    try {
      // Unlike a kill, this gives back its shared memory.
      stop("immediate");
    } catch (IllegalStateException notRunning) {
      kill();
    }
    removePermits();
    serverHome.delete();
  }
}
