package io.fenceline.sim.promises;

import io.fenceline.driver.Layer;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.HashMap;
import java.util.Map;

/** Judges each change that reaches one of a plan's devices. */
final class DevicePromises {
  private static final Duration SPIN_WINDOW = Duration.ofSeconds(5);
  private static final int MAX_CHANGES_IN_WINDOW = 8;
  private static final Duration MAX_LEASE_AGE = Duration.ofSeconds(6);

  private final GroundTruth truth;
  private final Map<String, SlidingWindowCounter> changes = new HashMap<>();

  DevicePromises(GroundTruth truth) {
    this.truth = truth;
  }

  /** An operator may ask for as many changes as they like. */
  void commanded() {
    changes.clear();
  }

  void changing(Devices.Task task, boolean late) {
    truth.observe();
    GroundTruth.SiteTruth siteTruth = truth.at(task.site());
    PlanState state = truth.state;
    if (task.action() == Action.PERMIT_PRIMARY) {
      Promise.ONE_WRITER.require(
          truth.now() - siteTruth.lastLeased < MAX_LEASE_AGE.toNanos() || truth.waives(siteTruth),
          () -> siteTruth.instance + " is permitted to start as a primary, and has no lease");
      return;
    }
    int recent =
        changes
            .computeIfAbsent(
                task.target().device() + "@" + task.generation(),
                key -> new SlidingWindowCounter(SPIN_WINDOW))
            .add(truth.now());
    Promise.NOTHING_SPINS.require(
        recent <= MAX_CHANGES_IN_WINDOW,
        () ->
            task.target().device()
                + " was changed "
                + recent
                + " times in "
                + SecondsText.format(SPIN_WINDOW));
    if (late) {
      siteTruth.instance.waiveForBrokenAssumption();
    }
    if (state == null || siteTruth.instance.isAssumptionWaived()) {
      return;
    }
    boolean selfFence = task.began().equals(Tick.ZERO);
    boolean unenforced =
        state.plan().observesOnly()
            || state.phase() == Phase.FROZEN
            || state.phase() == Phase.RETIRED;
    Promise.AN_UNENFORCED_PLAN_IS_UNTOUCHED.require(
        !unenforced || task.began().isBefore(state.tick()),
        () -> task.action() + " reached " + siteTruth.instance + ", which is not enforced now");
    if (task.action() == Action.RESTART) {
      // It changes no role. The promises about writes judge what it starts.
      return;
    }
    if (task.target().isShield()) {
      if (task.action() == Action.UNFENCE) {
        checkShieldLowering(task, siteTruth, state);
      }
    } else if (selfFence) {
      Promise.THE_OWNER_IS_SAFE.require(
          truth.lastSelfFenceEnabled != GroundTruth.NEVER,
          () -> siteTruth.instance + " fenced itself, and its plan never asked for that");
    } else if (task.action() != Action.UNFENCE) {
      GroundTruth.SiteTruth hit =
          task.target().layer() == Layer.POWER
              ? truth.at(siteTruth.instance.host().behindBmc().name())
              : siteTruth;
      Promise.THE_OWNER_IS_SAFE.require(
          hit.equals(siteTruth),
          () -> "the fence of " + siteTruth.instance + " powers off " + hit.site());
      Promise.THE_OWNER_IS_SAFE.require(
          !siteTruth.owns,
          () ->
              task.action()
                  + " reached "
                  + task.target().name()
                  + " of "
                  + siteTruth.instance
                  + ", which holds the plan");
    } else if (task.target().layer() == Layer.WORKLOAD) {
      checkPromotion(siteTruth, state);
    }
  }

  private void checkShieldLowering(
      Devices.Task task, GroundTruth.SiteTruth siteTruth, PlanState state) {
    if (!siteTruth.owns
        || !siteTruth.instance.acceptsWrites()
        || state.phase() == Phase.PROMOTING) {
      return;
    }
    // The shield must stay up for two rechecks, less an allowance for a fast clock. A call
    // that was already under way when the debt arose does not count.
    long since = truth.now() - truth.lastUnsettled;
    long twoRechecks = state.plan().fencing().recheck().multipliedBy(19).dividedBy(10).toNanos();
    // A shield that was already up when a commit added it was never raised by this plan.
    TargetState known = state.site(task.site()).target(task.target().name());
    boolean foundUp =
        Tick.ZERO.isBefore(known.configured()) && known.attempt(Action.FENCE).isEmpty();
    // Nothing waits for an optional shield, so a grant can overtake its lowering.
    boolean beforeGrant =
        !task.target().required() && task.generation().isBelow(state.generation());
    Promise.A_NEEDED_SHIELD_IS_UP.require(
        foundUp
            || task.target().hasShieldMode(Shield.Mode.DEBT)
            || beforeGrant
            || since >= twoRechecks
            || !state.guard().equals(ShieldGuard.NOT_NEEDED),
        () ->
            "that of "
                + siteTruth.instance
                + " is lowered "
                + SecondsText.format(Duration.ofNanos(since))
                + " after the last debt or grant");
    // Nothing waits for an optional shield, so a debt can overtake its lowering.
    boolean overtaken =
        !task.target().required()
            && state.sites().values().stream()
                .map(site -> site.exposure().debt())
                .allMatch(debt -> debt == null || task.began().isBefore(debt.since()));
    Promise.A_NEEDED_SHIELD_IS_UP.require(
        !truth.anyoneOwes() || overtaken,
        () -> "that of " + siteTruth.instance + " is lowered while a fence is owed");
  }

  private void checkPromotion(GroundTruth.SiteTruth siteTruth, PlanState state) {
    SiteName owner = state.ownership().owner();
    Promise.ONE_WRITER.require(
        owner == null || siteTruth.owns,
        () -> siteTruth.instance + " is promoted while " + owner + " holds the plan");
    boolean needsShield =
        owner != null
            && truth.anyoneOwes()
            && state.plan().site(siteTruth.site()).shields().stream().anyMatch(Target::required);
    Promise.A_NEEDED_SHIELD_IS_UP.require(
        !needsShield || siteTruth.instance.isShieldUp() || siteTruth.instance.isShieldLost(),
        () -> siteTruth.instance + " is promoted without one, while a fence is owed");
    SiteName from = state.operation() == null ? null : state.operation().from();
    if (needsShield
        && from != null
        && !from.equals(siteTruth.site())
        && state.plan().sites().containsKey(from)) {
      Promise.A_NEEDED_SHIELD_IS_UP.require(
          state.site(from).exposure().debt() == null
              || !state.plan().site(from).sharesZoneWith(state.plan().site(siteTruth.site()))
              || siteTruth.instance.refuses(from)
              || siteTruth.instance.isShieldLost(),
          () ->
              siteTruth.instance
                  + " is promoted while it admits "
                  + from
                  + ", a debtor in its zone");
    }
  }
}
