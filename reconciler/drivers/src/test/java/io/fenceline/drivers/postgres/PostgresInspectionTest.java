package io.fenceline.drivers.postgres;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Inspection;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.postgres.ArchiveState.Status;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.FileTime;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PostgresInspectionTest {
  private static final String WRITE_A_SEGMENT =
      "select pg_logical_emit_message(false, 'test', ''), pg_switch_wal()";

  @Test
  void tellsTheStatesOfTheArchiveApart() throws IOException {
    try (PostgresServer server =
        PostgresServer.primary(ServerLocation.loopback(), "archive_mode = on")) {
      PostgresInstance instance = PostgresSites.instance(server);
      server.query(WRITE_A_SEGMENT);
      String first = awaitArchive(instance, Status.NO_COMMAND).oldest();

      // This command archives a file only once the test lets it.
      configure(server, "archive_command = 'until test -e ../%f; do sleep 0.05; done # hunter2'");
      awaitArchive(instance, Status.WORKING);
      makeOld(server, first);
      assertThat(awaitArchive(instance, Status.STUCK).problem().orElseThrow().describe())
          .contains("makes no progress", first);
      assertThat(inspect(server).toString()).contains("ARCHIVE_FAILING").doesNotContain("hunter2");

      server.query(WRITE_A_SEGMENT);
      Files.createFile(server.home().resolve(first));
      server.awaitAnswer("select archived_count from pg_stat_archiver", "1");
      String second = awaitArchive(instance, Status.WORKING).oldest();
      makeOld(server, second);
      awaitArchive(instance, Status.BEHIND);

      configure(server, "archive_command = 'false'");
      Files.createFile(server.home().resolve(second));
      server.query(WRITE_A_SEGMENT);
      awaitArchive(instance, Status.FAILING);

      configure(server, "archive_command = 'true'");
      server.query(WRITE_A_SEGMENT);
      assertThat(awaitArchive(instance, Status.WORKING).problem()).isEmpty();
    }
  }

  @Test
  void reportsSlotsPendingRestartsAndAStoppedServer() throws IOException {
    try (PostgresServer server =
        PostgresServer.primary(
            ServerLocation.loopback(),
            "wal_keep_size = 0",
            "max_wal_size = 4MB",
            "min_wal_size = 2MB")) {
      server.query("select pg_create_physical_replication_slot('gone', true)");
      assertThat(problems(server)).isEmpty();
      for (int i = 0; i < 6; i++) {
        server.query(WRITE_A_SEGMENT);
      }
      assertThat(problems(server))
          .singleElement()
          .asString()
          .contains("slot gone holds", "nothing reads it", "pg_drop_replication_slot('gone')");
      server.query("select pg_drop_replication_slot('gone')");

      String original = Files.readString(server.dataDir().resolve("postgresql.conf"));
      configure(server, "max_files_per_process = 999", "wal_log_hints = off");
      // From PostgreSQL 18, a new cluster has checksums.
      boolean checksums = server.query("show data_checksums").equals("on");
      assertThat(problems(server))
          .anyMatch(line -> line.contains("will change max_files_per_process, wal_log_hints"))
          .filteredOn(line -> line.contains("pg_rewind needs"))
          .hasSize(checksums ? 0 : 1);
      // PostgreSQL itself goes on showing a change as pending after its line has been deleted.
      Files.writeString(server.dataDir().resolve("postgresql.conf"), original);
      assertThat(problems(server)).isEmpty();

      server.stop("fast");
      assertThat(inspect(server).problems())
          .extracting(WorkloadProblem::kind)
          .containsExactly(WorkloadProblem.Kind.NOT_RUNNING);
    }
  }

  @Test
  void comparesWhatMattersAndNotHowItIsWritten() throws IOException {
    try (PostgresServer server =
        PostgresServer.primary(
            ServerLocation.loopback(),
            "shared_preload_libraries = '\"$libdir/plpgsql.so\", pgoutput'",
            "synchronous_standby_names = 'dc2'",
            "synchronous_commit = local")) {
      assertThat(inspect(server).settings()).containsEntry("the collation versions", "none");
      server.query(
          """
          create role readers; create role app login; create role report login in role readers;
          create role monitor login""");
      // A build without ICU, on a host with only the C locale, has no collation with a version.
      List<String> versioned =
          server
              .query(
                  "select oid::regcollation from pg_collation where collversion <> '' and collencoding in (-1, 6) limit 1")
              .lines()
              .toList();
      versioned.forEach(
          name -> server.query("create table names (name text collate " + name + " primary key)"));
      Files.writeString(
          server.dataDir().resolve("pg_hba.conf"),
          """
          local all all trust
          host all all 127.0.0.1/32 trust
          host replication all 192.0.2.0/24 scram-sha-256
          host erp app,+readers 192.0.2.0/24 scram-sha-256
          host all all all reject
          """);

      Map<String, String> settings = inspect(server).settings();
      assertThat(settings)
          .containsEntry("shared_preload_libraries", "pgoutput, plpgsql")
          .containsEntry("synchronous_standby_names", "set")
          .containsEntry("archiving", "archive_mode off")
          .containsEntry("the roles that pg_hba.conf admits from no other host", "monitor");
      assertThat(settings.get("the collation versions"))
          .matches(versioned.isEmpty() ? "none" : "\\d+(\\.\\d+)*");
      assertThat(settings.get("PostgreSQL's version")).matches("\\d+\\.\\d+");
    }
  }

  private static Inspection inspect(PostgresServer server) {
    return PostgresSites.device(server).inspect(PostgresSites.following(server));
  }

  private static List<String> problems(PostgresServer server) {
    return inspect(server).problems().stream().map(WorkloadProblem::describe).toList();
  }

  private static void configure(PostgresServer server, String... lines) {
    server.append("postgresql.conf", lines);
    server.query("select pg_reload_conf()");
  }

  private static void makeOld(PostgresServer server, String segment) throws IOException {
    Files.setLastModifiedTime(
        server.dataDir().resolve("pg_wal/archive_status/" + segment + ".ready"),
        FileTime.from(Instant.now().minusSeconds(300)));
  }

  private static ArchiveState awaitArchive(PostgresInstance instance, Status status) {
    return await()
        .atMost(PostgresSites.CALL_TIMEOUT)
        .until(
            () -> ArchiveState.read(instance.server(), Deadline.after(PostgresSites.CALL_TIMEOUT)),
            state -> state.status() == status);
  }
}
