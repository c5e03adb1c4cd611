package io.fenceline.drivers.postgres;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterAll;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Edits a running server's files without a reload, as an operator might. */
class StartCheckTest {
  private static final Map<Path, String> ORIGINALS = new HashMap<>();
  private static PostgresServer server;
  private static PostgresInstance instance;

  @BeforeAll
  static void start() throws IOException {
    server = PostgresServer.primary(ServerLocation.loopback(), "max_prepared_transactions = 5");
    server.query("select pg_create_physical_replication_slot('dc2')");
    instance = PostgresSites.instance(server);
    for (String name : List.of("postgresql.conf", "pg_hba.conf", "pg_ident.conf")) {
      ORIGINALS.put(
          server.dataDir().resolve(name), Files.readString(server.dataDir().resolve(name)));
    }
  }

  @AfterEach
  void restoreFiles() throws IOException {
    for (Map.Entry<Path, String> file : ORIGINALS.entrySet()) {
      Files.writeString(file.getKey(), file.getValue());
    }
  }

  @AfterAll
  static void stop() {
    server.close();
  }

  @Test
  void ordinaryPendingChangesAreNoProblem() throws IOException {
    server.append(
        "postgresql.conf",
        "shared_buffers = 32MB",
        "max_connections = 200",
        "listen_addresses = 'localhost'",
        "hot_standby = yes",
        "logging_collector = on",
        "default_tablespace = 'not_created_yet'",
        "shared_preload_libraries = 'plpgsql, \"$libdir/pgoutput\"'");
    server.append("pg_hba.conf", "hostssl all all 192.0.2.0/24 scram-sha-256");

    assertThat(StartCheck.asStandby(instance, deadline())).isEmpty();
    assertThat(ConfiguredSettings.read(instance.server(), deadline()).pendingRestart())
        .contains("shared_buffers", "max_connections")
        .doesNotContain("hot_standby");

    server.stop("fast");
    server.start();
    assertThat(server.query("show max_connections")).isEqualTo("200");
    restoreFiles();
    server.stop("fast");
    server.start();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          postgresql.conf | shared_buffers = lots                     | invalid value for shared_buffers
          postgresql.conf | primary_conninfo = password hunter2       | postgresql.conf line
          postgresql.conf | include 'absent.conf'                     | postgresql.conf line
          postgresql.conf | shared_preload_libraries = 'plpgsql,gone' | names gone, which is not installed
          postgresql.conf | shared_buffers = 7TB                      | would become 7.0 TiB, and the host has
          postgresql.conf | port = 1                                  | port would become 1,
          postgresql.conf | listen_addresses = ''                     | other sites cannot reach it
          postgresql.conf | wal_level = minimal                       | allows no replication
          postgresql.conf | max_connections = 3                       | reserved connections
          postgresql.conf | max_replication_slots = 0                 | lower than the server's 1 slots
          postgresql.conf | unix_socket_directories = '/absent'       | cannot write to /absent
          pg_hba.conf     | host all all all ldap hunter2             | pg_hba.conf line
          """)
  void namesWhatWouldKeepItFromStarting(String file, String line, String cause) {
    server.append(file, line);

    assertThat(StartCheck.inPresentRole(instance, deadline()))
        .singleElement()
        .extracting(WorkloadProblem::describe)
        .asString()
        .contains(cause)
        .doesNotContain("hunter2");
  }

  @Test
  void someSettingsMatterOnlyToAStandby() {
    server.append(
        "postgresql.conf",
        "hot_standby = false",
        "max_locks_per_transaction = 32",
        "recovery_target_name = 'before-upgrade'");

    assertThat(StartCheck.inPresentRole(instance, deadline())).isEmpty();
    assertThat(StartCheck.asStandby(instance, deadline()))
        .extracting(problem -> problem.cause().split(" ", -1)[0])
        .containsExactly("hot_standby", "recovery_target_name");
  }

  @Test
  void aStandbyCannotLowerALimitBeforeItsPrimary() {
    try (PostgresServer standby = server.newStandby(ServerLocation.loopback())) {
      standby.append(
          "postgresql.conf", "max_prepared_transactions = 0", "max_locks_per_transaction = 32");

      assertThat(StartCheck.inPresentRole(PostgresSites.instance(standby), deadline()))
          .extracting(problem -> problem.fix().split(";", -1)[0])
          .containsExactly(
              "set max_prepared_transactions = 5", "set max_locks_per_transaction = 64");
    }
  }

  @Test
  void checksTheModesOfTheKeyAndTheDataDirectory() {
    server.append("postgresql.conf", "ssl = on");
    assertThat(causes())
        .hasSize(2)
        .allMatch(cause -> cause.contains("missing, empty or unreadable"));

    inDataDir(
        "openssl req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=db"
            + " -keyout server.key -out server.crt && chmod 600 server.key");
    assertThat(causes()).isEmpty();

    inDataDir("openssl ecparam -name prime256v1 -genkey -out server.key");
    assertThat(causes()).singleElement().asString().contains("server.key is not the key of");

    inDataDir("chmod 644 server.key && chmod 755 .");
    List<String> causes = causes();
    inDataDir("chmod 700 .");
    assertThat(causes).hasSize(2);
    assertThat(causes.get(0)).endsWith("must have mode 0700 or 0750");
    assertThat(causes.get(1)).startsWith("the TLS key");
  }

  @Test
  void aBrokenUserMapMattersOnlyIfARuleUsesOne() {
    server.append("pg_ident.conf", "admins root");
    assertThat(causes()).isEmpty();

    server.append("pg_hba.conf", "local erp all peer map=admins");
    // PostgreSQL 14 has no view of its user maps.
    assertThat(causes())
        .hasSize(instance.directory().version().equals("14") ? 0 : 1)
        .allMatch(cause -> cause.contains("pg_ident.conf line"));
  }

  @Test
  void aMissingFileIsNamed() throws IOException {
    Path hba = server.dataDir().resolve("pg_hba.conf");
    Path aside = Files.move(hba, server.home().resolve("aside"));
    List<String> causes = causes();
    Files.move(aside, hba);

    assertThat(causes).containsExactly("PostgreSQL cannot read " + hba);
  }

  private static void inDataDir(String script) {
    server.run("/bin/sh", "-c", "cd " + server.dataDir() + " && PATH=/usr/bin:/bin && " + script);
  }

  private static List<String> causes() {
    return StartCheck.inPresentRole(instance, deadline()).stream()
        .map(WorkloadProblem::cause)
        .toList();
  }

  private static Deadline deadline() {
    return Deadline.after(PostgresSites.CALL_TIMEOUT);
  }
}
