package io.fenceline.testkit.postgres;

import static org.awaitility.Awaitility.await;

import io.fenceline.testkit.Services;
import java.io.IOException;
import java.io.UncheckedIOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A real PgBouncer in transaction mode, in a temporary directory. Its database {@link #DATABASE}
 * leads to a server's {@code postgres} database, and the user {@code postgres} needs no password.
 * The console's user {@link #ADMIN} does.
 */
public final class PgbouncerServer implements AutoCloseable {
  public static final String DATABASE = "erp";
  public static final String ADMIN = "admin";
  public static final String ADMIN_PASSWORD = "pa55word-of-the-pooler";

  private static final String CONFIGURATION =
      """
      [databases]
      %%include %1$s/databases.ini
      [pgbouncer]
      listen_addr = %2$s
      listen_port = %3$d
      unix_socket_dir = %1$s
      auth_type = hba
      auth_hba_file = %1$s/hba.conf
      auth_file = %1$s/users.txt
      admin_users = %4$s
      pool_mode = transaction
      max_client_conn = 500
      ignore_startup_parameters = extra_float_digits
      log_connections = 0
      log_disconnections = 0
      """;

  private static final String LOGINS =
      """
      local all all trust
      host pgbouncer all 0.0.0.0/0 scram-sha-256
      host pgbouncer all ::/0 scram-sha-256
      host all all 0.0.0.0/0 trust
      host all all ::/0 trust
      """;

  private final ServerLocation location;
  private final Path program = Services.program("pgbouncer", "pgbouncer");
  private final ServerHome serverHome = ServerHome.create("fenceline-pooler");
  private final Path home = serverHome.path();

  private PgbouncerServer(ServerLocation location) {
    this.location = location;
  }

  /** A running pooler that points at a server. The lines are added to its [pgbouncer] section. */
  public static PgbouncerServer start(
      ServerLocation location, String serverHost, int serverPort, String... configuration) {
    try {
      PgbouncerServer pooler = new PgbouncerServer(location);
      pooler.write(
          "pgbouncer.ini",
          CONFIGURATION.formatted(pooler.home, location.address(), location.port(), ADMIN)
              + String.join("\n", configuration)
              + "\n");
      pooler.write("hba.conf", LOGINS);
      pooler.write(
          "users.txt", "\"%s\" \"%s\"\n\"postgres\" \"\"\n".formatted(ADMIN, ADMIN_PASSWORD));
      pooler.write(
          "databases.ini",
          "; managed by fenceline\n%s = host=%s port=%d dbname=postgres\n"
              .formatted(DATABASE, serverHost, serverPort));
      pooler.start();
      return pooler;
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Starts it again after {@link #kill}, and returns once it answers. */
  public void start() {
    List<String> words = ServerHome.launcher(location);
    // The prefix may change the working directory, by which its process is found.
    words.addAll(List.of("env", "-C", home.toString(), program.toString(), "pgbouncer.ini"));
    try {
      Process process =
          new ProcessBuilder(words)
              .redirectErrorStream(true)
              .redirectOutput(ProcessBuilder.Redirect.appendTo(home.resolve("log").toFile()))
              .start();
      await()
          .atMost(ServerHome.WAIT_TIMEOUT)
          .pollDelay(Duration.ZERO)
          .pollInterval(Duration.ofMillis(10))
          .ignoreExceptions()
          .until(() -> !process.isAlive() || !console("SHOW VERSION").isEmpty());
      if (!process.isAlive()) {
        throw new IllegalStateException("PgBouncer did not start: " + log());
      }
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  /** Kills it, as a crash would. */
  public void kill() {
    serverHome.killProcesses();
  }

  public String address() {
    return location.address();
  }

  public int port() {
    return location.port();
  }

  /** The directory of its files and its Unix socket. */
  public Path home() {
    return home;
  }

  /** The file with the entry for {@link #DATABASE}. */
  public Path file() {
    return home.resolve("databases.ini");
  }

  public String jdbcUrl() {
    return "jdbc:postgresql://%s:%d/%s?user=postgres&prepareThreshold=0"
        .formatted(address().contains(":") ? "[" + address() + "]" : address(), port(), DATABASE);
  }

  /** The {@code with} field of its route. The secret must hold {@link #ADMIN_PASSWORD}. */
  public Map<String, Object> settings(String secretName) {
    return Map.of(
        "host", address(),
        "port", port(),
        "user", ADMIN,
        "password", Map.of("secret", secretName),
        "database", DATABASE,
        "file", file().toString());
  }

  /** The same as a YAML flow mapping, with the Unix socket, which needs no secret. */
  public String settingsYaml() {
    return "{host: \"%s\", port: %d, user: %s, database: %s, file: \"%s\"}"
        .formatted(home, port(), ADMIN, DATABASE, file());
  }

  /** The running pooler's {@code HOST:PORT} for {@link #DATABASE}. */
  public String pointsAt() {
    Map<String, String> row = databaseRow();
    return row.get("host") + ":" + row.get("port");
  }

  public boolean isPaused() {
    return "1".equals(databaseRow().get("paused"));
  }

  /** Runs a command over the Unix socket, which no network fault cuts, and gives its rows. */
  public List<Map<String, String>> console(String command) {
    List<String> words = new ArrayList<>();
    words.add(Services.program("psql", "postgresql").toString());
    words.addAll(List.of("-XAqw", "-P", "footer=off", "-h", home.toString()));
    words.addAll(List.of("-p", String.valueOf(port()), "-U", ADMIN, "-d", "pgbouncer"));
    words.addAll(List.of("-c", command));
    List<String[]> lines =
        serverHome.run(words).lines().map(line -> line.split("\\|", -1)).toList();
    List<Map<String, String>> rows = new ArrayList<>();
    for (String[] cells : lines.stream().skip(1).toList()) {
      Map<String, String> row = new HashMap<>();
      for (int i = 0; i < cells.length; i++) {
        row.put(lines.get(0)[i], cells[i]);
      }
      rows.add(row);
    }
    return rows;
  }

  public String log() {
    try {
      return Files.readString(home.resolve("log"));
    } catch (IOException e) {
      throw new UncheckedIOException(e);
    }
  }

  @Override
  public void close() {
    kill();
    serverHome.delete();
  }

  private Map<String, String> databaseRow() {
    return console("SHOW DATABASES").stream()
        .filter(row -> DATABASE.equals(row.get("name")))
        .findFirst()
        .orElseThrow();
  }

  private void write(String name, String text) throws IOException {
    Path file = Files.writeString(home.resolve(name), text);
    Files.setPosixFilePermissions(file, PosixFilePermissions.fromString("rw-r-----"));
    ServerHome.giveToServerUser(file);
  }
}
