package io.fenceline.server.metrics;

import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.prometheus.metrics.model.snapshots.MetricSnapshot;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.concurrent.ConcurrentHashMap;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * The time left until this node would fence each of its own sites. The site loop updates it, and is
 * never blocked by a scrape.
 */
final class SelfFenceCountdowns {
  private record PlanSite(PlanName plan, SiteName site) {}

  private final Map<PlanSite, Duration> due = new ConcurrentHashMap<>();
  private final Supplier<Duration> clock;

  SelfFenceCountdowns(Supplier<Duration> clock) {
    this.clock = clock;
  }

  void set(PlanName plan, SiteName site, @Nullable Duration left) {
    if (left == null) {
      due.remove(new PlanSite(plan, site));
    } else {
      due.put(new PlanSite(plan, site), clock.get().plus(left));
    }
  }

  List<MetricSnapshot> read() {
    GaugeSet gauges = new GaugeSet();
    // Iterating the live map could meet a key twice, and a duplicate series fails the scrape.
    new HashMap<>(due)
        .forEach(
            (planSite, at) ->
                gauges
                    .family("self_fence_remaining_seconds", "Until this node fences its own site")
                    .seconds(
                        at.minus(clock.get()),
                        "plan",
                        planSite.plan().value(),
                        "site",
                        planSite.site().value()));
    return gauges.snapshots();
  }
}
