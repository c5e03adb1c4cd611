package io.fenceline.model.state;

import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.SiteName;
import org.jspecify.annotations.Nullable;

/**
 * What a route's node has last found. It is written only when it changes.
 *
 * @param settings a hash of the route's definition and its destination, so that a report is not
 *     taken to be about a later version
 * @param pointsAt the site that gets its clients; null if that is none, or is not known
 * @param hold the latest hold that the node has acted on
 * @param held whether that hold may still be in place
 * @param problem why the route could not be read or changed
 */
public record RouteReport(
    Generation generation,
    String settings,
    @Nullable SiteName pointsAt,
    @Nullable Tick hold,
    boolean held,
    @Nullable String problem) {
  /** Whether its node has tried a hold, with or without success. */
  public boolean hasTried(RouteHold asked) {
    return asked.since().equals(hold);
  }
}
