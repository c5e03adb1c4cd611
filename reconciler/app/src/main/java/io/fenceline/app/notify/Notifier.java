package io.fenceline.app.notify;

import io.fenceline.app.runtime.LoopScheduler;
import io.fenceline.app.support.EachPlan;
import io.fenceline.app.support.TlsFiles;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.port.Observer;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
import java.net.http.HttpClient;
import java.nio.file.Path;
import java.time.Duration;
import java.time.Instant;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.TimeUnit;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** A node's notifications. What it hears on the node's loops, it only queues. */
public final class Notifier implements Observer, MeterBinder, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Notifier.class);
  private static final Duration REQUEST_TIME = Duration.ofSeconds(10);
  private static final Duration LAST_CHANCE = Duration.ofSeconds(2);

  private final LoopScheduler sending = new LoopScheduler("notify", Notifier::broke);
  private final LoopScheduler looking = new LoopScheduler("notify-lookout", Notifier::broke);
  private final Set<String> events;
  private final List<Courier> couriers;

  /** Only the site loop uses it. */
  private final Set<Map.Entry<PlanName, SiteName>> selfFencing = new HashSet<>();

  /** With no receivers, it starts no thread. */
  public Notifier(NotifyConfig config, NodeName node) {
    events = config.events();
    couriers =
        config.receivers().stream()
            .map(receiver -> new Poster(receiver, client(config.caFile()), REQUEST_TIME))
            .map(poster -> new Courier(node, poster.receiver().style(), sending, poster::post))
            .toList();
  }

  public void start(NodeApi node) {
    if (!couriers.isEmpty()) {
      new Lookout(node::cluster, EachPlan.of(node), looking, this::tell).start();
    }
  }

  @Override
  public void recorded(PlanName plan, HistoryEntry entry) {
    tell(Notice.of(plan, entry));
  }

  @Override
  public void selfFenceIn(PlanName plan, SiteName site, @Nullable Duration left) {
    if (left == null || !left.isZero()) {
      selfFencing.remove(Map.entry(plan, site));
    } else if (selfFencing.add(Map.entry(plan, site))) {
      String message = "no report has counted in time, so " + site + " is fencing itself";
      tell(Notice.of(Notice.Change.SELF_FENCING, Instant.now(), message).about(plan, site));
    }
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    String prefix = "fenceline.notifications.";
    for (Courier courier : couriers) {
      Tags tags = Tags.of("receiver", courier.name());
      FunctionCounter.builder(prefix + "delivered", courier, each -> each.tally().delivered())
          .description("Events that the receiver has taken")
          .tags(tags)
          .register(registry);
      FunctionCounter.builder(prefix + "dropped", courier, each -> each.tally().dropped())
          .description("Events that the receiver will never get")
          .tags(tags)
          .register(registry);
      Gauge.builder(prefix + "waiting", courier, each -> each.tally().waiting())
          .description("Events that are queued or being sent")
          .tags(tags)
          .register(registry);
      Gauge.builder(prefix + "failing.seconds", courier, each -> each.failingFor().toSeconds())
          .description("How long the current request has been failing")
          .tags(tags)
          .register(registry);
    }
  }

  /** Gives what is waiting two seconds to go out. */
  @Override
  public void close() {
    looking.close();
    CompletableFuture.allOf(
            couriers.stream().map(Courier::idle).toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, LAST_CHANCE.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    sending.close();
    for (Courier courier : couriers) {
      int left = courier.tally().waiting();
      if (left > 0) {
        LOG.warn(
            "stopping with {} event(s) not delivered to the {} receiver", left, courier.name());
      }
    }
  }

  private void tell(Notice notice) {
    if (events.contains(notice.event())) {
      couriers.forEach(courier -> courier.offer(notice));
    }
  }

  static HttpClient client(@Nullable Path caFile) {
    HttpClient.Builder builder =
        HttpClient.newBuilder()
            .version(HttpClient.Version.HTTP_1_1)
            .followRedirects(HttpClient.Redirect.NEVER)
            .connectTimeout(REQUEST_TIME);
    return (caFile == null ? builder : builder.sslContext(TlsFiles.trusting(caFile))).build();
  }

  /** Unlike a fault on one of the node's own loops, this halts nothing. */
  private static void broke(Throwable thrown) {
    LOG.error("notifications met an internal error", thrown);
  }
}
