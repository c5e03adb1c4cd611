package io.fenceline.app.metrics;

import io.fenceline.app.support.EachPlan;
import io.fenceline.engine.api.ClusterStatus;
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

/** The gauges that come from a node's mirror, read on the thread that scrapes. */
final class ViewGauges {
  /**
   * An older view would keep an alert firing that the other nodes know to be over. A younger one is
   * shown, so that an election in etcd does not reset every alert.
   */
  private static final Duration OLDEST_VIEW = Duration.ofSeconds(15);

  private static final int ALWAYS_COUNTED_AFRESH = 500;
  private static final int REST_PER_WORK = 19;
  private static final Duration LONGEST_REST = Duration.ofSeconds(10);

  private final Supplier<Duration> clock;
  private Census.@Nullable Result census;
  private Duration censusDue = Duration.ZERO;
  private @Nullable Duration sourceStaleSince;

  ViewGauges(Supplier<Duration> clock) {
    this.clock = clock;
  }

  List<MetricSnapshot> read(ClusterStatus cluster, EachPlan each) {
    Gauges gauges = new Gauges();
    List<MetricSnapshot> all = new ArrayList<>();
    readSelf(cluster, gauges);
    if (cluster.loaded() && cluster.viewAge().compareTo(OLDEST_VIEW) <= 0) {
      Census.Result plans = census(each, cluster.plans());
      all.addAll(plans.gauges());
      readNodes(cluster, plans, gauges);
      readSource(cluster, gauges);
    }
    all.addAll(gauges.snapshots());
    return all;
  }

  /** With many plans, a count serves for longer the longer it took, however many scrape. */
  private Census.Result census(EachPlan each, int plans) {
    Duration began = clock.get();
    if (census == null || plans <= ALWAYS_COUNTED_AFRESH || began.compareTo(censusDue) >= 0) {
      Census counting = new Census(Instant.now());
      each.visit(counting::add);
      census = counting.finish();
      Duration ended = clock.get();
      Duration rest = ended.minus(began).multipliedBy(REST_PER_WORK);
      censusDue = ended.plus(Collections.min(List.of(rest, LONGEST_REST)));
    }
    return census;
  }

  // Kubernetes gives its targets a label called "node".
  private static void readSelf(ClusterStatus cluster, Gauges gauges) {
    String[] self = {"node_name", cluster.node().value()};
    gauges.of("quorum", "Whether this node reaches the store").flag(cluster.quorum(), self);
    gauges.of("leader", "Whether this node leads").flag(cluster.leads(), self);
    gauges
        .of("view_age_seconds", "How long ago this node confirmed that its mirror was current")
        .seconds(cluster.viewAge(), self);
  }

  private static void readNodes(ClusterStatus cluster, Census.Result plans, Gauges gauges) {
    Map<String, Boolean> live = new TreeMap<>();
    plans.missedNodes().forEach(name -> live.put(name.value(), false));
    cluster.nodes().forEach(node -> live.put(node.name().value(), node.live()));
    plans.decommissionedNodes().forEach(name -> live.remove(name.value(), false));
    live.forEach(
        (name, up) ->
            gauges.of("node_up", "Whether the node is reporting").flag(up, "node_name", name));
    gauges
        .of("nodes_silent", "Nodes that are not reporting")
        .set(Collections.frequency(live.values(), false));
    gauges.of("has_leader", "Whether any node leads").flag(cluster.leader() != null);
    gauges
        .of("plans_lost", "Plans that nodes remember, and that neither the store nor Git has")
        .set(cluster.lostPlans().size());
  }

  private void readSource(ClusterStatus cluster, Gauges gauges) {
    ClusterStatus.SourceStatus source = cluster.source();
    Duration now = clock.get();
    // With no leader nobody reads Git, and the last look says nothing of now.
    if (cluster.leader() != null && source.inStep()) {
      sourceStaleSince = null;
    } else if (sourceStaleSince == null) {
      sourceStaleSince = now;
    }
    gauges.of("source_reachable", "Whether Git could be read").flag(source.reachable());
    gauges.of("source_errors", "Errors in the head commit").set(source.errors().size());
    gauges
        .of("source_stale_seconds", "How long Git's head has not been known to be accepted")
        .seconds(sourceStaleSince == null ? Duration.ZERO : now.minus(sourceStaleSince));
  }
}
