package io.fenceline.engine.journal;

import io.fenceline.driver.RouteDestination;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a node must know without the store to release a hold, or to take a route off its host.
 *
 * @param hold set while the route may be held
 */
public record JournalledRoute(
    RouteInstance instance,
    Generation generation,
    RouteDestination destination,
    @Nullable Tick hold) {
  private static final String PREFIX = "routes/";

  static String key(PlanName plan, String id) {
    return PREFIX + plan + "/" + id;
  }

  static Map<PlanName, List<JournalledRoute>> in(Map<String, String> journal) {
    Map<PlanName, List<JournalledRoute>> routes = new TreeMap<>();
    new TreeMap<>(journal)
        .forEach(
            (key, value) -> {
              if (key.startsWith(PREFIX)) {
                routes
                    .computeIfAbsent(new PlanName(key.split("/", 3)[1]), plan -> new ArrayList<>())
                    .add(RecordCodec.decode("journal:" + key, value, JournalledRoute.class));
              }
            });
    return routes;
  }
}
