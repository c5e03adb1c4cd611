package io.fenceline.model.state;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.SortedCopies;
import io.soabase.recordbuilder.core.RecordBuilder;
import java.util.Set;

/**
 * A switchover's request that routes keep their clients waiting. It is stored before any route is
 * held, and stays until each has been released.
 *
 * @param routes the instances that may still be held, by id
 * @param ended whether they are to be released
 */
@RecordBuilder
public record RouteHold(OperationId operation, Tick since, Set<String> routes, boolean ended)
    implements RouteHoldBuilder.With {
  public RouteHold {
    routes = SortedCopies.copyOf(routes);
  }
}
