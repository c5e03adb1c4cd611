package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.demote;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.move;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static io.fenceline.drivers.postgres.PostgresSites.startedAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import io.fenceline.testkit.postgres.WritingClient;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.attribute.PosixFilePermissions;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MoveTest {
  @AutoClose private final PostgresPair pair = PostgresPair.start();
  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void movesThereAndBackWithNothingLost(boolean withHost) {
    List<PostgresServer> turns = List.of(dc1, dc2, dc1, dc2, dc1);
    try (WritingClient client = pair.startWriting()) {
      client.awaitWrites(dc1, 10);
      for (int i = 1; i < turns.size(); i++) {
        PostgresServer from = turns.get(i - 1);
        PostgresServer to = turns.get(i);
        Map<String, Object> owner = new HashMap<>(to.settings());
        owner.keySet().removeIf(key -> key.equals("host") && !withHost);
        move(device(from), device(to));
        String started = startedAt(from);
        assertThat(device(from).route(following(owner)).kind()).isEqualTo(StandbyRoute.Kind.REJOIN);
        done(device(from).standby(following(owner), false));
        assertThat(startedAt(from)).isEqualTo(started);
        assertThat(device(from).readiness(following(owner))).matches(Readiness::ready);
        client.awaitWrites(to, 10);
      }
      assertThat(client.missingFrom(dc1)).isEmpty();
      assertThat(client.writersInTurn()).isEqualTo(turns);
    }
  }

  @Test
  void anUnresponsiveStandbyForcesAnImmediateStopAndStillGetsEveryWrite() {
    String receiver = dc2.query("select pid from pg_stat_wal_receiver");
    signal(dc2, "STOP", receiver);
    dc1.query("insert into writes select -generate_series(1, 200000)");
    PostgresDevice from = device(dc1, Map.of("fast_stop_seconds", 0.3));
    done(from.fence(call()));
    String position = from.position(call()).orElseThrow();
    assertThat(device(dc2).reach(call(Duration.ofSeconds(1)), position).kind())
        .isNotEqualTo(Outcome.Kind.DONE);

    signal(dc2, "CONT", receiver);
    done(from.startAsSource(call()));
    done(device(dc2).reach(call(), position));
    done(device(dc2).unfence(call()));
    assertThat(dc2.query("select count(*) from writes")).isEqualTo("200000");
    done(device(dc1).standby(following(dc2), false));
  }

  @Test
  void aCrashedOwnerGivesUpEveryAcknowledgedWriteAndRejoins() {
    try (WritingClient client = pair.startWriting()) {
      dc2.stop("fast");
      client.awaitWrites(dc1, 20);
      dc1.kill();
      demote(device(dc2));
      move(device(dc1), device(dc2));
      assertThat(client.missingFrom(dc2)).isEmpty();
      done(device(dc1).standby(following(dc2), false));
    }
  }

  @Test
  void anIdlePairMovesAtASegmentBoundary() {
    dc1.query("select pg_switch_wal()");
    dc1.stop("immediate");
    move(device(dc1), device(dc2));
    done(device(dc1).standby(following(dc2), false));
    move(device(dc2), device(dc1));
    done(device(dc2).standby(following(dc1), false));
  }

  @Test
  void aThirdSiteFollowsTheNewOwnerThroughItsSlot() {
    try (PostgresServer dc3 = dc1.newStandby(ServerLocation.loopback())) {
      move(device(dc1), device(dc2));
      dc3.query("alter system set primary_slot_name = 'dc3'");
      dc3.query("select pg_reload_conf()");
      dc3.awaitAnswer("show primary_slot_name", "dc3");
      assertThat(device(dc3).readiness(following(dc2)).ready()).isFalse();
      done(device(dc3).standby(following(dc2), false));
      dc2.query("insert into writes values (-1)");
      dc3.awaitAnswer("select id from writes", "-1");
    }
  }

  @Test
  void progressRanksStandbysByWhatTheyHoldWhileTheOwnerIsDead() {
    try (PostgresServer dc3 = dc1.newStandby(ServerLocation.loopback())) {
      assertThat(device(dc1).progress(call())).isEmpty();
      dc2.stop("fast");
      assertThat(device(dc2).progress(call())).isPresent();
      dc3.query("select pg_wal_replay_pause()");
      dc3.awaitAnswer("select pg_get_wal_replay_pause_state()", "paused");
      dc1.query("insert into writes values (-1)");
      String end = dc1.query("select pg_current_wal_flush_lsn()");
      dc3.awaitAnswer("select pg_last_wal_receive_lsn() >= '" + end + "'", "t");
      dc1.kill();
      dc2.start();

      assertThat(device(dc3).progress(call()).orElseThrow())
          .isGreaterThanOrEqualTo(Lsn.parse(end).bytes())
          .isGreaterThan(device(dc2).progress(call()).orElseThrow());
      done(device(dc3).unfence(call()));
      assertThat(dc3.query("select id from writes")).isEqualTo("-1");
    }
  }

  @Test
  void readinessMeasuresLagAndSeesBrokenReplication() {
    PostgresDevice standby = device(dc2);
    assertThat(standby.readiness(following(dc1))).matches(Readiness::ready);
    assertThat(device(dc1).readiness(following(dc2)).ready()).isFalse();
    dc2.query("alter system set wal_receiver_timeout = '2s'");
    dc2.query("select pg_reload_conf()");
    dc2.awaitAnswer(
        "select status, current_setting('wal_receiver_timeout') from pg_stat_wal_receiver",
        "streaming|2s");
    String receiver = dc2.query("select pid from pg_stat_wal_receiver");
    signal(dc2, "STOP", receiver);
    dc1.query("insert into writes select -generate_series(1, 20000)");
    await()
        .atMost(CALL_TIMEOUT)
        .until(
            () -> standby.readiness(following(dc1)),
            r -> !r.ready() && r.detail().contains("no message"));

    dc2.query("alter system set primary_conninfo = ''");
    dc2.query("select pg_reload_conf()");
    signal(dc2, "TERM", receiver);
    signal(dc2, "CONT", receiver);
    dc2.awaitAnswer("select count(*) from pg_stat_wal_receiver", "0");
    dc1.query("insert into writes select generate_series(1, 20000)");
    Readiness broken = standby.readiness(following(dc1));
    assertThat(broken.ready()).isFalse();
    assertThat(broken.detail()).startsWith("not streaming");
    assertThat(broken.lagBytes()).isGreaterThan(1_000_000);
    dc1.stop("immediate");
    assertThat(standby.readiness(following(dc1)).lagBytes()).isNull();
  }

  @Test
  void theReplicationPasswordLivesOnlyInAPrivateFile() throws IOException {
    String password = "p:a\\ss 'word";
    dc1.query("create role \"re'pl\" replication login password $$" + password + "$$");
    Files.writeString(
        dc2.dataDir().resolve("pg_hba.conf"),
        "local all all trust\nhost replication all all scram-sha-256\n");
    dc2.query("select pg_reload_conf()");
    move(device(dc1), device(dc2));
    PostgresDevice device =
        device(
            dc1,
            Map.of(
                "replication_user",
                "re'pl",
                "replication_password",
                HOST.store("replication", "mistyped")));
    Outcome refused = device.standby(following(dc2), false);
    assertThat(refused.kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(refused.detail())
        .contains("password authentication failed")
        .doesNotContain("mistyped");

    HOST.store("replication", password);
    done(device.standby(following(dc2), false));
    assertThat(dc1.query("show primary_conninfo")).contains("passfile=").doesNotContain("word");
    assertThat(Files.getPosixFilePermissions(dc1.dataDir().resolve(ReplicationLink.PASSFILE)))
        .isEqualTo(PosixFilePermissions.fromString("rw-------"));
  }
}
