package io.fenceline.app.console;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.api.NodeApi;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.function.LongSupplier;

/**
 * Every plan's digest, shared by all who ask. A status also changes as time passes, so they are
 * made again by age: the longer that takes, the more seldom, however many tabs are open.
 */
public final class Digests {
  private static final int PAGE = 500;
  private static final int REST_PER_WORK = 9;
  private static final Duration LEAST_REST = Duration.ofMillis(500);
  private static final Duration MOST_REST = Duration.ofSeconds(5);

  private final NodeApi node;
  private final LongSupplier nanoTime;
  private List<Digest> plans = List.of();
  private long beganNanos;
  private long dueNanos;

  /**
   * The digests, by grade and then by name.
   *
   * @param age since the oldest of them was made
   */
  public record Snapshot(List<Digest> plans, Duration age) {}

  public Digests(NodeApi node, LongSupplier nanoTime) {
    this.node = node;
    this.nanoTime = nanoTime;
    this.dueNanos = nanoTime.getAsLong();
  }

  public synchronized Snapshot recent() {
    long now = nanoTime.getAsLong();
    if (now - dueNanos >= 0) {
      plans = digestAll();
      beganNanos = now;
      now = nanoTime.getAsLong();
      long rest = REST_PER_WORK * (now - beganNanos);
      dueNanos = now + Math.max(LEAST_REST.toNanos(), Math.min(MOST_REST.toNanos(), rest));
    }
    return new Snapshot(plans, Duration.ofNanos(now - beganNanos));
  }

  private List<Digest> digestAll() {
    List<Digest> all = new ArrayList<>();
    List<PlanStatus> page;
    do {
      PlanName after = all.isEmpty() ? null : all.get(all.size() - 1).plan();
      page = node.statuses(after, PAGE);
      page.forEach(status -> all.add(Digest.of(status)));
    } while (page.size() == PAGE);
    all.sort(Comparator.comparing(Digest::grade));
    return List.copyOf(all);
  }
}
