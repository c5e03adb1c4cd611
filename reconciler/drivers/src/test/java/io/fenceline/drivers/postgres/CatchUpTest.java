package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.demote;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.move;
import static io.fenceline.drivers.postgres.PostgresSites.startedAt;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class CatchUpTest {
  private static final String ROWS = "select string_agg(id::text, ' ' order by id) from writes";

  @AutoClose private final PostgresPair pair = PostgresPair.start();
  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();

  private static String fenceAndRead(PostgresServer server) {
    demote(device(server));
    return device(server).position(call()).orElseThrow();
  }

  /** Both are promoted at one position, so each has a timeline 2 of its own. */
  private void promoteBothSeparately() {
    move(device(dc1), device(dc2));
    done(device(dc1).unfence(call()));
    dc2.query("insert into writes values (2)");
    dc1.query("insert into writes values (1)");
  }

  private static void admitOnlyReplication(PostgresServer server) throws IOException {
    server.query("create role copier replication login password 'c0pier-word'");
    Files.writeString(
        server.dataDir().resolve("pg_hba.conf"),
        "local all all trust\nhost replication copier all scram-sha-256\n");
    server.query("select pg_reload_conf()");
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFormerPrimaryFetchesALaterTimelineWithoutItsSlot(boolean crashed) {
    dc1.query("alter system set primary_slot_name = 'dc1'");
    if (crashed) {
      dc1.kill();
    }
    move(device(dc1), device(dc2));
    dc2.query("insert into writes values (1)");
    String position = fenceAndRead(dc2);

    done(device(dc1).reach(following(dc2), position));

    assertThat(dc1.query(ROWS)).isEqualTo("1");
    assertThat(dc2.query("select count(*) from pg_replication_slots")).isEqualTo("0");
    done(device(dc1).reach(call(), position.replaceFirst(" with content .*", "")));
    done(device(dc1).unfence(call()));
    dc1.query("select pg_reload_conf()");
    dc1.awaitAnswer("show primary_slot_name", "dc1");
    done(device(dc2).standby(following(dc1), false));
  }

  @Test
  void fetchesFromAThirdStandbyWhileTheOwnerIsDead() {
    try (PostgresServer dc3 = dc1.newStandby(ServerLocation.loopback())) {
      dc2.stop("fast");
      dc1.query("insert into writes values (1)");
      dc3.awaitAnswer(ROWS, "1");
      dc1.kill();
      dc2.start();
      done(device(dc2).reach(following(dc3), device(dc3).position(call()).orElseThrow()));
      assertThat(dc2.query(ROWS)).isEqualTo("1");
    }
  }

  @Test
  void leavesAPrimaryAlone() throws IOException {
    move(device(dc1), device(dc2));
    dc2.query("insert into writes values (1)");
    String position = fenceAndRead(dc2);
    Files.delete(dc1.dataDir().resolve("standby.signal"));
    dc1.stop("fast");
    dc1.start();
    String started = startedAt(dc1);
    String config = Files.readString(dc1.dataDir().resolve(ReplicationLink.AUTO_CONF));
    assertThat(device(dc1).reach(following(dc2), position).detail()).contains("primary");
    assertThat(startedAt(dc1)).isEqualTo(started);
    assertThat(dc1.dataDir().resolve(ReplicationLink.AUTO_CONF)).hasContent(config);
  }

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void timelinesWithOneNumberDivergeInEveryCall(boolean superuserAdmitted) throws IOException {
    promoteBothSeparately();
    Map<String, Object> login = Map.of();
    if (!superuserAdmitted) {
      admitOnlyReplication(dc1);
      login =
          Map.of(
              "replication_user",
              "copier",
              "replication_password",
              HOST.store("copier", "c0pier-word"));
    }
    dc1.query("create table longer as select generate_series(1, 1000)");
    PostgresDevice twin = device(dc2, login);
    String shorter = fenceAndRead(dc2);
    assertThat(dc2.query("show primary_conninfo")).as("it must not stream yet").isEmpty();

    assertThat(twin.readiness(following(dc1)).detail()).contains("diverged from the owner's");
    assertThat(twin.standby(following(dc1), false).kind()).isEqualTo(Outcome.Kind.DIVERGED);
    assertThat(twin.reach(following(dc1), fenceAndRead(dc1)).kind())
        .isEqualTo(Outcome.Kind.DIVERGED);
    assertThat(device(dc1).reach(call(), shorter).kind()).isEqualTo(Outcome.Kind.DIVERGED);

    done(device(dc1).unfence(call()));
    assertThat(done(twin.standby(following(dc1), true))).startsWith("rebuilt");
    assertThat(dc2.query(ROWS)).isEqualTo("1");
    assertThat(twin.readiness(following(dc1))).matches(Readiness::ready);
  }

  @Test
  void timelinesWithOneNumberDivergeAfterTheirFirstSegmentIsRecycled() {
    promoteBothSeparately();
    for (PostgresServer server : List.of(dc1, dc2)) {
      server.query("alter system set wal_keep_size = 0");
      server.query("select pg_reload_conf()");
      for (int i = 0; i < 3; i++) {
        server.query("create table filler" + i + " (id int); select pg_switch_wal()");
      }
      server.query("checkpoint");
    }
    dc1.query("create table longer as select generate_series(1, 1000)");
    assertThat(device(dc2).standby(following(dc1), false).kind()).isEqualTo(Outcome.Kind.DIVERGED);
  }

  @Test
  void aTimelineWithTheSameNumberIsDetectedUnderALaterOne() {
    promoteBothSeparately();
    dc1.query("create table longer as select generate_series(1, 1000)");
    demote(device(dc1));
    done(device(dc1).unfence(call()));
    // By numbers and positions alone, dc2 is now an earlier part of dc1's history.
    assertThat(device(dc2).standby(following(dc1), false).kind()).isEqualTo(Outcome.Kind.DIVERGED);
  }

  @Test
  void divergenceIsDetectedAfterStreamingHasOverwrittenTheWal() {
    promoteBothSeparately();
    dc2.stop("fast");
    dc1.query("create table longer as select generate_series(1, 1000)");
    dc2.run("/usr/bin/touch", dc2.dataDir().resolve("standby.signal").toString());
    dc2.start();
    dc2.awaitAnswer("select pg_last_wal_receive_lsn() > pg_last_wal_replay_lsn()", "t");

    assertThat(device(dc2).readiness(following(dc1)).detail())
        .contains("diverged from the owner's");
    assertThat(device(dc2).standby(following(dc1), false).kind()).isEqualTo(Outcome.Kind.DIVERGED);
  }
}
