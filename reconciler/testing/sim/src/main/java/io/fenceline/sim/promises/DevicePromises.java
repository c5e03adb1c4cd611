package io.fenceline.sim.promises;

import io.fenceline.core.command.Seconds;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.ShieldGuard;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Layer;
import io.fenceline.engine.port.Devices;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Judges each change that reaches one of a plan's devices. */
final class DevicePromises {
  private static final Duration BURST = Duration.ofSeconds(5);
  private static final int MOST_IN_BURST = 8;
  private static final Duration LONGEST_LEASE = Duration.ofSeconds(6);

  private final Truth truth;
  private final Map<String, Burst> changes = new HashMap<>();

  DevicePromises(Truth truth) {
    this.truth = truth;
  }

  /** An operator may ask for as many changes as they like. */
  void commanded() {
    changes.clear();
  }

  void changing(Devices.Task task, boolean late) {
    truth.observe();
    Truth.Past past = truth.at(task.site());
    PlanState state = truth.state;
    if (task.action() == Action.PERMIT_PRIMARY) {
      Promise.ONE_WRITER.require(
          truth.now() - past.leased < LONGEST_LEASE.toNanos() || truth.waives(past),
          () -> past.instance + " is permitted to start as a primary, and has no lease");
      return;
    }
    int recent =
        changes
            .computeIfAbsent(
                task.target().device() + "@" + task.generation(), key -> new Burst(BURST))
            .add(truth.now());
    Promise.NOTHING_SPINS.require(
        recent <= MOST_IN_BURST,
        () -> task.target().device() + " was changed " + recent + " times in " + Seconds.of(BURST));
    if (late) {
      past.instance.excuse();
    }
    if (state == null || past.instance.isExcused()) {
      return;
    }
    boolean unbidden = task.began().equals(Tick.ZERO);
    boolean handsOff =
        state.plan().observesOnly()
            || state.phase() == Phase.FROZEN
            || state.phase() == Phase.RETIRED;
    Promise.HANDS_OFF.require(
        !handsOff || task.began().isBefore(state.tick()),
        () -> task.action() + " reached " + past.instance + ", which is not enforced now");
    if (task.target().isShield()) {
      if (task.action() == Action.UNFENCE) {
        lowering(task, past, state);
      }
    } else if (unbidden) {
      Promise.THE_OWNER_IS_SAFE.require(
          truth.selfFencing != Truth.NEVER,
          () -> past.instance + " fenced itself, and its plan never asked for that");
    } else if (task.action() != Action.UNFENCE) {
      Truth.Past hit =
          task.target().layer() == Layer.POWER
              ? truth.at(past.instance.host().behindBmc().name())
              : past;
      Promise.THE_OWNER_IS_SAFE.require(
          hit.equals(past), () -> "the fence of " + past.instance + " powers off " + hit.site());
      Promise.THE_OWNER_IS_SAFE.require(
          !past.owns,
          () ->
              task.action()
                  + " reached "
                  + task.target().name()
                  + " of "
                  + past.instance
                  + ", which holds the plan");
    } else if (task.target().layer() == Layer.WORKLOAD) {
      promoting(past, state);
    }
  }

  private void lowering(Devices.Task task, Truth.Past past, PlanState state) {
    if (!past.owns || !past.instance.acceptsWrites() || state.phase() == Phase.PROMOTING) {
      return;
    }
    // Two rechecks, less what a fast clock gains. A lowering that was already under way is no
    // decision.
    long since = truth.now() - truth.unsettled;
    long twoRechecks = state.plan().fencing().recheck().multipliedBy(19).dividedBy(10).toNanos();
    // One that a commit brought in, already up, has never been part of this plan's guard.
    TargetState known = state.site(task.site()).target(task.target().name());
    boolean foundUp =
        Tick.ZERO.isBefore(known.configured()) && known.attempt(Action.FENCE).isEmpty();
    Promise.A_NEEDED_SHIELD_STANDS.require(
        foundUp || since >= twoRechecks || !state.guard().equals(ShieldGuard.AT_EASE),
        () ->
            "that of "
                + past.instance
                + " is lowered "
                + Seconds.of(Duration.ofNanos(since))
                + " after the last debt or grant");
    // Nothing waits for an optional shield, so a debt can overtake its lowering.
    boolean overtaken =
        !task.target().required()
            && state.sites().values().stream()
                .map(site -> site.exposure().debt())
                .allMatch(debt -> debt == null || task.began().isBefore(debt.since()));
    Promise.A_NEEDED_SHIELD_STANDS.require(
        !truth.anyoneOwes() || overtaken,
        () -> "that of " + past.instance + " is lowered while a fence is owed");
  }

  private void promoting(Truth.Past past, PlanState state) {
    SiteName owner = state.ownership().owner();
    Promise.ONE_WRITER.require(
        owner == null || past.owns,
        () -> past.instance + " is promoted while " + owner + " holds the plan");
    boolean needsShield =
        owner != null
            && truth.anyoneOwes()
            && state.plan().site(past.site()).shields().stream().anyMatch(Target::required);
    Promise.A_NEEDED_SHIELD_STANDS.require(
        !needsShield || past.instance.isShieldUp() || past.instance.isShieldLost(),
        () -> past.instance + " is promoted without one, while a fence is owed");
  }
}
