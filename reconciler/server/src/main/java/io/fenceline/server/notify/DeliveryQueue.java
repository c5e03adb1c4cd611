package io.fenceline.server.notify;

import io.fenceline.engine.port.Scheduler;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import java.util.ArrayDeque;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Deque;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Delivers one receiver's notifications in order, one request at a time. A request that fails is
 * retried with back-off for up to an hour, and then dropped.
 *
 * <p>The node's own loops call {@link #offer} and must never wait, so nothing is formatted, logged
 * or sent while the lock is held.
 */
final class DeliveryQueue {
  static final int MAX_QUEUED_EVENTS = 10_000;
  static final Duration GIVE_UP_AFTER = Duration.ofHours(1);

  private static final Logger LOG = LoggerFactory.getLogger(DeliveryQueue.class);

  /** The wait before a first request, so that one decision's history entries go in one batch. */
  private static final Duration BATCH_DELAY = Duration.ofMillis(50);

  private static final Duration FIRST_RETRY_DELAY = Duration.ofSeconds(1);
  private static final Duration MAX_RETRY_DELAY = Duration.ofMinutes(1);
  private static final Duration MAX_RETRY_AFTER = Duration.ofMinutes(10);

  private final NodeName node;
  private final ReceiverType type;
  private final Scheduler loop;
  private final Function<EventBatch, CompletableFuture<DeliveryResult>> post;
  private final Deque<Notification> queue = new ArrayDeque<>();
  private CompletableFuture<Void> idle = CompletableFuture.completedFuture(null);
  private int inFlight;
  private long delivered;
  private long dropped;
  private long droppedAndReported;
  private volatile @Nullable Duration failingSince;

  /** Counts of events. */
  record Counts(int waiting, long delivered, long dropped) {}

  DeliveryQueue(
      NodeName node,
      ReceiverType type,
      Scheduler loop,
      Function<EventBatch, CompletableFuture<DeliveryResult>> post) {
    this.node = node;
    this.type = type;
    this.loop = loop;
    this.post = post;
  }

  /**
   * Queues an event. A full queue drops its oldest, because the newest describe the present state.
   */
  synchronized void offer(Notification notification) {
    if (queue.size() == MAX_QUEUED_EVENTS) {
      queue.remove();
      dropped++;
    }
    queue.add(notification);
    if (idle.isDone()) {
      idle = new CompletableFuture<>();
      loop.after(BATCH_DELAY, this::sendNext);
    }
  }

  /** Completes when nothing is waiting. */
  synchronized CompletableFuture<Void> idle() {
    return idle;
  }

  synchronized Counts counts() {
    return new Counts(queue.size() + inFlight, delivered, dropped);
  }

  Duration failingFor() {
    Duration since = failingSince;
    return since == null ? Duration.ZERO : loop.now().minus(since);
  }

  String name() {
    return type.label();
  }

  private void sendNext() {
    EventBatch batch = takeBatch("msg_%016x%016x".formatted(loop.random(), loop.random()));
    if (batch != null) {
      send(batch, loop.now().plus(GIVE_UP_AFTER), FIRST_RETRY_DELAY);
    }
  }

  private synchronized @Nullable EventBatch takeBatch(String id) {
    List<Notification> events = new ArrayList<>();
    while (!queue.isEmpty() && events.size() < type.maxEvents()) {
      events.add(queue.remove());
    }
    inFlight = events.size();
    if (events.isEmpty()) {
      idle.complete(null);
      return null;
    }
    return new EventBatch(id, node, dropped - droppedAndReported, events);
  }

  private void send(EventBatch batch, Duration deadline, Duration backoff) {
    var unused =
        CompletableFuture.completedFuture(batch)
            .thenCompose(post)
            // The exception is not logged, because its message could quote the secret URL.
            .exceptionally(thrown -> new DeliveryResult.Failed("an internal error"))
            .thenAccept(result -> loop.execute(() -> onResult(batch, result, deadline, backoff)));
  }

  private void onResult(
      EventBatch batch, DeliveryResult result, Duration deadline, Duration backoff) {
    if (result instanceof DeliveryResult.Failed failed) {
      if (failingSince == null) {
        failingSince = loop.now();
        LOG.warn("cannot notify the {} receiver, and will try again: {}", name(), failed.reason());
      }
      Duration wait = Collections.max(List.of(backoff, min(failed.retryAfter(), MAX_RETRY_AFTER)));
      if (loop.now().plus(wait).compareTo(deadline) <= 0) {
        loop.after(
            wait, () -> send(batch, deadline, min(backoff.multipliedBy(2), MAX_RETRY_DELAY)));
        return;
      }
      drop(batch, failed.reason());
    } else if (result instanceof DeliveryResult.Refused refused) {
      drop(batch, refused.reason());
    } else {
      if (failingSince != null) {
        LOG.info("the {} receiver accepts notifications again", name());
      }
      countDelivered(batch);
    }
    // Also after a drop: an idle queue would otherwise count as failing until its next event.
    failingSince = null;
    loop.after(type.pause(), this::sendNext);
  }

  private synchronized void countDelivered(EventBatch batch) {
    delivered += inFlight;
    droppedAndReported += batch.dropped();
    inFlight = 0;
  }

  private void drop(EventBatch batch, String reason) {
    LOG.error("dropped {} event(s) for the {} receiver: {}", batch.events().size(), name(), reason);
    synchronized (this) {
      dropped += inFlight;
      inFlight = 0;
    }
  }

  private static Duration min(Duration one, Duration other) {
    return Collections.min(List.of(one, other));
  }
}
