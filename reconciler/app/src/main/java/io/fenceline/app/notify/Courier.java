package io.fenceline.app.notify;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.port.Scheduler;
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
 * One receiver's queue: in order, one request at a time. A node's loops call {@link #offer}, so
 * nothing is formatted, logged or sent while its lock is held.
 */
final class Courier {
  static final int MOST_WAITING = 10_000;
  static final Duration GIVE_UP_AFTER = Duration.ofHours(1);

  private static final Logger LOG = LoggerFactory.getLogger(Courier.class);

  /** Lets the entries of one decision travel together. */
  private static final Duration GATHER = Duration.ofMillis(50);

  private static final Duration FIRST_RETRY = Duration.ofSeconds(1);
  private static final Duration SLOWEST_RETRY = Duration.ofMinutes(1);
  private static final Duration LONGEST_RETRY_AFTER = Duration.ofMinutes(10);

  private final NodeName node;
  private final Style style;
  private final Scheduler loop;
  private final Function<Parcel, CompletableFuture<Attempt>> post;
  private final Deque<Notice> queue = new ArrayDeque<>();
  private CompletableFuture<Void> idle = CompletableFuture.completedFuture(null);
  private int inFlight;
  private long delivered;
  private long dropped;
  private long droppedAndTold;
  private volatile @Nullable Duration failingSince;

  /** Counts of events. */
  record Tally(int waiting, long delivered, long dropped) {}

  Courier(
      NodeName node,
      Style style,
      Scheduler loop,
      Function<Parcel, CompletableFuture<Attempt>> post) {
    this.node = node;
    this.style = style;
    this.loop = loop;
    this.post = post;
  }

  /** A full queue loses its oldest, since the newest say how things stand. */
  synchronized void offer(Notice notice) {
    if (queue.size() == MOST_WAITING) {
      queue.remove();
      dropped++;
    }
    queue.add(notice);
    if (idle.isDone()) {
      idle = new CompletableFuture<>();
      loop.after(GATHER, this::sendNext);
    }
  }

  /** Completes when nothing is waiting. */
  synchronized CompletableFuture<Void> idle() {
    return idle;
  }

  synchronized Tally tally() {
    return new Tally(queue.size() + inFlight, delivered, dropped);
  }

  Duration failingFor() {
    Duration since = failingSince;
    return since == null ? Duration.ZERO : loop.now().minus(since);
  }

  String name() {
    return style.label();
  }

  private void sendNext() {
    Parcel parcel = pack("msg_%016x%016x".formatted(loop.random(), loop.random()));
    if (parcel != null) {
      send(parcel, loop.now().plus(GIVE_UP_AFTER), FIRST_RETRY);
    }
  }

  private synchronized @Nullable Parcel pack(String id) {
    List<Notice> events = new ArrayList<>();
    while (!queue.isEmpty() && events.size() < style.mostEvents()) {
      events.add(queue.remove());
    }
    inFlight = events.size();
    if (events.isEmpty()) {
      idle.complete(null);
      return null;
    }
    return new Parcel(id, node, dropped - droppedAndTold, events);
  }

  private void send(Parcel parcel, Duration deadline, Duration backoff) {
    var unused =
        CompletableFuture.completedFuture(parcel)
            .thenCompose(post)
            // Its message could quote the URL.
            .exceptionally(thrown -> new Attempt.Failed("an internal error"))
            .thenAccept(attempt -> loop.execute(() -> ended(parcel, attempt, deadline, backoff)));
  }

  private void ended(Parcel parcel, Attempt attempt, Duration deadline, Duration backoff) {
    if (attempt instanceof Attempt.Failed failed) {
      if (failingSince == null) {
        failingSince = loop.now();
        LOG.warn("cannot notify the {} receiver, and will try again: {}", name(), failed.reason());
      }
      Duration wait =
          Collections.max(List.of(backoff, min(failed.retryAfter(), LONGEST_RETRY_AFTER)));
      if (loop.now().plus(wait).compareTo(deadline) <= 0) {
        loop.after(wait, () -> send(parcel, deadline, min(backoff.multipliedBy(2), SLOWEST_RETRY)));
        return;
      }
      drop(parcel, failed.reason());
    } else if (attempt instanceof Attempt.Refused refused) {
      drop(parcel, refused.reason());
    } else {
      if (failingSince != null) {
        LOG.info("the {} receiver takes notifications again", name());
      }
      countDelivered(parcel);
    }
    // What was lost shows in the count of drops, and an idle queue is not failing.
    failingSince = null;
    loop.after(style.pause(), this::sendNext);
  }

  private synchronized void countDelivered(Parcel parcel) {
    delivered += inFlight;
    droppedAndTold += parcel.dropped();
    inFlight = 0;
  }

  private void drop(Parcel parcel, String reason) {
    LOG.error(
        "dropped {} event(s) for the {} receiver: {}", parcel.events().size(), name(), reason);
    synchronized (this) {
      dropped += inFlight;
      inFlight = 0;
    }
  }

  private static Duration min(Duration one, Duration other) {
    return Collections.min(List.of(one, other));
  }
}
