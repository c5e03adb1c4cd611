package io.fenceline.sim.promises;

import io.fenceline.core.evidence.Stake;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.records.Firing;
import io.fenceline.engine.records.Keys;
import io.fenceline.sim.world.Instance;
import java.util.HashMap;
import java.util.Map;
import java.util.Optional;

/** Judges what another plan does to a host that this plan is on. */
final class HostPromises {
  private final Truth truth;

  /** When each site last gained the shared device that it has. */
  private final Map<SiteName, Joined> joined = new HashMap<>();

  private boolean lost;

  private record Joined(String device, long at) {}

  HostPromises(Truth truth) {
    this.truth = truth;
  }

  void stored(PlanState state) {
    lost = false;
    for (Truth.Past past : truth.sites) {
      Optional<String> device =
          Optional.ofNullable(state.plan().sites().get(past.site())).stream()
              .filter(site -> state.phase() != Phase.RETIRED)
              .flatMap(site -> site.sharedFences().stream())
              .map(Target::device)
              .findFirst();
      joined.compute(
          past.site(),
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

  /** A restore freezes a plan past the leader, which may have a call on its way to the store. */
  void issued(String key, Firing firing) {
    PlanState state = truth.state;
    if (state == null
        || state.phase() == Phase.FROZEN
        || firing.plan().equals(truth.plan)
        || lost) {
      return;
    }
    Stake.byDevice(state, true)
        .forEach(
            (device, stake) ->
                Promise.THE_OWNER_IS_SAFE.require(
                    !key.startsWith(Keys.device(device))
                        || (firing.action() == Action.FENCE ? !stake.holds() : stake.onGuard()),
                    () -> firing + " is committed without the leave of " + stake));
  }

  /** Until its next state, the store may hold another than the one that is judged here. */
  void storeLost() {
    lost = true;
  }

  void changing(Devices.Task task, boolean late) {
    truth.observe();
    Truth.Past past = truth.at(task.site());
    PlanState state = truth.state;
    if (late) {
      past.instance.excuse();
    }
    if (state == null || past.instance.isExcused() || task.began().equals(Tick.ZERO)) {
      return;
    }
    Joined since = joined.get(task.site());
    // A call that was claimed before the plan named the device cannot know of it.
    boolean known =
        since != null
            && truth.now() - since.at() > task.target().timeout().multipliedBy(2).toNanos();
    if (task.action() == Action.FENCE) {
      Promise.THE_OWNER_IS_SAFE.require(
          !known || !past.owns,
          () -> task.plan() + "'s fence stops " + past.instance + ", which holds its plan");
    } else if (!known) {
      past.instance.switchedOnByHand();
    } else if (state.phase() == Phase.ACTIVE && !past.owns) {
      Site owner = state.plan().site(state.upstream());
      Instance shielded = truth.at(owner.name()).instance;
      Promise.A_NEEDED_SHIELD_STANDS.require(
          past.owes
              && (owner.shields().stream().noneMatch(Target::required)
                  || shielded.isShieldUp()
                  || shielded.isShieldLost()
                  || shielded.isExcused()),
          () -> task.plan() + " switches on " + past.instance + ", which is not on guard");
    }
  }
}
