package io.fenceline.server.metrics;

import static io.fenceline.server.metrics.SampleStatuses.atStandby;
import static io.fenceline.server.metrics.SampleStatuses.plan;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.Tick;
import io.prometheus.metrics.model.snapshots.GaugeSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

/** What depends on time, on a clock that the test moves. */
class GaugeSetTest {
  private static final PlanName ERP = new PlanName("erp");
  private static final SiteName DC1 = new SiteName("dc1");

  private final SampleStatuses seen = new SampleStatuses();
  private Duration now = Duration.ofSeconds(-1000);
  private Duration countTakes = Duration.ZERO;
  private int counts;
  private final ClusterGauges view = new ClusterGauges(() -> now);

  @Test
  void gaugesOfTenThousandPlansTakeATwentiethOfTheTime() {
    seen.plans = IntStream.range(0, 10_000).mapToObj(i -> plan("p" + i, Phase.ACTIVE)).toList();
    countTakes = Duration.ofMillis(200);
    assertThat(read()).hasSizeBetween(20_000, 20_030).containsEntry("plans ACTIVE", 10_000.0);

    now = now.plusMillis(3799);
    seen.peerIsLive = false;
    assertThat(read()).as("what is cheap is fresh").containsEntry("node_up n2", 0.0);
    assertThat(counts).isOne();

    now = now.plusMillis(1);
    countTakes = Duration.ofSeconds(5);
    read();
    now = now.plusSeconds(10);
    read();
    assertThat(counts).as("a slow count serves for ten seconds at most").isEqualTo(3);
  }

  @Test
  void aNodeThatIsCutOffStopsExportingPlanGauges() {
    seen.viewAge = Duration.ofSeconds(15);
    assertThat(read())
        .containsEntry("quorum n1", 0.0)
        .containsEntry("leader n1", 0.0)
        .containsEntry("can_fail_over erp", 1.0);
    seen.viewAge = Duration.ofSeconds(16);
    assertThat(read())
        .containsOnlyKeys(
            "quorum n1",
            "leader n1",
            "view_age_seconds n1",
            "store_quota_used_ratio n1",
            "store_uncompacted n1");
  }

  @Test
  void gitIsStaleWhileItIsUnreadOrItsHeadIsNotAccepted() {
    assertThat(staleAfter(60)).isZero();
    seen.gitIsReachable = false;
    assertThat(staleAfter(60)).isEqualTo(60);
    seen.gitIsReachable = true;
    seen.head = "refused";
    assertThat(staleAfter(60)).isEqualTo(120);
    seen.head = "abc";
    assertThat(staleAfter(60)).isZero();
    seen.leader = null;
    assertThat(staleAfter(60)).isEqualTo(60);
  }

  @Test
  void findingsOfOneKindAreOneSeriesAndANodeThatNeverReportedIsDown() {
    seen.plans =
        List.of(
            plan(
                "erp",
                Phase.ACTIVE,
                atStandby(Code.SHIELD_DOWN, "one"),
                atStandby(Code.SHIELD_DOWN, "another"),
                atStandby(Code.DRIFT, ""),
                atStandby(Code.NODE_SILENT, "")));
    assertThat(read())
        .containsEntry("attention SHIELD_DOWN erp dc2", 1.0)
        .containsEntry("cannot_fail_over SHIELD_DOWN erp", 1.0)
        .containsEntry("shields_down", 1.0)
        .containsEntry("sites_drifted", 1.0)
        .containsEntry("node_up n3", 0.0)
        .containsEntry("nodes_silent", 1.0);
  }

  @Test
  void aDecommissionedSiteHasNoDebtAndItsNodeIsMissedOnlyIfAnotherPlanNeedsIt() {
    var gone = SampleStatuses.withoutDc2("erp", atStandby(Code.NODE_SILENT, ""));
    seen.plans = List.of(gone);
    assertThat(read())
        .containsEntry("sites_decommissioned", 1.0)
        .containsEntry("debts", 0.0)
        .containsEntry("nodes_silent", 0.0)
        .doesNotContainKeys("debt_age_seconds erp dc2", "node_up n3");

    seen.plans = List.of(gone, plan("crm", Phase.ACTIVE, atStandby(Code.NODE_SILENT, "")));
    assertThat(read()).containsEntry("node_up n3", 0.0);
  }

  @Test
  void aCountdownRunsOnByItselfAndStopsAtZero() {
    SelfFenceCountdowns countdowns = new SelfFenceCountdowns(() -> now);
    countdowns.set(ERP, DC1, Duration.ofSeconds(60));
    now = now.plusSeconds(45);
    assertThat(values(countdowns.read()).values()).containsExactly(15.0);
    now = now.plusSeconds(45);
    assertThat(values(countdowns.read()).values()).containsExactly(0.0);
    countdowns.set(ERP, DC1, null);
    assertThat(countdowns.read()).isEmpty();
  }

  @Test
  void aFailoverIsTimedFromTheRevokeThatBeganItsOutage() {
    FailoverTimes times = new FailoverTimes();
    assertThat(times.after(ERP, entry(Milestone.Kind.ACTIVE, 1, DC1, 5))).isEmpty();

    times.after(ERP, entry(Milestone.Kind.REVOKED, 2, DC1, 10));
    times.after(ERP, entry(Milestone.Kind.REVOKED, 3, null, 20));
    assertThat(times.after(ERP, entry(Milestone.Kind.GRANTED, 3, DC1, 30))).isEmpty();
    assertThat(times.after(ERP, entry(Milestone.Kind.ACTIVE, 3, DC1, 31)))
        .contains(Duration.ofSeconds(21));

    // Another leader ends the first of these, and begins the last.
    times.after(ERP, entry(Milestone.Kind.REVOKED, 4, DC1, 100));
    times.after(ERP, entry(Milestone.Kind.REVOKED, 5, DC1, 200));
    assertThat(times.after(ERP, entry(Milestone.Kind.ACTIVE, 5, DC1, 202)))
        .contains(Duration.ofSeconds(2));
    times.after(ERP, entry(Milestone.Kind.REVOKED, 6, DC1, 300));
    assertThat(times.after(ERP, entry(Milestone.Kind.ACTIVE, 7, DC1, 900))).isEmpty();
  }

  private double staleAfter(int seconds) {
    read();
    now = now.plusSeconds(seconds);
    return read().get("source_stale_seconds");
  }

  private Map<String, Double> read() {
    return values(
        view.read(
            seen.cluster(),
            visitor -> {
              counts++;
              now = now.plus(countTakes);
              seen.plans.forEach(visitor);
            }));
  }

  /** By the name and the labels' values. */
  private static Map<String, Double> values(List<MetricSnapshot> gauges) {
    Map<String, Double> values = new TreeMap<>();
    for (MetricSnapshot gauge : gauges) {
      for (var point : ((GaugeSnapshot) gauge).getDataPoints()) {
        var key = new StringBuilder(gauge.getMetadata().getName().replace("fenceline_", ""));
        point.getLabels().forEach(label -> key.append(' ').append(label.getValue()));
        values.put(key.toString(), point.getValue());
      }
    }
    return values;
  }

  private static HistoryEntry entry(Milestone.Kind kind, long generation, SiteName site, int at) {
    return new HistoryEntry(
        Tick.ZERO,
        Instant.EPOCH,
        HistoryEntry.Event.PROGRESS,
        "",
        site,
        "",
        "",
        null,
        "",
        "",
        new Generation(generation),
        List.of(),
        new Milestone(kind, null, "", Duration.ofSeconds(at), null),
        null,
        null);
  }
}
