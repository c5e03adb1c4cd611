package io.fenceline.server.metrics;

import io.fenceline.core.drill.DrillStatus;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.engine.api.DecommissionedNodes;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.EnumMap;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Turns the plans' statuses into gauges, for {@link ClusterGauges}. A healthy plan has only two or
 * three series, so that 10,000 plans can be scraped. Each problem adds a series while it lasts.
 */
final class PlanGauges {
  private final GaugeSet gauges = new GaugeSet();
  private final Instant now;
  private final Map<Phase, Integer> states = new EnumMap<>(Phase.class);
  private final Set<NodeName> missedNodes = new HashSet<>();
  private final DecommissionedNodes decommissionedNodes = new DecommissionedNodes();
  private int decommissioned;
  private int degraded;
  private int debts;
  private long drifted;
  private long shieldsUp;
  private long shieldsDown;

  /**
   * What was counted.
   *
   * @param missedNodes silent nodes that a plan needs, including any that never sent a heartbeat
   */
  record Result(
      List<MetricSnapshot> gauges, Set<NodeName> missedNodes, Set<NodeName> decommissionedNodes) {}

  PlanGauges(Instant now) {
    this.now = now;
  }

  void add(PlanStatus status) {
    String plan = status.plan().value();
    states.merge(status.state(), 1, Integer::sum);
    degraded += status.fencingHealth() == PlanStatus.Health.DEGRADED ? 1 : 0;
    drifted += sitesWith(status, Finding.Code.DRIFT);
    shieldsDown += sitesWith(status, Finding.Code.SHIELD_DOWN);
    gauges
        .family("plan_state", "1, with the state and the owner of the plan")
        .set(1, "plan", plan, "state", status.state().name(), "owner", text(status.owner()));
    gauges
        .family("can_fail_over", "Whether a failover of the plan would go through now")
        .flag(status.canFailOver(), "plan", plan);
    decommissionedNodes.add(status);
    addFindings(status);
    addReplication(plan, status.replication());
    addSelfFence(plan, status.selfFence());
    addDrill(plan, status.drill());
    status.sites().forEach((name, site) -> addSite(plan, name, site));
  }

  Result finish() {
    for (Phase phase : Phase.values()) {
      if (phase != Phase.RETIRED) {
        gauges
            .family("plans", "Plans by state")
            .set(states.getOrDefault(phase, 0), "state", "" + phase);
      }
    }
    gauges.family("plans_degraded", "Plans whose fencing health is DEGRADED").set(degraded);
    gauges.family("debts", "Fences owed by sites that are not decommissioned").set(debts);
    gauges
        .family("sites_decommissioned", "Sites that will never return, and are not proven fenced")
        .set(decommissioned);
    gauges
        .family("sites_drifted", "Sites found running that do not own their plan")
        .set((double) drifted);
    gauges.family("shields_up", "Shields that read as raised").set((double) shieldsUp);
    gauges
        .family("shields_down", "Sites with a shield that is needed and not up")
        .set((double) shieldsDown);
    return new Result(gauges.snapshots(), Set.copyOf(missedNodes), decommissionedNodes.nodes());
  }

  private void addFindings(PlanStatus status) {
    String plan = status.plan().value();
    status.attention().stream()
        .map(finding -> Map.entry(finding.code().name(), text(finding.site())))
        .distinct()
        .forEach(
            kind ->
                gauges
                    .family("attention", "1 for each kind of finding on the plan's attention list")
                    .set(1, "plan", plan, "code", kind.getKey(), "site", kind.getValue()));
    status.cannotFailOver().stream()
        .map(finding -> finding.code().name())
        .distinct()
        .forEach(
            code ->
                gauges
                    .family(
                        "cannot_fail_over", "1 for each reason why the plan could not fail over")
                    .set(1, "plan", plan, "code", code));
    Stream.concat(status.attention().stream(), status.cannotFailOver().stream())
        .filter(finding -> finding.code() == Finding.Code.NODE_SILENT && finding.site() != null)
        .flatMap(finding -> Stream.ofNullable(status.sites().get(finding.site())))
        .forEach(site -> missedNodes.add(site.node()));
  }

  private void addReplication(String plan, ReplicationStatus replication) {
    if (replication.describe().isEmpty()) {
      return;
    }
    gauges
        .family("lossless", "Whether a failover is known to lose no acknowledged write now")
        .flag(replication.lossless(), "plan", plan, "mode", replication.mode());
    Duration lag = replication.lagSeconds();
    if (lag != null && !lag.isZero()) {
      gauges
          .family("replication_lag_seconds", "For at least how long every standby has been behind")
          .seconds(lag, "plan", plan);
    }
  }

  private void addDrill(String plan, DrillStatus drill) {
    DrillStatus.Result last = drill.last();
    if (last == null) {
      return;
    }
    gauges
        .family("drill_passed", "Whether the last drill passed")
        .flag(last.passed(), "plan", plan);
    Optional.ofNullable(drill.lastPassedAt())
        .ifPresent(
            passed ->
                gauges
                    .family("drill_age_seconds", "How long ago a drill last passed")
                    .seconds(Duration.between(passed, now), "plan", plan));
    Optional.ofNullable(last.recoverySeconds())
        .ifPresent(
            recovery ->
                gauges
                    .family("drill_recovery_seconds", "The recovery time in the last drill")
                    .seconds(recovery, "plan", plan));
    Optional.ofNullable(last.lagSeconds())
        .ifPresent(
            lag ->
                gauges
                    .family("drill_lag_seconds", "The data lag in the last drill")
                    .seconds(lag, "plan", plan));
  }

  private void addSelfFence(String plan, PlanStatus.@Nullable SelfFenceStatus selfFence) {
    if (selfFence == null) {
      return;
    }
    gauges
        .family("self_fence_armed", "Whether the owner is armed, for each plan with self-fencing")
        .flag(selfFence.armed(), "plan", plan);
    Duration left = selfFence.remainingSeconds();
    if (left != null) {
      gauges
          .family("self_fence_wait_seconds", "How long a failover still waits for a self-fence")
          .seconds(left, "plan", plan);
    }
  }

  private void addSite(String plan, SiteName name, PlanStatus.SiteStatus site) {
    shieldsUp +=
        site.targets().values().stream()
            .filter(each -> each.role().equals("shield") && each.state() == FenceState.FENCED)
            .count();
    Instant since = site.owesSince();
    if (site.decommissioned()) {
      decommissioned++;
    } else if (since != null) {
      debts++;
      gauges
          .family("debt_age_seconds", "How long the site has owed a fence")
          .seconds(Duration.between(since, now), "plan", plan, "site", name.value());
    }
  }

  private static long sitesWith(PlanStatus status, Finding.Code code) {
    return status.attention().stream()
        .filter(finding -> finding.code() == code)
        .map(finding -> text(finding.site()))
        .distinct()
        .count();
  }

  private static String text(@Nullable SiteName site) {
    return Objects.toString(site, "");
  }
}
