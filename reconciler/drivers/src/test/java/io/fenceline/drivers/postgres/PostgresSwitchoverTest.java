package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.instance;
import static io.fenceline.drivers.postgres.PostgresSites.move;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static io.fenceline.drivers.postgres.PostgresSites.startedAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import io.fenceline.testkit.postgres.WritingClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.function.Supplier;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Planned failovers between two servers that share a WAL archive. */
class PostgresSwitchoverTest {
  @AutoClose
  private final PostgresPair pair =
      PostgresPair.start("archive_mode = on", "archive_command = 'true'", "wal_level = logical");

  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();
  private final Path archive = dc1.home().resolve("archive");

  /** An ordinary fence would crash the server at once. */
  private final PostgresDevice old = device(dc1, Map.of("fast_stop_seconds", 0.2));

  private final PostgresDevice next = device(dc2);

  /** dc1's command first runs the script "before", with which a test makes it fail or wait. */
  @BeforeEach
  void shareAnArchive() throws IOException {
    dc1.run("/bin/mkdir", archive.toString());
    beforeArchiving("");
    String copy = "test ! -f %1$s/%%f && cp \"$PWD/%%p\" %1$s/%%f".formatted(archive);
    reconfigure(dc1, "archive_command", "sh " + dc1.home().resolve("before") + " && " + copy);
    reconfigure(dc2, "archive_command", copy);
  }

  private void beforeArchiving(String script) throws IOException {
    Files.writeString(dc1.home().resolve("before"), script + "\n");
  }

  private static void reconfigure(PostgresServer server, String name, String value) {
    server.query("alter system set " + name + " = '" + value + "'");
    server.query("select pg_reload_conf()");
    server.awaitAnswer("show " + name, value);
  }

  /** Returns the names of the segments that it completed. */
  private static List<String> fillSegments(PostgresServer server, int count) {
    return server
        .query(
            "select pg_walfile_name(pg_switch_wal()) from (select pg_logical_emit_message(false, 'test', n::text) from generate_series(1, %d) n offset 0) filled"
                .formatted(count))
        .lines()
        .toList();
  }

  private List<String> archived() {
    return new DataDirectory(archive).list(".");
  }

  private static Outcome toTheEnd(Supplier<Outcome> step) {
    return await()
        .atMost(CALL_TIMEOUT)
        .pollInterval(Duration.ofMillis(1))
        .until(step::get, outcome -> outcome.kind() != Outcome.Kind.IN_PROGRESS);
  }

  private Outcome prepare() {
    return toTheEnd(() -> old.prepareSwitchover(following(dc2)));
  }

  private String stopCleanly() {
    return done(toTheEnd(() -> old.fenceCleanly(call())));
  }

  private void assertStopsCleanly() {
    assertThat(stopCleanly()).isEqualTo("stopped, and made a standby");
    assertThat(ControlData.stateOf(instance(dc1).directory()))
        .isEqualTo(ControlData.State.SHUT_DOWN);
    assertThat(old.check(call()).durable()).isTrue();
  }

  private void promoteWithoutStartingTheOldOwner() {
    done(next.reach(following(dc1), old.position(call()).orElseThrow()));
    done(next.unfence(call()));
  }

  private Outcome finishArchiving() {
    return toTheEnd(() -> old.finishArchiving(call()));
  }

  private void assertRefused(String cause) {
    String started = startedAt(dc1);
    assertThat(old.checkSwitchover(following(dc2)).obstacles())
        .extracting(WorkloadProblem::describe)
        .anySatisfy(obstacle -> assertThat(obstacle).contains(cause));
    assertThat(prepare().kind()).isEqualTo(Outcome.Kind.FAILED);
    dc1.query("insert into writes select coalesce(min(id), 0) - 1 from writes");
    assertThat(startedAt(dc1)).isEqualTo(started);
  }

  @Test
  void aBusyOwnerIsFlushedFirstAndASlowStopIsNotForced() throws IOException {
    try (WritingClient client = pair.startWriting()) {
      dc1.query("create table bulk as select generate_series(1, 100000)");
      client.awaitWrites(dc1, 10);
      assertThat(old.checkSwitchover(following(dc2)).obstacles()).isEmpty();
      String before = dc1.query("select pg_current_wal_lsn()");
      done(prepare());
      assertThat(dc1.query("select redo_lsn > '" + before + "' from pg_control_checkpoint()"))
          .isEqualTo("t");

      beforeArchiving("sleep 0.5");
      List<String> waiting = fillSegments(dc1, 3);
      assertThat(old.fenceCleanly(call(Duration.ofSeconds(1))).kind())
          .isEqualTo(Outcome.Kind.IN_PROGRESS);
      stopCleanly();
      assertThat(ControlData.stateOf(instance(dc1).directory()))
          .isEqualTo(ControlData.State.SHUT_DOWN);
      assertThat(archived()).containsAll(waiting);

      promoteWithoutStartingTheOldOwner();
      client.awaitWrites(dc2, 10);
      assertThat(client.missingFrom(dc2)).isEmpty();
      done(old.standby(following(dc2), false));
      assertThat(done(finishArchiving())).isEmpty();
    }
  }

  @Test
  void aDeadStandbyDoesNotHoldUpTheStop() {
    try (PostgresServer dc3 = dc1.newStandby(ServerLocation.loopback())) {
      reconfigure(dc1, "wal_sender_timeout", "0");
      String receiver = dc3.query("select pid from pg_stat_wal_receiver");
      signal(dc3, "STOP", receiver);
      // More than the socket holds, so that the sender is behind before the checkpoint.
      dc1.query("select pg_logical_emit_message(true, 'test', repeat('x', 20000000))");
      assertStopsCleanly();
      promoteWithoutStartingTheOldOwner();
      signal(dc3, "CONT", receiver);
    }
  }

  @Test
  void aServerThatIsStillShuttingDownIsFencedOnlyAfterItsCheckpoint() {
    String checkpointer =
        dc1.query("select pid from pg_stat_activity where backend_type = 'checkpointer'");
    String receiver = dc2.query("select pid from pg_stat_wal_receiver");
    signal(dc1, "STOP", checkpointer);
    assertThat(old.fenceCleanly(call(Duration.ofSeconds(1))).kind())
        .isEqualTo(Outcome.Kind.IN_PROGRESS);
    assertThat(old.check(call()).durable()).isFalse();
    assertThatThrownBy(() -> old.position(call())).hasMessageContaining("no end yet");

    // The shutdown now waits for dc2 to confirm the checkpoint.
    signal(dc2, "STOP", receiver);
    signal(dc1, "CONT", checkpointer);
    assertStopsCleanly();
    String position = old.position(call()).orElseThrow();
    signal(dc2, "CONT", receiver);
    await().atMost(CALL_TIMEOUT).until(() -> dc1.processes().isEmpty());
    assertThat(old.position(call())).contains(position);
  }

  @Test
  void aSilentDestinationStillGetsEveryWrite() {
    reconfigure(dc1, "wal_sender_timeout", "0");
    String receiver = dc2.query("select pid from pg_stat_wal_receiver");
    signal(dc2, "STOP", receiver);
    dc1.query("insert into writes values (1)");
    assertStopsCleanly();
    done(old.startAsSource(call()));
    signal(dc2, "CONT", receiver);
    move(old, next);
    assertThat(dc2.query("select id from writes")).isEqualTo("1");
  }

  @Test
  @Tag("long")
  void aLogicalClientThatLagsIsCutOffAndTheStopStaysClean() {
    reconfigure(dc1, "wal_sender_timeout", "0");
    dc1.query("select pg_create_logical_replication_slot('feed', 'test_decoding')");
    dc1.query("insert into writes select generate_series(1, 500000)");
    String client =
        "$(dirname $(readlink /proc/%d/exe))/pg_recvlogical -h %s -p %d -U postgres -d postgres -S feed --start -n -f -"
            .formatted(
                PidFile.read(instance(dc1).directory()).orElseThrow().pid(),
                dc1.home(),
                dc1.port());
    String slowly = "while test $(head -c 20000 | wc -c) != 0 && test -d %s; do sleep 0.1; done";
    dc1.run(
        "/bin/sh",
        "-c",
        "(%s | %s) </dev/null >/dev/null 2>&1 &".formatted(client, slowly.formatted(dc1.home())));
    dc1.awaitAnswer("select active from pg_replication_slots", "t");
    assertStopsCleanly();
    promoteWithoutStartingTheOldOwner();
    assertThat(dc2.query("select count(*) from writes")).isEqualTo("500000");
  }

  @Test
  @Tag("long")
  void aStuckSessionForcesTheStop() throws SQLException {
    try (Connection session = DriverManager.getConnection(dc1.jdbcUrl());
        ResultSet pid = session.createStatement().executeQuery("select pg_backend_pid()")) {
      pid.next();
      signal(dc1, "STOP", pid.getString(1));
      dc1.query("insert into writes values (1)");
      assertThat(stopCleanly()).contains("not clean", "sessions to end (pid " + pid.getString(1));
      assertThat(dc1.processes()).isEmpty();
    }
    move(old, next);
    assertThat(dc2.query("select id from writes")).isEqualTo("1");
  }

  @Test
  void aHungArchiveCommandEndsThePreparation() throws IOException {
    Path stuck = Files.createFile(dc1.home().resolve("stuck"));
    beforeArchiving("while test -e " + stuck + "; do sleep 0.1; done");
    PostgresInstance instance = instance(dc1);
    dc1.onClose(instance.server().pool()::close);
    SwitchoverPreparation preparation =
        new SwitchoverPreparation(
            new HandoverCheck(instance, new DiskCheck(instance.directory())),
            following(dc2),
            Duration.ofSeconds(3));
    fillSegments(dc1, 1);
    preparation.start();
    Outcome outcome = preparation.await(Deadline.after(CALL_TIMEOUT));
    assertThat(outcome.kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(outcome.detail()).contains("no progress for 3 s in archiving");

    Files.delete(stuck);
    done(prepare());
  }

  @Test
  @Tag("long")
  void anArchiveCommandThatHangsDuringTheStopLeavesNoGap() throws IOException {
    done(prepare());
    beforeArchiving("exec sleep 600");
    List<String> waiting = fillSegments(dc1, 2);
    assertThat(stopCleanly()).contains("not clean", "the archiver");
    promoteWithoutStartingTheOldOwner();
    beforeArchiving("");
    done(old.standby(following(dc2), false));
    done(finishArchiving());
    assertThat(archived()).containsAll(waiting);
  }

  @Test
  void aFailingArchiveRefusesTheMoveAndGetsItsFilesAfterAnUnplannedOne() throws IOException {
    for (PostgresServer server : List.of(dc1, dc2)) {
      reconfigure(server, "restore_command", "cp " + archive + "/%f %p");
    }
    reconfigure(dc1, "wal_keep_size", "0");
    beforeArchiving("exit 1");
    List<String> waiting = fillSegments(dc1, 4);
    dc1.awaitAnswer("select failed_count > 0 from pg_stat_archiver", "t");
    assertRefused("archiving fails");

    assertStopsCleanly();
    promoteWithoutStartingTheOldOwner();
    dc2.query("checkpoint");
    String ownersFile = fillSegments(dc2, 1).get(0);
    await().atMost(CALL_TIMEOUT).until(() -> archived().contains(ownersFile));
    done(old.start(call()));
    dc1.awaitAnswer(
        "select wait_event from pg_stat_activity where backend_type = 'startup'",
        "RecoveryRetrieveRetryInterval");
    assertThat(dc1.dataDir().resolve("pg_wal/00000002.history")).doesNotExist();

    done(old.standby(following(dc2), false));
    dc1.awaitAnswer("show restore_command", "cp " + archive + "/%f %p");
    dc1.query("checkpoint");
    Outcome down = finishArchiving();
    assertThat(down.kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(down.detail()).contains("not archived yet", "archive_command exited 1");

    beforeArchiving("");
    assertThat(done(finishArchiving())).startsWith("archived ");
    assertThat(archived()).containsAll(waiting);
    assertThat(done(finishArchiving())).isEmpty();
  }

  @Test
  void aCrashedOwnerArchivesWhatItSharesWithTheOwnerAndNothingDiverged() throws IOException {
    beforeArchiving("exit 1");
    List<String> shared = fillSegments(dc1, 3);
    dc1.query("insert into writes values (1)");
    dc2.awaitAnswer("select id from writes", "1");
    dc2.stop("fast");
    List<String> diverged = fillSegments(dc1, 3);
    dc1.kill();
    dc2.start("-c", "primary_conninfo=");
    done(old.fence(call()));
    done(next.unfence(call()));
    dc2.stop("fast");
    dc2.start();

    assertThat(done(old.standby(following(dc2), true))).contains("discarded");
    beforeArchiving("");
    done(finishArchiving());
    assertThat(archived()).containsAll(shared).doesNotContainAnyElementsOf(diverged);
  }

  @Test
  void aCrashedOwnerThatAcceptsNoConnectionRejoinsAndArchives() throws IOException, SQLException {
    beforeArchiving("exit 1");
    List<String> waiting;
    try (Connection session = DriverManager.getConnection(dc1.jdbcUrl())) {
      session.setAutoCommit(false);
      session
          .createStatement()
          .execute(
              "do $$ begin for i in 1..100 loop begin insert into writes values (-i); exception when unique_violation then null; end; end loop; end $$");
      dc1.query("checkpoint");
      waiting = fillSegments(dc1, 2);
      dc1.query("insert into writes values (1)");
      dc2.awaitAnswer("select id from writes", "1");
      dc1.kill();
    }
    // As if it had crashed just before it marked the segment.
    Files.delete(dc1.dataDir().resolve("pg_wal/archive_status/" + waiting.get(1) + ".ready"));
    done(old.fence(call()));
    promoteWithoutStartingTheOldOwner();

    assertThat(done(old.start(call()))).contains("does not accept connections");
    assertThat(old.route(following(dc2)).kind()).isEqualTo(StandbyRoute.Kind.REJOIN);
    done(old.standby(following(dc2), false));
    dc2.query("checkpoint");
    dc2.query("insert into writes values (2)");
    dc1.awaitAnswer("select sum(id) from writes", "3");
    beforeArchiving("");
    done(finishArchiving());
    assertThat(archived()).containsAll(waiting);
  }

  @Test
  void anOwnerThatCouldNotComeBackIsRefusedAndCanStillBeLeft() throws IOException {
    Path hba = dc2.dataDir().resolve("pg_hba.conf");
    String rules = Files.readString(hba);
    Files.writeString(hba, "local all all trust\n");
    dc2.query("select pg_reload_conf()");
    assertRefused("pg_hba.conf");
    Files.writeString(hba, rules);

    reconfigure(dc2, "archive_command", "");
    assertRefused("its archive_command is empty");

    dc1.append("postgresql.conf", "shared_preload_libraries = 'absent'");
    assertRefused("absent");

    String rows = dc1.query("select count(*) from writes");
    done(device(dc1).fence(call()));
    promoteWithoutStartingTheOldOwner();
    assertThat(dc2.query("select count(*) from writes")).isEqualTo(rows);
  }

  @Test
  void theCheckNamesUnloggedTablesAndLogicalSlots() {
    assertThat(old.checkSwitchover(following(dc2)).notCarried()).isEmpty();

    dc1.query("create unlogged table \"Cache\" (id serial)");
    dc1.query("select pg_create_logical_replication_slot('feed', 'pgoutput')");
    dc1.query("select pg_create_physical_replication_slot('dc3')");
    assertThat(old.checkSwitchover(following(dc2)).notCarried())
        .containsExactly(
            "the content of 1 unlogged table or sequence (postgres.public.\"Cache\")",
            "1 logical replication slot (feed)");
  }
}
