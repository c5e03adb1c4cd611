package io.fenceline.app.metrics;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** When this node would fence its own sites. The site loop writes it, and waits for no scrape. */
final class Countdowns {
  private record Post(PlanName plan, SiteName site) {}

  private final Map<Post, Duration> due = new ConcurrentHashMap<>();
  private final Supplier<Duration> clock;

  Countdowns(Supplier<Duration> clock) {
    this.clock = clock;
  }

  void set(PlanName plan, SiteName site, @Nullable Duration left) {
    if (left == null) {
      due.remove(new Post(plan, site));
    } else {
      due.put(new Post(plan, site), clock.get().plus(left));
    }
  }

  List<MetricSnapshot> read() {
    Gauges gauges = new Gauges();
    // The copy has each key once, even one that is removed and put back meanwhile.
    new HashMap<>(due)
        .forEach(
            (post, at) ->
                gauges
                    .of("self_fence_remaining_seconds", "Until this node fences its own site")
                    .seconds(
                        at.minus(clock.get()),
                        "plan",
                        post.plan().value(),
                        "site",
                        post.site().value()));
    return gauges.snapshots();
  }
}
