package io.fenceline.app.metrics;

import io.fenceline.core.calls.CallResult;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Observer;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MultiGauge;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.atomic.AtomicLong;
import java.util.function.Predicate;
import java.util.stream.Stream;

/** Counts what a node does, and reads its gauges from the mirror at each scrape. */
public final class Metrics implements Observer, AutoCloseable {
  private static final int PAGE = 500;
  private static final Duration[] BUCKETS =
      Stream.of(5, 25, 100, 500, 2000, 10_000, 60_000)
          .map(millis -> Duration.ofMillis(millis))
          .toArray(Duration[]::new);

  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final JvmGcMetrics gc = new JvmGcMetrics();
  private final Map<String, AtomicLong> gauges = new HashMap<>();
  private final MultiGauge canFailOver =
      MultiGauge.builder("fenceline.can.fail.over")
          .description("Whether a failover of the plan would go through now")
          .register(registry);
  private final MultiGauge armed =
      MultiGauge.builder("fenceline.self.fence.armed")
          .description("Whether the owner is armed, for each plan with self-fencing")
          .register(registry);

  private final Counter forgeFailures =
      Counter.builder("fenceline.forge.failures")
          .description("Attempts to review a pull request or set a status that failed")
          .register(registry);

  public Metrics() {
    gc.bindTo(registry);
    new JvmMemoryMetrics().bindTo(registry);
    new JvmThreadMetrics().bindTo(registry);
    new ProcessorMetrics().bindTo(registry);
    new UptimeMetrics().bindTo(registry);
    // From zero, so that the first failover shows as an increase.
    for (HistoryEntry.Event event : HistoryEntry.Event.values()) {
      registry.counter("fenceline.history.events", "event", event.name());
    }
  }

  @Override
  public void called(Devices.Task task, CallResult result, Duration took) {
    Tags tags =
        Tags.of("driver", task.target().driver())
            .and("action", task.action().name())
            .and("result", ending(result));
    time("fenceline.calls", "Driver calls made by this node", tags, took);
    if (task.action() == Action.ARM || task.action() == Action.RENEW) {
      // Counted from zero, so that the first failure shows as an increase.
      Counter.builder("fenceline.deadman.renewals.failed")
          .description("Calls to arm or renew a dead-man switch that it did not confirm")
          .tag("plan", task.plan().value())
          .register(registry)
          .increment(ending(result).equals(Outcome.Kind.DONE.name()) ? 0 : 1);
    }
  }

  @Override
  public void recorded(PlanName plan, HistoryEntry entry) {
    registry.counter("fenceline.history.events", "event", entry.event().name()).increment();
  }

  /**
   * One answered request.
   *
   * @param route a method and a route's pattern, never anything that the client chose
   */
  public void served(String route, int status, Duration took) {
    Tags tags = Tags.of("route", route, "status", Integer.toString(status));
    time("fenceline.http.requests", "Requests answered by this node", tags, took);
  }

  public void forgeFailed() {
    forgeFailures.increment();
  }

  /** The Prometheus text format. */
  public synchronized String scrape(NodeApi node) {
    readCluster(node.cluster());
    readPlans(allPlans(node));
    return registry.scrape();
  }

  @Override
  public void close() {
    gc.close();
    registry.close();
  }

  private void readCluster(ClusterStatus cluster) {
    flag("quorum", "Whether this node reaches the store", cluster.quorum());
    flag("leader", "Whether this node leads", cluster.node().equals(cluster.leader()));
    flag("source.reachable", "Whether Git could be read", cluster.source().reachable());
    set("source.errors", "Errors in the head commit", cluster.source().errors().size());
    long silent = cluster.nodes().stream().filter(node -> !node.live()).count();
    set("nodes.silent", "Nodes that have stopped reporting", silent);
  }

  private void readPlans(List<PlanStatus> plans) {
    for (Phase phase : Phase.values()) {
      if (phase != Phase.RETIRED) {
        long count = plans.stream().filter(plan -> plan.state() == phase).count();
        set("plans", "Plans by state", count, "state", phase.name());
      }
    }
    long degraded =
        plans.stream().filter(plan -> plan.fencingHealth() == PlanStatus.Health.DEGRADED).count();
    set("plans.degraded", "Plans whose fencing health is DEGRADED", degraded);
    List<PlanStatus.SiteStatus> sites =
        plans.stream().flatMap(plan -> plan.sites().values().stream()).toList();
    set("debts", "Fences owed", sites.stream().filter(PlanStatus.SiteStatus::owesFence).count());
    long shields =
        sites.stream()
            .flatMap(site -> site.targets().values().stream())
            .filter(each -> each.role().equals("shield") && each.state() == FenceState.FENCED)
            .count();
    set("shields.up", "Shields that read as raised", shields);
    flagEach(canFailOver, plans, PlanStatus::canFailOver);
    flagEach(
        armed,
        plans.stream().filter(plan -> plan.selfFence() != null).toList(),
        plan -> plan.selfFence() != null && plan.selfFence().armed());
  }

  private static void flagEach(
      MultiGauge gauge, List<PlanStatus> plans, Predicate<PlanStatus> flag) {
    List<MultiGauge.Row<?>> rows = new ArrayList<>();
    for (PlanStatus plan : plans) {
      rows.add(MultiGauge.Row.of(Tags.of("plan", plan.plan().value()), flag.test(plan) ? 1 : 0));
    }
    gauge.register(rows, true);
  }

  private static List<PlanStatus> allPlans(NodeApi node) {
    List<PlanStatus> page = node.statuses(null, PAGE);
    List<PlanStatus> all = new ArrayList<>(page);
    while (page.size() == PAGE) {
      page = node.statuses(page.get(PAGE - 1).plan(), PAGE);
      all.addAll(page);
    }
    return all;
  }

  private void flag(String name, String description, boolean value) {
    set(name, description, value ? 1 : 0);
  }

  private void set(String name, String description, long value, String... tags) {
    gauges
        .computeIfAbsent(
            name + List.of(tags),
            key -> {
              AtomicLong holder = new AtomicLong();
              Gauge.builder("fenceline." + name, holder::get)
                  .description(description)
                  .tags(tags)
                  .register(registry);
              return holder;
            })
        .set(value);
  }

  private void time(String name, String description, Tags tags, Duration took) {
    Timer.builder(name)
        .description(description)
        .tags(tags)
        .serviceLevelObjectives(BUCKETS)
        .register(registry)
        .record(took);
  }

  private static String ending(CallResult result) {
    Outcome outcome = result.outcome();
    Reading reading = result.reading();
    Readiness readiness = result.readiness();
    if (outcome != null) {
      return outcome.kind().name();
    } else if (reading != null) {
      return reading.answered() ? reading.state().name() : Outcome.Kind.NO_ANSWER.name();
    } else if (readiness != null) {
      return readiness.ready() ? "READY" : "NOT_READY";
    }
    return "NONE";
  }
}
