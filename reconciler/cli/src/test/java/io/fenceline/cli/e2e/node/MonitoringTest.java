package io.fenceline.cli.e2e.node;

import static java.util.stream.Collectors.toSet;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.e2e.operation.SelfFenceStatusTest;
import io.fenceline.cli.view.Exit;
import io.fenceline.server.metrics.Promtool;
import io.fenceline.server.metrics.Promtool.Case;
import io.fenceline.server.notify.FakeWebhookReceiver;
import io.fenceline.server.wiring.NodeServer;
import io.fenceline.testkit.TestCertificate;
import io.fenceline.testkit.etcd.EtcdCluster;
import io.fenceline.testkit.postgres.PostgresPair;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.regex.Pattern;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.io.TempDir;

/** What real nodes export and send, held against the shipped rules, dashboard and manual. */
@Timeout(300)
class MonitoringTest {
  private static final String AT_DC1 = "{plan=\"erp\",site=\"dc1\"}";

  @TempDir Path directory;
  private final List<String> scrapes = new ArrayList<>();

  @Test
  void aPeerThatIsDownAndALostQuorumFireDifferentAlerts() throws Exception {
    try (EtcdCluster etcd = EtcdCluster.start(1);
        TestCluster cluster = new TestCluster(directory)) {
      NodeServer node = cluster.start("n1", "--etcd=" + etcd.endpointList());
      NodeServer peer = cluster.start("n2", "--etcd=" + etcd.endpointList(), "--no-lead");
      String[] well = {"can_fail_over{plan=\"erp\"} 1", "node_up{node_name=\"n2\"} 1"};
      List<String> both = List.of(scrape(cluster, node, well), scrape(cluster, peer, well));
      peer.close();
      String peerDown = scrape(cluster, node, "node_up{node_name=\"n2\"} 0");
      etcd.freeze(0);
      String noQuorum = scrape(cluster, node, "quorum{node_name=\"n1\"} 0");
      etcd.thaw(0);

      Promtool.expect(
          directory,
          Case.scraped("well", both, 20),
          Case.scraped("peer down", List.of(peerDown), 20, "FencelinePeerDown{node_name=\"n2\"}"),
          Case.scraped("no quorum", List.of(noQuorum), 20, "FencelineNoQuorum"));
    }
  }

  @Test
  void aFailoverIsMeasuredAndToldWhileOneReceiverHangs() throws Exception {
    try (FakeWebhookReceiver webhook = new FakeWebhookReceiver();
        FakeWebhookReceiver slack = new FakeWebhookReceiver();
        TestCluster cluster = new TestCluster(directory)) {
      slack.status = FakeWebhookReceiver.HANGS;
      webhook.status = 503;
      cluster.commit(SelfFenceStatusTest.BACKED, false);
      NodeServer node =
          cluster.start(
              "n1",
              "--notify-url-file=" + file("url", webhook.url()),
              "--notify-secret-file=" + file("key", "a key of enough bytes"),
              "--notify-slack-url-file=" + file("slack", slack.url()));
      String well =
          scrape(
              cluster, node, "can_fail_over{plan=\"erp\"} 1", "self_fence_armed{plan=\"erp\"} 1");
      assertThat(value(well, "self_fence_remaining_seconds" + AT_DC1)).isBetween(1.0, 60.0);
      webhook.status = 204;

      cluster.createFlagFile("dc1.db.fence-fails");
      cluster.runLine("failover erp --to dc2 --no-wait --reason drill").expect(Exit.DONE);
      String failed = scrape(cluster, node, "attention{code=\"FENCE_FAILED\"");
      cluster.createFlagFile("dc1.dark");
      scrape(cluster, node, "self_fence_wait_seconds{plan=\"erp\"}");
      cluster.runLine("attest erp --site dc1 --reason burnt").expect(Exit.DONE);
      scrape(cluster, node, "failover_seconds_count 1", "debt_age_seconds" + AT_DC1);
      String dark = scrape(cluster, node, "attention{code=\"SITE_DOWN\"", "debts 1");
      cluster.deleteFlagFile("dc1.db.fence-fails");
      cluster.deleteFlagFile("dc1.dark");

      await()
          .atMost(Duration.ofMinutes(2))
          .untilAsserted(
              () ->
                  assertThat(webhook.events())
                      .extracting(event -> event.path("event").asString())
                      .containsSubsequence(
                          "NODE_STARTED", "REVOKED", "ATTESTED", "COMPLETED", "DEBT_CLEARED")
                      .doesNotContain("PROGRESS", "SELF_FENCING"));
      assertThat(webhook.events())
          .anyMatch(event -> event.toString().matches(".*REVOKED.*erp.*dc1.*oncall.*drill.*"));
      assertThat(slack.requests.get(0).json().path("text").asString()).contains("n1 has started");
      assertThat(value(scrape(cluster, node), "notifications_delivered_total{receiver=\"slack\"}"))
          .isZero();

      String stuck = "FencelineFailoverStuck{plan=\"erp\"}";
      Promtool.expect(
          directory,
          Case.scraped("well", List.of(well), 20),
          Case.scraped("failed", List.of(failed), 3, "FencelineFenceFailed" + AT_DC1, stuck),
          Case.scraped("dark", List.of(dark), 3, "FencelineSiteDown{site=\"dc1\"}"));
      Promtool.run(
          String.join("\n", ours(failed, "(# \\w+ )?").toList()) + "\n", "check", "metrics");
    }
    scrapeAReplicatedPlan();
    everyNameInTheRulesTheDashboardAndTheManualWasExported();
  }

  private void scrapeAReplicatedPlan() throws Exception {
    try (PostgresPair pair = PostgresPair.start();
        EtcdCluster etcd = EtcdCluster.startInstalled();
        TestCluster cluster =
            new TestCluster(Files.createDirectory(directory.resolve("replicated")))) {
      cluster.commitPlanOf(pair, "sync");
      Path authority = TestCertificate.selfSigned(directory, "git-ca").certificateFile();
      NodeServer node =
          cluster.start("n1", "--etcd=" + etcd.endpointList(), "--git-ca-file=" + authority);
      scrape(cluster, node, "lossless{mode=\"sync\",plan=\"erp\"} 1");
      cluster.runLine("token create visitor --role viewer --expires 1d").expect(Exit.DONE);
      cluster.awaitReady();
      cluster.runLine("drill erp").expect(Exit.DONE);
      scrape(
          cluster,
          node,
          "drill_passed{plan=\"erp\"} 1",
          "drill_lag_seconds{plan=\"erp\"} 0",
          "store_quota_used_ratio",
          "certificate_expiry_timestamp_seconds");
      pair.dc2().stop("fast");
      scrape(
          cluster,
          node,
          "lossless{mode=\"sync\",plan=\"erp\"} 0",
          "replication_lag_seconds{plan=\"erp\"}");
    }
  }

  private void everyNameInTheRulesTheDashboardAndTheManualWasExported() throws IOException {
    Map<String, Set<String>> labels = new HashMap<>();
    ours(String.join("", scrapes), "")
        .forEach(
            line ->
                labels
                    .computeIfAbsent(line.split("[{ ]", 2)[0], name -> new HashSet<>())
                    .addAll(found("(\\w+)=\"", line)));
    for (String query : Promtool.expressions()) {
      Set<String> names = found("(fenceline_\\w+)", query);
      assertThat(labels.keySet()).as(query).containsAll(names);
      // Prometheus adds these.
      Set<String> known = new HashSet<>(Set.of("installation", "job", "instance"));
      names.forEach(name -> known.addAll(labels.get(name)));
      assertThat(known).as(query).containsAll(found("(\\w+)[!=~]+\"", query));
      for (String list : found("\\b(?:by|on) \\(([^)]*)\\)", query)) {
        assertThat(known).as(query).containsAll(found("(\\w+)", list));
      }
    }
    String manual =
        Files.readString(
            Path.of(System.getProperty("fenceline.root"), "docs/reference/metrics.md"));
    String table = manual.substring(manual.indexOf("## Metrics"), manual.indexOf("## Events"));
    assertThat(found("`(\\w+)`", String.join(" ", found("(?m)^\\| (`[^|]*)", table))))
        .isEqualTo(
            labels.keySet().stream()
                .map(name -> name.replaceAll("^fenceline_|_(bucket|count|sum|max)$", ""))
                .collect(toSet()));
  }

  /** The first scrape that has lines which begin so. */
  private String scrape(TestCluster cluster, NodeServer node, String... wanted) {
    String scrape =
        await()
            .atMost(Duration.ofMinutes(2))
            .until(
                () -> cluster.metrics(node),
                text -> Stream.of(wanted).allMatch(line -> text.contains("\nfenceline_" + line)));
    scrapes.add(scrape);
    return scrape;
  }

  private Path file(String name, String text) throws IOException {
    return Files.writeString(directory.resolve(name), text + "\n");
  }

  private static Stream<String> ours(String scrape, String prefix) {
    return scrape.lines().filter(Pattern.compile("^" + prefix + "fenceline_").asPredicate());
  }

  private static double value(String scrape, String series) {
    return Double.parseDouble(
        found("\nfenceline_" + Pattern.quote(series) + " (\\S+)", scrape).iterator().next());
  }

  private static Set<String> found(String pattern, String text) {
    return Pattern.compile(pattern).matcher(text).results().map(m -> m.group(1)).collect(toSet());
  }
}
