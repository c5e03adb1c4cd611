package io.fenceline.sim.promises;

import io.fenceline.engine.port.Devices;
import io.fenceline.model.plan.ClientRoute;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RouteHold;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.world.SimRoutes;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;
import java.util.Objects;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Judges each change of a plan's routes, and how long clients are held. */
final class RoutePromises {
  /** A node acts on what the store said this long ago at most, and its call then has to arrive. */
  private static final long STALE_NANOS = Duration.ofSeconds(4).toNanos();

  /** For another node to step in, a call to be repeated, and clocks that differ. */
  private static final Duration RELEASE_TIME = Duration.ofSeconds(8);

  private final GroundTruth truth;
  private final SimRoutes routes;

  /** When each site last stopped being the owner of an ACTIVE plan. */
  private final Map<SiteName, Long> activeUntil = new HashMap<>();

  private @Nullable SiteName active;
  private boolean holdWasRecorded;
  private Duration holdLimit = Duration.ZERO;
  private @Nullable NodeName holder;

  /** The last moment at which a hold was new, or could not have been released. */
  private long holdExcusedAt;

  private @Nullable Tick lastHold;

  RoutePromises(GroundTruth truth, SimRoutes routes) {
    this.truth = truth;
    this.routes = routes;
  }

  void stored(PlanState state) {
    if (active != null) {
      activeUntil.put(active, truth.now());
    }
    active = state.phase() == Phase.ACTIVE ? state.ownership().owner() : null;
    RouteHold hold = state.routing().hold();
    if (hold != null && !hold.since().equals(lastHold)) {
      lastHold = hold.since();
      holdWasRecorded = true;
      holdExcusedAt = truth.now();
      ClientRoute pooler =
          state.plan().routes().stream().filter(ClientRoute::canHold).findFirst().orElseThrow();
      holdLimit = pooler.holdLimit();
      holder = pooler.node();
    }
  }

  void changing(Devices.Task task) {
    SiteName site = new SiteName(Objects.requireNonNull(task.destination()).site());
    if (task.action() == Action.POINT_ROUTE) {
      Promise.A_ROUTE_FOLLOWS_THE_OWNER.require(
          site.equals(active)
              || truth.now() - activeUntil.getOrDefault(site, GroundTruth.NEVER) < STALE_NANOS
              || truth.waives(truth.at(site)),
          () ->
              "%s of %s is pointed at %s, which is not the active owner"
                  .formatted(task.target().name(), truth.plan, site));
    } else if (task.action() == Action.HOLD_ROUTE) {
      Promise.A_HOLD_ENDS.require(
          holdWasRecorded, () -> truth.plan + " is held, and the store has no record of that");
    }
  }

  /**
   * A hold must end by its limit even without the store.
   *
   * @param canRunRoute whether a node is running; for null, whether all are, and reach the store
   */
  void sample(Predicate<@Nullable NodeName> canRunRoute) {
    if (routes.heldSince() == null || !canRunRoute.test(holder)) {
      holdExcusedAt = truth.now();
    }
    Promise.A_HOLD_ENDS.require(
        truth.now() - holdExcusedAt < holdLimit.plus(RELEASE_TIME).toNanos(),
        () -> "the clients of " + truth.plan + " are still held");
  }
}
