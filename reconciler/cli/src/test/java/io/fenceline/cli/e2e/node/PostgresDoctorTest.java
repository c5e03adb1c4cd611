package io.fenceline.cli.e2e.node;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.net.InetSocketAddress;
import java.nio.channels.ServerSocketChannel;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

/** The doctor on a real node and real PostgreSQL servers. */
class PostgresDoctorTest {
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1: {node: n1, targets: [{name: db, driver: postgres, with: %s}]}
        dc2:
          node: n1
          targets:
            - {name: db, driver: postgres, with: %s}
            - {name: edge, role: shield, driver: exec, with: {command: switch, args: [dc2, edge]}}
      """;

  /** These come from the test's single node. */
  private static final Set<String> ABOUT_THE_CLUSTER = Set.of("EMBEDDED_STORE", "NO_OTHER_LEADER");

  @TempDir private Path directory;

  @Test
  void aHealthyPairHasNoFindingAndEachFaultHasOne() throws Exception {
    try (PostgresPair pair = PostgresPair.start("archive_mode = on", "archive_command = 'true'");
        TestCluster cluster = new TestCluster(directory)) {
      PostgresServer dc1 = pair.dc1();
      PostgresServer dc2 = pair.dc2();
      cluster.commit(PLAN.formatted(dc1.settingsYaml(), dc2.settingsYaml()), false);
      cluster.start("n1");
      cluster.awaitReady();
      // Sites may be tuned differently.
      configure(dc2, "work_mem = 9MB", "archive_command = 'true dc2'");
      awaitFindings(cluster);

      configure(dc1, "shared_buffers = 32MB", "archive_command = 'false hunter2'");
      dc1.query("create role app login; select pg_switch_wal()");
      Files.writeString(
          dc2.dataDir().resolve("pg_hba.conf"),
          "local all all trust\nhost all postgres all trust\n");
      configure(dc2, "synchronous_commit = off", "shared_preload_libraries = gone");
      awaitFindings(
          cluster,
          "ERROR CANNOT_RESTART dc2/db could not start again: shared_preload_libraries names gone,",
          "ERROR CANNOT_STREAM dc1/db could not be a standby of dc2: ",
          "ERROR ARCHIVE_FAILING dc1/db: archiving fails: ",
          "WARNING RESTART_PENDING dc1/db: the next restart will change shared_buffers",
          "WARNING SETTINGS_DIFFER a failover would change synchronous_commit: on at dc1/db; off at dc2/db",
          "WARNING SETTINGS_DIFFER a failover would change the roles that pg_hba.conf admits from no other host: none at dc1/db; app at dc2/db");
      assertThat(cluster.runLine("doctor").expect(Exit.NO).out())
          .contains("fix: add to dc2's pg_hba.conf", "fix: fenceline restart erp --site dc1")
          .doesNotContain("hunter2");

      // A site that is down is reported once, and not again by each site that cannot follow it.
      configure(dc1, "shared_buffers = 16MB", "archive_command = 'true'");
      dc1.query("create table more (); select pg_switch_wal()");
      dc2.stop("fast");
      awaitFindings(cluster, "dc2/db");
    }
  }

  /** Its address may belong to someone else by now. */
  @Test
  void noLoginIsSentToADecommissionedSite() throws Exception {
    try (PostgresPair pair = PostgresPair.start();
        TestCluster cluster = new TestCluster(directory);
        ServerSocketChannel reused = ServerSocketChannel.open()) {
      PostgresServer dc1 = pair.dc1();
      cluster.commit(PLAN.formatted(dc1.settingsYaml(), pair.dc2().settingsYaml()), false);
      cluster.start("n1");
      cluster.awaitReady();
      dc1.stop("fast");
      Files.move(dc1.dataDir(), dc1.home().resolve("destroyed"));
      cluster
          .runLine("failover erp --to dc2 --attest dc1 --accept-data-loss --reason fire")
          .expect(Exit.DONE);
      cluster.runLine("decommission erp --site dc1 --reason fire").expect(Exit.DONE);

      reused.bind(new InetSocketAddress(dc1.address(), dc1.port())).configureBlocking(false);
      awaitFindings(cluster, "NOTE DECOMMISSIONED");
      assertThat(reused.accept()).isNull();
    }
  }

  private static void configure(PostgresServer server, String... lines) {
    server.append("postgresql.conf", lines);
    server.query("select pg_reload_conf()");
  }

  /** Waits until there is exactly one finding for each text, in order. */
  private static void awaitFindings(TestCluster cluster, String... texts) {
    await()
        .atMost(Duration.ofMinutes(1))
        .untilAsserted(
            () -> {
              List<String> findings =
                  cluster
                      .runLine("doctor erp -o json")
                      .json()
                      .path("findings")
                      .valueStream()
                      .filter(one -> !ABOUT_THE_CLUSTER.contains(one.path("code").asString()))
                      .map(
                          one ->
                              String.join(
                                  " ",
                                  one.path("severity").asString(),
                                  one.path("code").asString(),
                                  one.path("message").asString()))
                      .toList();
              assertThat(findings)
                  .zipSatisfy(
                      List.of(texts), (finding, text) -> assertThat(finding).contains(text));
            });
  }
}
