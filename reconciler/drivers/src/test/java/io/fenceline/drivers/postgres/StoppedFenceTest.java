package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Call;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.IOException;
import java.nio.ByteBuffer;
import java.nio.channels.FileChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** Failovers in which the fenced server stays stopped, or in which a server cannot be queried. */
class StoppedFenceTest {
  private static final String ROWS = "select string_agg(id::text, ' ' order by id) from writes";

  @AutoClose private final PostgresPair pair = PostgresPair.start();
  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();
  private final PostgresDevice old = device(dc1);
  private final PostgresDevice next = device(dc2);
  private final List<Connection> sessions = new ArrayList<>();

  @AfterEach
  void closeSessions() throws SQLException {
    for (Connection session : sessions) {
      session.close();
    }
  }

  private Connection begin(PostgresServer server, String statement) throws SQLException {
    Connection session = DriverManager.getConnection(server.jdbcUrl());
    sessions.add(session);
    session.setAutoCommit(false);
    session.createStatement().execute(statement);
    return session;
  }

  private String fenceAndRead() {
    done(old.fence(call()));
    assertThat(old.check(call()).qualifier()).isEqualTo(Reading.Qualifier.STOPPED_BY_FENCE);
    assertThat(dc1.processes()).isEmpty();
    return old.position(call()).orElseThrow();
  }

  private void awaitReceived() {
    String end = dc1.query("select pg_current_wal_flush_lsn()");
    dc2.awaitAnswer("select pg_last_wal_receive_lsn() >= '" + end + "'", "t");
  }

  private void openManySubtransactions() throws SQLException {
    begin(
        dc1,
        "do $$ begin for i in 1..100 loop begin insert into writes values (-i); exception when unique_violation then null; end; end loop; end $$");
    dc1.query("checkpoint");
  }

  private static void reconfigure(PostgresServer server, String name, String value) {
    server.query("alter system set " + name + " = '" + value + "'");
    server.query("select pg_reload_conf()");
    server.awaitAnswer("show " + name, value);
  }

  @Test
  void aTurnBackKeepsUnloggedTablesAndAMoveNeedsNoStartOfTheOldOwner() {
    dc1.query("create unlogged table cache as select 1 as id");
    dc1.query("alter system set max_connections = 30");
    fenceAndRead();
    assertThat(done(old.unfence(call()))).isEqualTo("started as a primary");
    assertThat(dc1.query("select id, timeline_id from cache, pg_control_checkpoint()"))
        .isEqualTo("1|1");

    dc2.query("select pg_reload_conf()");
    dc1.query("insert into writes values (1)");
    dc2.awaitAnswer(ROWS, "1");
    dc1.query("alter system set max_connections = 20");
    dc1.append("postgresql.conf", "shared_preload_libraries = 'missing'");
    done(next.reach(following(dc1), fenceAndRead()));
    done(next.unfence(call()));

    assertThat(old.start(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(old.check(call()).qualifier()).isEqualTo(Reading.Qualifier.STOPPED_BY_FENCE);
    dc1.append("postgresql.conf", "shared_preload_libraries = ''");
    done(old.start(call()));
    done(old.standby(following(dc2), false));
    dc1.stop("fast");
    done(old.fence(call()));
    assertThat(old.check(call()).qualifier()).isEqualTo(Reading.Qualifier.STOPPED);
    assertThat(next.start(call()).detail()).contains("not fenced");
  }

  @Test
  void aPrimaryThatNeverOpensAsAStandbyStillSendsWhatTheStandbyLacks() throws SQLException {
    openManySubtransactions();
    dc2.stop("fast");
    dc1.query("insert into writes values (1)");
    dc1.kill();
    String position = fenceAndRead();
    done(next.start(call()));
    Call patient = following(dc1);
    assertThat(next.reach(patient, position).detail()).contains("bytes short of");
    assertThat(patient.deadline().remaining()).isGreaterThan(CALL_TIMEOUT.dividedBy(2));

    assertThat(done(old.startAsSource(call()))).contains("single-user mode");
    assertThat(dc1.isStandby()).isTrue();
    done(next.reach(following(dc1), position));
    done(next.unfence(call()));

    assertThat(dc2.query(ROWS)).isEqualTo("1");
    done(old.standby(following(dc2), false));
  }

  @Test
  void aFormerPrimaryThatNeverOpensIsFencedCatchesUpAndIsPromoted() throws SQLException {
    openManySubtransactions();
    dc1.query("insert into writes values (1)");
    awaitReceived();
    dc1.kill();
    done(next.reach(following(dc1), fenceAndRead()));
    done(next.unfence(call()));
    assertThat(done(old.start(call()))).contains("does not accept connections");
    assertThat(old.check(call()).durable()).isTrue();

    dc2.query("insert into writes values (2)");
    done(next.fence(call()));
    String position = next.position(call()).orElseThrow();
    done(next.startAsSource(call()));
    done(old.reach(following(dc2), position));
    done(old.unfence(call()));
    assertThat(dc1.query(ROWS)).isEqualTo("1 2");
  }

  @Test
  void aRecoveryInSingleUserModeThatIsCutShortLeavesNoPrimary() {
    fenceAndRead();
    DataDirectory directory = new DataDirectory(dc1.dataDir());
    for (String line : OfflineRecovery.GUARD) {
      AutoConf.remove(directory, OfflineRecovery.GUARD);
      AutoConf.append(directory, List.of(line));
      directory.delete(DataDirectory.STANDBY_SIGNAL);
      assertThatThrownBy(dc1::start).hasMessageContaining("could not start server");
    }
    AutoConf.append(directory, OfflineRecovery.GUARD);
    assertThat(old.check(call()).qualifier()).isEqualTo(Reading.Qualifier.STOPPED_BY_FENCE);
    done(old.start(call()));
    assertThat(dc1.isStandby()).isTrue();
  }

  @Test
  void thePositionIgnoresUnsentAndTornRecordsAndIsRefusedIfWalIsMissing() throws Exception {
    reconfigure(dc1, "wal_keep_size", "0");
    for (int i = 0; i < 4; i++) {
      dc1.query("create table filler" + i + " as select generate_series(1, 10000)");
      dc1.query("select pg_switch_wal()");
      awaitReceived();
      dc1.query("checkpoint");
    }
    // One record that spans several of the segments, some of them recycled.
    dc1.query("select pg_logical_emit_message(true, 'large', repeat('x', 2500000))");
    dc1.query("insert into writes values (1)");
    Lsn committed = Lsn.parse(dc1.query("select pg_current_wal_flush_lsn()"));
    awaitReceived();
    reconfigure(dc2, "primary_conninfo", "");
    dc2.awaitAnswer("select count(*) from pg_stat_wal_receiver", "0");
    begin(dc1, "insert into writes select generate_series(2, 1000)");
    dc1.awaitAnswer("select pg_current_wal_lsn() > '" + committed + "'::pg_lsn + 30000", "t");
    dc1.kill();
    String position = fenceAndRead();
    StoredWal stored = StoredWal.read(PostgresSites.instance(dc1), call().deadline());
    assertThat(stored.acknowledgedEnd().bytes())
        .isBetween(committed.bytes() - 100, committed.bytes());
    assertThat(stored.end().bytesPast(committed)).isGreaterThan(20000);

    Lsn torn = new Lsn(committed.bytes() + 10000);
    long segmentBytes = stored.wal().segmentBytes();
    Path wal = dc1.dataDir().resolve("pg_wal");
    try (FileChannel file =
        FileChannel.open(
            wal.resolve(stored.wal().history().walFile(torn, segmentBytes)),
            StandardOpenOption.WRITE)) {
      file.write(
          ByteBuffer.wrap("torn by a power cut".getBytes(UTF_8)), torn.bytes() % segmentBytes);
    }
    assertThat(StoredWal.read(PostgresSites.instance(dc1), call().deadline()).end().bytes())
        .isBetween(committed.bytes(), torn.bytes() + 20);
    assertThat(old.position(call())).contains(position);
    done(next.reach(following(dc1), position));
    done(next.unfence(call()));
    assertThat(dc2.query(ROWS)).isEqualTo("1");

    // A promotion makes no checkpoint, so pg_control may still have the old timeline's.
    dc2.query("insert into writes values (2)");
    Lsn onNewTimeline = Lsn.parse(dc2.query("select pg_current_wal_flush_lsn()"));
    dc2.kill();
    done(next.fence(call()));
    WalPosition promoted = WalPosition.parse(next.position(call()).orElseThrow());
    assertThat(promoted.last().timeline()).isEqualTo(2);
    assertThat(promoted.last().end().bytes()).isGreaterThanOrEqualTo(onNewTimeline.bytes() - 100);

    dc1.run("/bin/sh", "-c", "rm " + wal + "/0*");
    assertThatThrownBy(() -> old.position(call())).hasMessageContaining("missing or damaged");
  }

  @Test
  void aStandbyThatIsPausedDelayedAndFullIsPromotedWithEverything() throws SQLException {
    reconfigure(dc2, "recovery_min_apply_delay", "1h");
    dc2.query("select pg_wal_replay_pause()");
    dc1.query("insert into writes values (1)");
    String position = fenceAndRead();
    assertThatThrownBy(
            () -> {
              while (true) {
                begin(dc2, "select 1");
              }
            })
        .hasMessageContaining("too many clients");

    assertThat(next.check(call()).durable()).isTrue();
    assertThat(done(next.reach(following(dc1), position))).startsWith("received");
    assertThat(done(next.unfence(call()))).isEqualTo("promoted");
    assertThat(next.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    closeSessions();
    dc2.awaitAnswer(ROWS, "1");
  }

  @Test
  void aQueryThatBlocksReplayIsEndedForTheCatchUpAndForThePromotion() throws SQLException {
    reconfigure(dc2, "max_standby_streaming_delay", "-1");
    reconfigure(dc2, "max_standby_archive_delay", "-1");
    dc1.query("create table other (id int)");
    dc2.awaitAnswer("select count(*) from other", "0");
    begin(dc2, "select * from other");
    dc1.query("truncate other");
    dc2.awaitAnswer("select count(*) from pg_locks where not granted", "1");
    // A standby whose replay is blocked does not start another WAL receiver.
    signal(dc2, "TERM", dc2.query("select pid from pg_stat_wal_receiver"));
    dc2.awaitAnswer("select count(*) from pg_stat_wal_receiver", "0");
    dc1.query("insert into writes values (1)");
    String position = fenceAndRead();
    done(old.startAsSource(call()));
    done(next.reach(following(dc1), position));
    assertThat(dc2.query(ROWS)).isEqualTo("1");

    done(old.unfence(call()));
    done(next.standby(following(dc1), false));
    begin(dc2, "select * from other");
    dc1.query("truncate other; insert into writes values (2)");
    done(next.reach(following(dc1), fenceAndRead()));
    done(next.unfence(call()));
    assertThat(dc2.query(ROWS)).isEqualTo("1 2");
  }

  @Test
  @Tag("long")
  void aHangingRestoreCommandDoesNotHoldUpAPromotion() {
    dc1.query("insert into writes values (1)");
    dc2.awaitAnswer(ROWS, "1");
    reconfigure(dc2, "restore_command", "sleep 600");
    done(next.reach(following(dc1), fenceAndRead()));

    assertThat(done(next.unfence(call()))).contains("restore_command hung");

    assertThat(dc2.query(ROWS)).isEqualTo("1");
    dc2.query("select pg_reload_conf()");
    dc2.awaitAnswer("show restore_command", "sleep 600");
  }

  @Test
  void aStoppedServerIsNoProofWhileItCouldStillWrite() throws SQLException, IOException {
    Path data = dc1.dataDir();
    begin(dc1, "set application_name = 'orphan'");
    String backend =
        dc1.query("select pid from pg_stat_activity where application_name = 'orphan'");
    signal(dc1, "STOP", backend);
    dc1.run("/usr/bin/touch", data.resolve("standby.signal").toString());
    signal(dc1, "KILL", Files.readAllLines(data.resolve("postmaster.pid")).get(0));
    await().atMost(CALL_TIMEOUT).until(() -> dc1.processes().size() == 1);
    Files.delete(data.resolve("postmaster.pid"));
    assertThat(old.check(call()).detail()).contains("processes are still running");
    assertThatThrownBy(() -> old.position(call())).hasMessageContaining("primary");
    fenceAndRead();

    Path trigger = dc1.home().resolve("trigger");
    Files.createDirectory(data.resolve("conf.d"));
    Files.writeString(data.resolve("conf.d/a.conf"), "promote_trigger_file '" + trigger + "'\n");
    dc1.append("postgresql.conf", "include_dir = 'conf.d'");
    for (Path request : List.of(trigger, data.resolve("promote"))) {
      dc1.run("/usr/bin/touch", request.toString());
      assertThat(old.check(call()).state()).isEqualTo(FenceState.UNKNOWN);
      fenceAndRead();
      assertThat(request).doesNotExist();
    }

    // The plan names a stopped copy, and the real server is another.
    assertThat(device(dc1, Map.of("port", dc2.port())).check(call()).isMisconfigured()).isTrue();
  }
}
