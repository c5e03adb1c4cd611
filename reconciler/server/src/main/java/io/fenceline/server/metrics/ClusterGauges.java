package io.fenceline.server.metrics;

import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.PlanStatusPager;
import io.fenceline.model.command.Finding;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Builds the gauges of this node, the other nodes, Git and the plans from the node's mirror. It
 * runs on the thread that scrapes.
 */
final class ClusterGauges {
  /**
   * A node that has been cut off from etcd for longer than this stops exporting gauges about plans
   * and other nodes. Its old values would keep an alert firing that the other nodes know to be
   * over. Until then it goes on, so that an election in etcd does not reset every alert.
   */
  private static final Duration MAX_VIEW_AGE = Duration.ofSeconds(15);

  private static final int MAX_PLANS_WITHOUT_CACHE = 500;
  private static final int CACHE_TIME_PER_BUILD_TIME = 19;
  private static final Duration MAX_CACHE_TIME = Duration.ofSeconds(10);

  private final Supplier<Duration> clock;
  private PlanGauges.@Nullable Result planGauges;
  private Duration planGaugesExpireAt = Duration.ZERO;
  private @Nullable Duration sourceStaleSince;

  ClusterGauges(Supplier<Duration> clock) {
    this.clock = clock;
  }

  static boolean isRecent(ClusterStatus cluster) {
    return cluster.loaded() && cluster.viewAge().compareTo(MAX_VIEW_AGE) <= 0;
  }

  List<MetricSnapshot> read(ClusterStatus cluster, PlanStatusPager each) {
    GaugeSet gauges = new GaugeSet();
    List<MetricSnapshot> all = new ArrayList<>();
    readSelf(cluster, gauges);
    if (isRecent(cluster)) {
      PlanGauges.Result plans = planGauges(each, cluster.plans());
      all.addAll(plans.gauges());
      readNodes(cluster, plans, gauges);
      readSource(cluster, gauges);
    }
    all.addAll(gauges.snapshots());
    return all;
  }

  /**
   * With many plans the gauges are cached, for longer the longer they took to build. That bounds
   * their share of a core, however often the node is scraped.
   */
  private PlanGauges.Result planGauges(PlanStatusPager each, int plans) {
    Duration began = clock.get();
    if (planGauges == null
        || plans <= MAX_PLANS_WITHOUT_CACHE
        || began.compareTo(planGaugesExpireAt) >= 0) {
      PlanGauges counting = new PlanGauges(Instant.now());
      each.forEach(counting::add);
      planGauges = counting.finish();
      Duration ended = clock.get();
      Duration cacheTime = ended.minus(began).multipliedBy(CACHE_TIME_PER_BUILD_TIME);
      planGaugesExpireAt = ended.plus(Collections.min(List.of(cacheTime, MAX_CACHE_TIME)));
    }
    return planGauges;
  }

  // The label is "node_name", because Kubernetes gives its scrape targets one called "node".
  private static void readSelf(ClusterStatus cluster, GaugeSet gauges) {
    String[] self = {"node_name", cluster.node().value()};
    gauges.family("quorum", "Whether this node reaches the store").flag(cluster.quorum(), self);
    gauges.family("leader", "Whether this node is the leader").flag(cluster.leads(), self);
    gauges
        .family("view_age_seconds", "How long ago this node confirmed that its mirror was current")
        .seconds(cluster.viewAge(), self);
    // A full etcd cuts every node off, so these do not depend on a current mirror.
    ClusterStatus.StoreSpace space = cluster.storeSpace();
    if (space != null) {
      Double ratio = space.quotaRatio();
      if (ratio != null) {
        gauges
            .family(
                "store_quota_used_ratio",
                "The share of its quota that etcd's fullest member has used")
            .set(ratio, self);
      }
      gauges
          .family("store_uncompacted", "Whether etcd holds far more old revisions than it needs")
          .flag(space.has(Finding.Code.STORE_UNCOMPACTED), self);
    }
  }

  private static void readNodes(ClusterStatus cluster, PlanGauges.Result plans, GaugeSet gauges) {
    Map<String, Boolean> live = new TreeMap<>();
    plans.missedNodes().forEach(name -> live.put(name.value(), false));
    cluster.nodes().forEach(node -> live.put(node.name().value(), node.live()));
    plans.decommissionedNodes().forEach(name -> live.remove(name.value(), false));
    live.forEach(
        (name, up) ->
            gauges
                .family("node_up", "Whether the node is sending heartbeats")
                .flag(up, "node_name", name));
    cluster.nodes().stream()
        .filter(ClusterStatus.NodeStatus::live)
        .forEach(
            node ->
                gauges
                    .family("journal_writable", "Whether the node can write its journal")
                    .flag(node.journalProblem() == null, "node_name", node.name().value()));
    gauges
        .family("nodes_silent", "Nodes that are not sending heartbeats")
        .set(Collections.frequency(live.values(), false));
    gauges.family("has_leader", "Whether there is a leader").flag(cluster.leader() != null);
    gauges
        .family("plans_lost", "Plans that nodes remember, and that neither the store nor Git has")
        .set(cluster.lostPlans().size());
  }

  private void readSource(ClusterStatus cluster, GaugeSet gauges) {
    ClusterStatus.SourceStatus source = cluster.source();
    Duration now = clock.get();
    // Only the leader polls Git. Without one, the last result may be out of date.
    if (cluster.leader() != null && source.inStep()) {
      sourceStaleSince = null;
    } else if (sourceStaleSince == null) {
      sourceStaleSince = now;
    }
    gauges.family("source_reachable", "Whether Git could be read").flag(source.reachable());
    gauges.family("source_errors", "Errors in the head commit").set(source.errors().size());
    gauges
        .family("source_stale_seconds", "How long Git's head has not been known to be accepted")
        .seconds(sourceStaleSince == null ? Duration.ZERO : now.minus(sourceStaleSince));
  }
}
