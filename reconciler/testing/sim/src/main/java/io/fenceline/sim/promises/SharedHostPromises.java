package io.fenceline.sim.promises;

import io.fenceline.engine.port.Devices;
import io.fenceline.engine.store.SharedDeviceChange;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.world.SimInstance;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Judges what another plan does to a host that this plan is on. */
final class SharedHostPromises {
  private final GroundTruth truth;

  /** When each site last gained the shared device that it has. */
  private final Map<SiteName, Joined> joined = new HashMap<>();

  private boolean storeLost;

  private record Joined(String device, long at) {}

  SharedHostPromises(GroundTruth truth) {
    this.truth = truth;
  }

  void stored(PlanState state) {
    storeLost = false;
    for (GroundTruth.SiteTruth siteTruth : truth.sites) {
      Optional<String> device =
          Optional.ofNullable(state.plan().sites().get(siteTruth.site())).stream()
              .filter(site -> state.phase() != Phase.RETIRED)
              .flatMap(site -> site.sharedFences().stream())
              .map(Target::device)
              .findFirst();
      joined.compute(
          siteTruth.site(),
          (site, was) ->
              device
                  .map(
                      id ->
                          was != null && was.device().equals(id)
                              ? was
                              : new Joined(id, truth.now()))
                  .orElse(null));
    }
  }

  /**
   * A restore freezes a plan without the leader, whose call may already be on its way to the store.
   * So a frozen plan is not checked.
   */
  void issued(String key, SharedDeviceChange sharedDeviceChange) {
    PlanState state = truth.state;
    if (state == null
        || state.phase() == Phase.FROZEN
        || sharedDeviceChange.plan().equals(truth.plan)
        || storeLost) {
      return;
    }
    SharedDeviceUsage.byDevice(state, true)
        .forEach(
            (device, usage) ->
                Promise.THE_OWNER_IS_SAFE.require(
                    !key.startsWith(StoreKeys.devicePrefix(device))
                        || (sharedDeviceChange.action() == Action.FENCE
                            ? !usage.holdsSite()
                            : usage.onGuard()),
                    () -> sharedDeviceChange + " is committed without the leave of " + usage));
  }

  /**
   * Suspends the checks until the next state is stored, because the restored store may hold an
   * older one.
   */
  void storeLost() {
    storeLost = true;
  }

  void changing(Devices.Task task, boolean late) {
    truth.observe();
    GroundTruth.SiteTruth siteTruth = truth.at(task.site());
    PlanState state = truth.state;
    if (late) {
      siteTruth.instance.waiveForBrokenAssumption();
    }
    if (state == null
        || siteTruth.instance.isAssumptionWaived()
        || task.began().equals(Tick.ZERO)) {
      return;
    }
    Joined since = joined.get(task.site());
    // A call that was claimed before the plan named the device cannot know of it.
    boolean known =
        since != null
            && truth.now() - since.at() > task.target().timeout().multipliedBy(2).toNanos();
    if (task.action() == Action.FENCE) {
      Promise.THE_OWNER_IS_SAFE.require(
          !known || !siteTruth.owns,
          () -> task.plan() + "'s fence stops " + siteTruth.instance + ", which holds its plan");
    } else if (!known) {
      siteTruth.instance.switchedOnByHand();
    } else if (state.phase() == Phase.ACTIVE && !siteTruth.owns) {
      Site owner = state.plan().site(state.upstream());
      SimInstance shielded = truth.at(owner.name()).instance;
      Promise.A_NEEDED_SHIELD_IS_UP.require(
          siteTruth.owes
              && (owner.shields().stream().noneMatch(Target::required)
                  || shielded.isShieldUp()
                  || shielded.isShieldLost()
                  || shielded.isAssumptionWaived()),
          () -> task.plan() + " switches on " + siteTruth.instance + ", which is not on guard");
    }
  }
}
