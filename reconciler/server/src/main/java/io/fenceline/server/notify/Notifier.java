package io.fenceline.server.notify;

import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.PlanStatusPager;
import io.fenceline.engine.port.NodeObserver;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.server.runtime.LoopScheduler;
import io.fenceline.support.HttpSender;
import io.micrometer.core.instrument.FunctionCounter;
import io.micrometer.core.instrument.Gauge;
import io.micrometer.core.instrument.MeterRegistry;
import io.micrometer.core.instrument.Tags;
import io.micrometer.core.instrument.binder.MeterBinder;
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

/**
 * Sends a node's notifications. The node's loops report history entries and self-fences to it, and
 * {@link ChangeDetector} reports the rest. It only queues them, so no loop waits for a receiver.
 */
public final class Notifier implements NodeObserver, MeterBinder, AutoCloseable {
  private static final Logger LOG = LoggerFactory.getLogger(Notifier.class);
  private static final Duration REQUEST_TIMEOUT = Duration.ofSeconds(10);
  private static final Duration SHUTDOWN_TIMEOUT = Duration.ofSeconds(2);

  private final LoopScheduler sending = new LoopScheduler("notify", Notifier::logInternalError);
  private final LoopScheduler polling =
      new LoopScheduler("notify-poll", Notifier::logInternalError);
  private final Set<String> events;
  private final List<DeliveryQueue> queues;

  /** The sites whose self-fence has been reported. Only the site loop uses it. */
  private final Set<Map.Entry<PlanName, SiteName>> selfFencing = new HashSet<>();

  /** With no receivers, it starts no thread. */
  public Notifier(NotifyConfig config, NodeName node) {
    events = config.events();
    queues =
        config.receivers().stream()
            .map(receiver -> new WebhookSender(receiver, http(config.caFile()), REQUEST_TIMEOUT))
            .map(
                sender -> new DeliveryQueue(node, sender.receiver().style(), sending, sender::post))
            .toList();
  }

  public void start(NodeApi node) {
    if (!queues.isEmpty()) {
      new ChangeDetector(node::cluster, PlanStatusPager.of(node), polling, this::publish).start();
    }
  }

  @Override
  public void recorded(PlanName plan, HistoryEntry entry) {
    publish(Notification.of(plan, entry));
  }

  @Override
  public void selfFenceIn(PlanName plan, SiteName site, @Nullable Duration left) {
    if (left == null || !left.isZero()) {
      selfFencing.remove(Map.entry(plan, site));
    } else if (selfFencing.add(Map.entry(plan, site))) {
      String message =
          site
              + " is fencing itself, because its node's heartbeats did not reach the store in time";
      publish(
          Notification.of(Notification.Change.SELF_FENCING, Instant.now(), message)
              .about(plan, site));
    }
  }

  @Override
  public void bindTo(MeterRegistry registry) {
    String prefix = "fenceline.notifications.";
    for (DeliveryQueue deliveries : queues) {
      Tags tags = Tags.of("receiver", deliveries.name());
      FunctionCounter.builder(prefix + "delivered", deliveries, each -> each.counts().delivered())
          .description("Events that the receiver has accepted")
          .tags(tags)
          .register(registry);
      FunctionCounter.builder(prefix + "dropped", deliveries, each -> each.counts().dropped())
          .description("Events that the receiver will never get")
          .tags(tags)
          .register(registry);
      Gauge.builder(prefix + "waiting", deliveries, each -> each.counts().waiting())
          .description("Events that are queued or being sent")
          .tags(tags)
          .register(registry);
      Gauge.builder(prefix + "failing.seconds", deliveries, each -> each.failingFor().toSeconds())
          .description("How long the current request has been failing")
          .tags(tags)
          .register(registry);
    }
  }

  /** Waits up to two seconds for queued events to be delivered. */
  @Override
  public void close() {
    polling.close();
    CompletableFuture.allOf(
            queues.stream().map(DeliveryQueue::idle).toArray(CompletableFuture<?>[]::new))
        .completeOnTimeout(null, SHUTDOWN_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS)
        .join();
    sending.close();
    for (DeliveryQueue deliveries : queues) {
      int left = deliveries.counts().waiting();
      if (left > 0) {
        LOG.warn(
            "stopping with {} event(s) not delivered to the {} receiver", left, deliveries.name());
      }
    }
  }

  private void publish(Notification notification) {
    if (events.contains(notification.event())) {
      queues.forEach(deliveries -> deliveries.offer(notification));
    }
  }

  static HttpSender http(@Nullable Path caFile) {
    return new HttpSender(REQUEST_TIMEOUT, caFile, "give --notify-ca-file");
  }

  /** An error on one of the node's own loops halts the node. One in a notification must not. */
  private static void logInternalError(Throwable thrown) {
    LOG.error("internal error while sending notifications", thrown);
  }
}
