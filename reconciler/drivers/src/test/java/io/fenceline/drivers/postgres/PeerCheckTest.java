package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.postgres.PostgresSites.HOST;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.move;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.WorkloadProblem;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class PeerCheckTest {
  private static final String REPLICATOR = "host replication replicator all scram-sha-256";

  /** The first primary has no primary_conninfo, and the superuser may not replicate. */
  @Test
  void aPrimaryFindsItsReplicationRoleAndThenStreamsWithIt() throws IOException {
    try (PostgresPair pair = PostgresPair.start()) {
      PostgresServer dc1 = pair.dc1();
      PostgresServer dc2 = pair.dc2();
      PostgresDevice device = device(dc1);
      assertThat(device.inspectPeer(following(dc2))).isEmpty();
      assertThat(device(dc2).inspectPeer(following(dc1))).isEmpty();

      dc1.query("create role replicator login replication password 'hunter2'");
      dc2.awaitAnswer("select count(*) from pg_roles where rolname = 'replicator'", "1");
      allow(dc2);
      awaitProblem(device, dc2, "pg_hba.conf, and reload: host replication replicator");
      allow(dc2, REPLICATOR);
      awaitProblem(device, dc2, "no password supplied", "put replicator's password in the .pgpass");
      awaitProblem(
          device(dc1, Map.of("replication_password", HOST.store("wrong", "hunter2-old"))),
          dc2,
          "password authentication failed",
          "with.replication_password");

      dc1.query("create role backup login replication");
      device = device(dc1, Map.of("replication_password", HOST.store("right", "hunter2")));
      awaitProblem(device, dc2, "pg_rewind must log in", "host postgres postgres");
      allow(dc2, REPLICATOR, "host all postgres all trust");
      awaitNoProblem(device, dc2);

      move(device, device(dc2));
      done(device.standby(following(dc2), false));
      dc2.awaitAnswer(
          "select usename from pg_stat_replication where state = 'streaming'", "replicator");
    }
  }

  @Test
  void findsWhatElseKeepsAServerFromFollowing() throws IOException {
    try (PostgresPair pair = PostgresPair.start("max_replication_slots = 1");
        PostgresServer stranger = PostgresServer.primary(ServerLocation.loopback())) {
      PostgresServer dc1 = pair.dc1();
      PostgresServer dc2 = pair.dc2();
      PostgresDevice device = device(dc1);
      awaitProblem(device, stranger, "is of another cluster");
      stranger.stop("immediate");
      awaitProblem(device, stranger, "no answer", "check that the server at there runs");
      assertThat(device.inspectPeer(following(Map.of("data_dir", "/absent"))))
          .extracting(WorkloadProblem::fix)
          .containsExactly("set with.host on there's target");

      dc2.append("postgresql.conf", "max_connections = 120", "full_page_writes = off");
      dc2.stop("fast");
      dc2.start();
      awaitProblem(device, dc2, "max_connections of 100 is lower than there's 120");
      // A primary restarts before it follows, so the change in its file is enough.
      dc1.append("postgresql.conf", "max_connections = 120");
      awaitProblem(device, dc2, "full_page_writes");
      dc2.append("postgresql.conf", "full_page_writes = on");

      // A WAL receiver finds its password under the database name "replication".
      dc1.query("create role replicator login replication password 'hunter2'");
      Path passwords = dc1.home().resolve("passwords");
      dc1.run("/bin/sh", "-c", "umask 77; echo '*:*:replication:replicator:hunter2' >" + passwords);
      dc1.append(
          "postgresql.conf", "primary_conninfo = 'user=replicator passfile=" + passwords + "'");
      dc1.query("select pg_reload_conf()");
      allow(dc2, REPLICATOR, "host all postgres all trust");
      awaitNoProblem(device, dc2);

      dc1.append("postgresql.conf", "primary_slot_name = dc1");
      dc2.query("select pg_create_physical_replication_slot('dc1')");
      awaitNoProblem(device, dc2);
      dc2.query(
          "select pg_drop_replication_slot('dc1'), pg_create_physical_replication_slot('other')");
      awaitProblem(device, dc2, "no room for the replication slot dc1");

      // The stream itself takes the only WAL sender, and leaves none for readiness.
      dc1.append("postgresql.conf", "max_wal_senders = 1");
      dc1.stop("fast");
      dc1.start();
      dc2.query("select pg_reload_conf()");
      dc1.awaitAnswer("select state from pg_stat_replication", "streaming");
      awaitProblem(device(dc2), dc1, "raise max_wal_senders");
    }
  }

  @Test
  void onlyTheRolesForReplicationAreTakenFromAPasswordFile(@TempDir Path home) throws IOException {
    Files.writeString(
        home.resolve(".pgpass"),
        """
        #*:*:*:retired:a
        db:5432:erp:app:b
        \\:\\:1:5432:replication:replicator:c:d
        *:*:*:*:e
        *:*:*:short
        *:*:*:backup:f
        """);

    assertThat(ReplicationRoles.inPasswordFile(home)).containsExactly("replicator", "backup");
  }

  /** Replaces the rules for other hosts. */
  private static void allow(PostgresServer server, String... rules) throws IOException {
    Files.writeString(server.dataDir().resolve("pg_hba.conf"), "local all all trust\n");
    server.append("pg_hba.conf", rules);
    server.query("select pg_reload_conf()");
  }

  private static void awaitProblem(PostgresDevice device, PostgresServer peer, String... words) {
    await()
        .atMost(PostgresSites.CALL_TIMEOUT)
        .untilAsserted(
            () ->
                assertThat(problems(device, peer))
                    .singleElement()
                    .asString()
                    .contains(words)
                    .doesNotContain("hunter2"));
  }

  private static void awaitNoProblem(PostgresDevice device, PostgresServer peer) {
    await()
        .atMost(PostgresSites.CALL_TIMEOUT)
        .untilAsserted(() -> assertThat(problems(device, peer)).isEmpty());
  }

  private static List<String> problems(PostgresDevice device, PostgresServer peer) {
    return device.inspectPeer(following(peer)).stream().map(WorkloadProblem::describe).toList();
  }
}
