package io.fenceline.engine.mirror;

import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Whether a node's mirror is current. The node can tell from its own heartbeats: once one comes
 * back through the watch, the mirror has every write that was made before it was sent.
 *
 * @param interval how often the node sends heartbeats
 * @param currentAsOf when the newest heartbeat that came back was sent
 * @param lastEchoAt when it came back
 * @param connectedTime the value of {@link #connectedTimeAt} at that moment
 * @param steadySince when the last outage ended
 * @param lastOutage how long that outage was. It is reset once another node is seen leading
 */
public record StoreConnectivity(
    Duration interval,
    @Nullable Duration currentAsOf,
    Duration lastEchoAt,
    Duration connectedTime,
    Duration steadySince,
    Duration lastOutage) {
  /**
   * A mirror this old counts as an outage. It is long enough for one heartbeat to run into its
   * deadline.
   */
  static final Duration STALE_AFTER = Duration.ofMillis(2500);

  /**
   * A node that has just started cannot know for how long the cluster had no leader, so it assumes
   * the worst.
   */
  private static final Duration UNKNOWN_OUTAGE = Duration.ofDays(365);

  /** Two outages that are closer together than this count as one. */
  private static final Duration MIN_GAP_BETWEEN_OUTAGES = Duration.ofSeconds(5);

  static StoreConnectivity startingAt(Duration now, Duration interval) {
    return new StoreConnectivity(interval, null, now, Duration.ZERO, now, UNKNOWN_OUTAGE);
  }

  public Duration viewAge(Duration now) {
    return now.minus(currentAsOf == null ? lastEchoAt : currentAsOf);
  }

  public boolean isCurrent(Duration now) {
    return currentAsOf != null && viewAge(now).compareTo(STALE_AFTER) < 0;
  }

  public Duration steadyFor(Duration now) {
    return isCurrent(now) && now.compareTo(steadySince) > 0
        ? now.minus(steadySince)
        : Duration.ZERO;
  }

  /**
   * A clock that stands still while this node's heartbeats do not come back. Other nodes' silence
   * is measured on it, so that they do not look dead during an outage of the store.
   */
  Duration connectedTimeAt(Duration now) {
    long longestStepNanos = interval.toNanos() + interval.toNanos() / 5;
    return connectedTime.plusNanos(Math.min(now.minus(lastEchoAt).toNanos(), longestStepNanos));
  }

  StoreConnectivity afterOwnHeartbeat(Duration sent, Duration now) {
    if (currentAsOf != null && sent.compareTo(currentAsOf) <= 0) {
      return this;
    }
    if (isCurrent(now)) {
      return new StoreConnectivity(
          interval, sent, now, connectedTimeAt(now), steadySince, lastOutage);
    }
    boolean relapse = lastEchoAt.minus(steadySince).compareTo(MIN_GAP_BETWEEN_OUTAGES) < 0;
    // Records that arrived together with this heartbeat were written during the outage. The extra
    // nanosecond makes them older than its end.
    return new StoreConnectivity(
        interval,
        sent,
        now,
        connectedTimeAt(now),
        now.plusNanos(1),
        viewAge(now).plus(relapse ? lastOutage : Duration.ZERO));
  }

  StoreConnectivity withoutLastOutage() {
    return new StoreConnectivity(
        interval, currentAsOf, lastEchoAt, connectedTime, steadySince, Duration.ZERO);
  }
}
