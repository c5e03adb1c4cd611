package io.fenceline.server.console;

import io.fenceline.engine.api.NodeApi;
import io.fenceline.engine.api.PlanStatusPager;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Every plan's summary, shared by all the console's tabs.
 *
 * <p>A status also changes as time passes, so the cache expires by age and not on a write. It lasts
 * longer the longer it took to build, which bounds the cost with thousands of plans.
 */
public final class PlanSummaryCache {

  private static final int CACHE_TIME_PER_BUILD_TIME = 9;
  private static final Duration MIN_CACHE_TIME = Duration.ofMillis(500);
  private static final Duration MAX_CACHE_TIME = Duration.ofSeconds(5);

  private final NodeApi node;
  private final LongSupplier nanoTime;
  private List<PlanSummary> plans = List.of();
  private long beganNanos;
  private long dueNanos;

  /**
   * The summaries, sorted by grade and then by name.
   *
   * @param age since the oldest of them was made
   */
  public record Snapshot(List<PlanSummary> plans, Duration age) {}

  public PlanSummaryCache(NodeApi node, LongSupplier nanoTime) {
    this.node = node;
    this.nanoTime = nanoTime;
    this.dueNanos = nanoTime.getAsLong();
  }

  public synchronized Snapshot recent() {
    long now = nanoTime.getAsLong();
    if (now - dueNanos >= 0) {
      plans = summarizeAll();
      beganNanos = now;
      now = nanoTime.getAsLong();
      long cacheNanos = CACHE_TIME_PER_BUILD_TIME * (now - beganNanos);
      dueNanos =
          now + Math.max(MIN_CACHE_TIME.toNanos(), Math.min(MAX_CACHE_TIME.toNanos(), cacheNanos));
    }
    return new Snapshot(plans, Duration.ofNanos(now - beganNanos));
  }

  private List<PlanSummary> summarizeAll() {
    List<PlanSummary> all = new ArrayList<>();
    PlanStatusPager.of(node).forEach(status -> all.add(PlanSummary.of(status)));
    all.sort(Comparator.comparing(PlanSummary::grade));
    return List.copyOf(all);
  }
}
