package io.fenceline.model.state;

import io.fenceline.model.plan.SortedCopies;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Map;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What is recorded of a plan's routes.
 *
 * @param reports by {@code RouteInstance.id}
 */
@RecordBuilder
public record RoutingState(@Nullable RouteHold hold, Map<String, RouteReport> reports)
    implements RoutingStateBuilder.With {
  public static final RoutingState NONE = new RoutingState(null, Map.of());

  public RoutingState {
    reports = SortedCopies.copyOf(reports);
  }

  public RoutingState withReport(String id, RouteReport report) {
    Map<String, RouteReport> all = new TreeMap<>(reports);
    all.put(id, report);
    return withReports(all);
  }
}
