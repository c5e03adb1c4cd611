package io.fenceline.engine.mirror;

import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How well a node hears the store, judged by its own reports coming back through its mirror.
 *
 * @param interval how often it sends them
 * @param currentAsOf when the newest of them was sent; the mirror has every earlier write
 * @param lastEchoAt when that one came back
 * @param connectedTime a clock that stands still while they do not, as of then
 * @param steadySince when the last break ended
 * @param lastOutage how long that break was, until another node is heard leading
 */
public record StoreConnectivity(
    Duration interval,
    @Nullable Duration currentAsOf,
    Duration lastEchoAt,
    Duration connectedTime,
    Duration steadySince,
    Duration lastOutage) {
  /** A view this old is a break. It allows for one commit that runs into its deadline. */
  static final Duration STALE_AFTER = Duration.ofMillis(2500);

  /** A node that has just started cannot know how long nobody was watching. */
  private static final Duration UNKNOWN_OUTAGE = Duration.ofDays(365);

  /** Breaks with less than this between them are one. */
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

  /** Other nodes' silence is measured on this, so that an outage of the store silences nobody. */
  Duration connectedTimeAt(Duration now) {
    Duration longestStep = interval.plus(interval.dividedBy(5));
    return connectedTime.plus(Collections.min(List.of(now.minus(lastEchoAt), longestStep)));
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
    // What arrived together with this report was written during the break, so it must count as
    // older.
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
