package io.fenceline.server.metrics;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.engine.api.ClusterStatus;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.PlanStatusPager;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.NodeObserver;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.micrometer.core.instrument.Counter;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.Timer;
import io.micrometer.core.instrument.binder.MeterBinder;
import io.micrometer.core.instrument.binder.jvm.JvmGcMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmMemoryMetrics;
import io.micrometer.core.instrument.binder.jvm.JvmThreadMetrics;
import io.micrometer.core.instrument.binder.system.ProcessorMetrics;
import io.micrometer.core.instrument.binder.system.UptimeMetrics;
import io.micrometer.prometheusmetrics.PrometheusConfig;
import io.micrometer.prometheusmetrics.PrometheusMeterRegistry;
import io.prometheus.metrics.model.registry.MultiCollector;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import io.prometheus.metrics.model.snapshots.MetricSnapshots;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import java.util.stream.LongStream;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Serves {@code /metrics}. The node reports its driver calls, history entries and HTTP requests to
 * it, which it counts. The gauges are read from the node's mirror at each scrape.
 */
public final class NodeMetrics implements NodeObserver, AutoCloseable {
  private static final Duration[] BUCKETS = millis(5, 25, 100, 500, 2000, 10_000, 60_000);
  private static final Duration[] FAILOVER_BUCKETS =
      millis(250, 500, 1000, 2500, 5000, 10_000, 30_000, 60_000, 120_000, 300_000, 1_800_000);

  private final Map<List<Object>, Timer> timers = new ConcurrentHashMap<>();
  private final PrometheusMeterRegistry registry =
      new PrometheusMeterRegistry(PrometheusConfig.DEFAULT);
  private final JvmGcMetrics gc = new JvmGcMetrics();
  private final ClusterGauges view;
  private final SelfFenceCountdowns countdowns;
  private final FailoverTimes failoverTimes = new FailoverTimes();
  private List<MetricSnapshot> gauges = List.of();

  private final Timer failovers =
      Timer.builder("fenceline.failover")
          .description("From a revoke by this node until the new owner was active")
          .serviceLevelObjectives(FAILOVER_BUCKETS)
          .register(registry);
  private final Counter forgeFailures =
      Counter.builder("fenceline.forge.failures")
          .description("Attempts to review a pull request or set a status that failed")
          .register(registry);

  public NodeMetrics() {
    Supplier<Duration> clock = () -> Duration.ofNanos(System.nanoTime());
    view = new ClusterGauges(clock);
    countdowns = new SelfFenceCountdowns(clock);
    MultiCollector ofThisScrape = () -> new MetricSnapshots(gauges);
    registry.getPrometheusRegistry().register(ofThisScrape);
    gc.bindTo(registry);
    new JvmMemoryMetrics().bindTo(registry);
    new JvmThreadMetrics().bindTo(registry);
    new ProcessorMetrics().bindTo(registry);
    new UptimeMetrics().bindTo(registry);
    // Prometheus sees no increase in a series that first appears as 1, so each starts at 0.
    for (HistoryEntry.Event event : HistoryEntry.Event.values()) {
      eventCounter(event);
    }
  }

  @Override
  public void called(Devices.Task task, CallResult result, Duration took) {
    Tags tags =
        Tags.of("driver", task.target().driver())
            .and("action", task.action().name())
            .and("result", resultLabel(result));
    timers
        .computeIfAbsent(
            List.of(tags), key -> timer("fenceline.calls", "Driver calls made by this node", tags))
        .record(took);
    if (task.action() == Action.ARM || task.action() == Action.RENEW) {
      // A success adds 0, so the series exists before the first failure increases it.
      Counter.builder("fenceline.deadman.renewals.failed")
          .description("Calls to arm or renew a dead-man switch that it did not confirm")
          .tag("plan", task.plan().value())
          .register(registry)
          .increment(resultLabel(result).equals(Outcome.Kind.DONE.name()) ? 0 : 1);
    }
  }

  @Override
  public void recorded(PlanName plan, HistoryEntry entry) {
    eventCounter(entry.event()).increment();
    failoverTimes.after(plan, entry).ifPresent(failovers::record);
  }

  @Override
  public void selfFenceIn(PlanName plan, SiteName site, @Nullable Duration left) {
    countdowns.set(plan, site, left);
  }

  /** Adds the meters of another part of the node. */
  public void include(MeterBinder meters) {
    meters.bindTo(registry);
  }

  /**
   * Counts one answered HTTP request.
   *
   * @param route a method and a route's pattern, never anything that the client chose
   */
  public void served(String route, int status, Duration took) {
    timers
        .computeIfAbsent(
            List.of(route, status),
            key ->
                timer(
                    "fenceline.http.requests",
                    "Requests answered by this node",
                    Tags.of("route", route, "status", Integer.toString(status))))
        .record(took);
  }

  public void forgeFailed() {
    forgeFailures.increment();
  }

  /** The Prometheus text format. It runs on the caller's thread, and no loop waits for it. */
  public synchronized String scrape(NodeApi node) {
    ClusterStatus cluster = node.cluster();
    gauges =
        Stream.of(
                view.read(cluster, PlanStatusPager.of(node)),
                countdowns.read(),
                ExpiryGauges.read(cluster, node.credentials(), Instant.now()))
            .flatMap(List::stream)
            .toList();
    return registry.scrape();
  }

  @Override
  public void close() {
    gc.close();
    registry.close();
  }

  private Counter eventCounter(HistoryEntry.Event event) {
    return Counter.builder("fenceline.history.events")
        .description("History entries that this node committed as the leader")
        .tag("event", event.name())
        .register(registry);
  }

  private static Duration[] millis(long... bounds) {
    return LongStream.of(bounds).mapToObj(Duration::ofMillis).toArray(Duration[]::new);
  }

  private Timer timer(String name, String description, Tags tags) {
    return Timer.builder(name)
        .description(description)
        .tags(tags)
        .serviceLevelObjectives(BUCKETS)
        .register(registry);
  }

  private static String resultLabel(CallResult result) {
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
