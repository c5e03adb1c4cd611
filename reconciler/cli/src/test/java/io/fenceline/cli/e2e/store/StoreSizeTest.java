package io.fenceline.cli.e2e.store;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.engine.NodeConfig;
import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.store.Json;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.server.wiring.ServerConfig;
import io.fenceline.testkit.etcd.EtcdCluster;
import java.io.UncheckedIOException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Base64;
import org.awaitility.core.ConditionFactory;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** What keeps a real etcd small, and what happens when it is full all the same. */
@Timeout(300)
class StoreSizeTest {
  private static final String OFTEN = "--upkeep-seconds=0.5";
  private static final String FEW_REVISIONS = "--keep-revisions=10";
  private static final String SHORT_HISTORY = "--history-records=50";
  private static final String BALLAST = base64("ballast");

  @TempDir Path directory;

  @Test
  void aFullStoreIsNamedStillAnswersLeasesAndBackupsAndWorksOnceItHasRoom() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1, "--quota-backend-bytes=8000000");
        TestCluster cluster = new TestCluster(directory)) {
      cluster.start("n1", "--etcd=" + etcd.endpointList(), OFTEN);
      cluster.awaitReady();

      // The file grows by more than is written, and by how much depends on etcd's batching.
      patiently()
          .until(
              () ->
                  takes(etcd, 150_000)
                      && call(etcd, "/v3/maintenance/status", "{}").path("dbSize").asLong()
                          > 5_000_000);
      cluster.awaitOutput("status", "of its space quota", "etcdctl defrag");

      patiently().until(() -> !takes(etcd, 400_000));

      cluster.awaitOutput("status erp", "STALE", "NOSPACE", "alarm disarm");
      cluster.runLine("lease erp --site dc1").expect(Exit.DONE);
      cluster.runLine("backup " + directory.resolve("state.backup")).expect(Exit.DONE);
      assertThat(cluster.runLine("failover erp --to dc2").expect(Exit.UNKNOWN).out())
          .contains("NOSPACE", "Nothing was done");

      makeRoom(etcd);

      patiently().until(() -> cluster.runLine("status erp").exit() == Exit.DONE.code());
      cluster.awaitReady();
      assertThat(cluster.runLine("failover erp --to dc2").expect(Exit.DONE).out())
          .contains("generation 2");
    }
  }

  @Test
  @Tag("long")
  void theLeaderCompactsTrimsHistoryAndForgetsANodeThatNoPlanNames() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      String store = "--etcd=" + etcd.endpointList();
      cluster.start(
          forgetful(
              TestCluster.config(
                  cluster.serveArguments("lead", store, OFTEN, FEW_REVISIONS, SHORT_HISTORY))));
      NodeServer named = cluster.start("n1", store, "--no-lead");
      NodeServer spare = cluster.start("spare", store, "--no-lead");
      cluster.awaitReady();
      cluster.awaitOutput("status", "spare");
      long early = revision(etcd);
      named.close();
      patiently().until(() -> cluster.runLine("status").out().contains("n1 (SILENT"));
      spare.close();

      overfillHistory(cluster, etcd);

      patiently().until(() -> !holds(etcd, early));
      patiently().until(() -> !cluster.runLine("status").out().contains("spare"));
      assertThat(cluster.runLine("status").out()).contains("n1 (SILENT");
      assertThat(count(etcd, "members/")).isEqualTo(2);
    }
  }

  @Test
  @Tag("long")
  void noCompactLeavesEveryRevision() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      String store = "--etcd=" + etcd.endpointList();
      cluster.start("n1", store, OFTEN, FEW_REVISIONS, SHORT_HISTORY, "--no-compact");
      cluster.awaitReady();

      // Trimming shows that the leader has made its round.
      overfillHistory(cluster, etcd);

      assertThat(holds(etcd, 2)).isTrue();
    }
  }

  @Test
  @Tag("long")
  void compactionLetsThreeTimesTheQuotaBeWritten() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1, "--quota-backend-bytes=8000000");
        TestCluster cluster = new TestCluster(directory)) {
      cluster.start("n1", "--etcd=" + etcd.endpointList(), OFTEN, FEW_REVISIONS);
      cluster.awaitReady();

      for (int megabytes = 0; megabytes < 24; megabytes++) {
        long before = revision(etcd);
        for (int write = 0; write < 20; write++) {
          assertThat(takes(etcd, 50_000)).as("after %d MB", megabytes).isTrue();
        }
        // While the key is there, etcd counts as shared.
        deleteBallast(etcd);
        patiently().until(() -> !holds(etcd, before));
      }

      cluster.runLine("failover erp --to dc2").expect(Exit.DONE);
    }
  }

  private static void overfillHistory(TestCluster cluster, EtcdCluster etcd) {
    for (int round = 0; round < 35; round++) {
      cluster.runLine("pause erp --no-wait --reason round-" + round + ".").expect(Exit.DONE);
      cluster.runLine("resume erp --no-wait").expect(Exit.DONE);
    }
    patiently().untilAsserted(() -> assertThat(count(etcd, "history/")).isBetween(50L, 55L));
    assertThat(cluster.runLine("history erp --limit 500").out())
        .contains("round-34.", "round-15.")
        .doesNotContain("round-0.");
  }

  /** No flag sets how long a node is remembered. */
  private static ServerConfig forgetful(ServerConfig config) {
    NodeConfig node = config.node();
    HousekeepingConfig usual = node.housekeeping();
    HousekeepingConfig housekeeping =
        new HousekeepingConfig(
            usual.interval(),
            true,
            usual.keepRevisions(),
            usual.keepHistoryRecords(),
            Duration.ofSeconds(3));
    return new ServerConfig(
        new NodeConfig(node.name(), true, node.gitPollInterval(), housekeeping),
        config.git(),
        config.listen(),
        config.etcd(),
        config.dataDir(),
        config.execDir(),
        config.secretsDir(),
        config.pluginDir(),
        config.tokens(),
        config.reviews(),
        config.notifications());
  }

  /** What the error tells an operator to do. */
  private static void makeRoom(EtcdCluster etcd) {
    deleteBallast(etcd);
    etcd.compact(revision(etcd));
    etcd.post("/v3/maintenance/defragment", "{}");
    for (JsonNode alarm : call(etcd, "/v3/maintenance/alarm", "{}").path("alarms")) {
      etcd.post(
          "/v3/maintenance/alarm",
          "{\"action\":\"DEACTIVATE\",\"alarm\":\"NOSPACE\",\"memberID\":%s}"
              .formatted(alarm.path("memberID")));
    }
  }

  private static void deleteBallast(EtcdCluster etcd) {
    etcd.post("/v3/kv/deleterange", "{\"key\":\"" + BALLAST + "\"}");
  }

  private static boolean takes(EtcdCluster etcd, int bytes) {
    String put = "{\"key\":\"%s\",\"value\":\"%s\"}".formatted(BALLAST, base64("x".repeat(bytes)));
    return accepts(etcd, "/v3/kv/put", put, "database space exceeded");
  }

  private static boolean holds(EtcdCluster etcd, long revision) {
    String get = "{\"key\":\"AA==\",\"revision\":" + revision + "}";
    return accepts(etcd, "/v3/kv/range", get, "has been compacted");
  }

  private static boolean accepts(EtcdCluster etcd, String path, String body, String refusal) {
    try {
      etcd.post(path, body);
      return true;
    } catch (UncheckedIOException e) {
      assertThat(e).hasMessageContaining(refusal);
      return false;
    }
  }

  private static long revision(EtcdCluster etcd) {
    return call(etcd, "/v3/maintenance/status", "{}").at("/header/revision").asLong();
  }

  private static long count(EtcdCluster etcd, String prefix) {
    String range =
        "{\"key\":\"%s\",\"range_end\":\"%s\",\"count_only\":true}"
            .formatted(base64("/fenceline/" + prefix), base64("/fenceline/" + prefix + "~"));
    return call(etcd, "/v3/kv/range", range).path("count").asLong(0);
  }

  private static JsonNode call(EtcdCluster etcd, String path, String body) {
    return Json.MAPPER.readTree(etcd.post(path, body));
  }

  private static String base64(String text) {
    return Base64.getEncoder().encodeToString(text.getBytes(UTF_8));
  }

  private static ConditionFactory patiently() {
    return await().atMost(Duration.ofMinutes(2));
  }
}
