package io.fenceline.kernel;

import io.fenceline.driver.Ability;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PendingPreflight;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;

/**
 * A request's wait for fresh readings. Only readings that begin after the wait did count for the
 * answer. The wait is stored in the plan's state, because it lasts for several decisions.
 *
 * @param since when the wait began
 */
public record Preflight(Tick since) {
  /** A device that takes longer is treated as not having answered. */
  public static final Duration READ_TIMEOUT = Duration.ofSeconds(3);

  /**
   * For a standby that is being pointed at a new owner or asked how it would rejoin, and for a
   * workload that may be a frozen plan's true owner.
   */
  public static final Duration SLOW_READ_TIMEOUT = Duration.ofSeconds(10);

  /**
   * Begins a request's wait, or continues it. After an outage of the store it begins again, because
   * the readings so far may be of any age.
   */
  public static Preflight begin(Draft draft, OperationId request) {
    PendingPreflight pending = draft.state().preflight();
    if (pending != null
        && pending.request().equals(request)
        && !draft.predatesOutage(pending.began())) {
      return new Preflight(pending.began());
    }
    draft.update(state -> state.withPreflight(new PendingPreflight(request, draft.now())));
    return new Preflight(draft.now());
  }

  /** Reads a site's workloads and probe. True once they have answered, or have had the time to. */
  public boolean awaitSignsOfLife(Draft draft, SiteEvidence site) {
    return draft.awaitReadings(site, StandbyReadiness.livenessTargets(site.site()), since)
        || draft.timedOut(since, READ_TIMEOUT);
  }

  /** Asks a site's workloads how they would return to standby, and is true as above. */
  public boolean awaitRoutes(Draft draft, SiteEvidence site) {
    List<Want> missing =
        site.site().workloads(Ability.STANDBY).stream()
            .filter(workload -> site.canReach(workload, Action.ROUTE))
            .filter(workload -> site.of(workload).attemptSince(Action.ROUTE, since).isEmpty())
            .map(workload -> Want.of(site.site(), workload, Action.ROUTE))
            .toList();
    return draft.await(missing) || draft.timedOut(since, SLOW_READ_TIMEOUT);
  }
}
