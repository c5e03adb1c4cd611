package io.fenceline.core.kernel;

import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.SharedDeviceState;
import io.fenceline.model.state.Tick;

/** What one plan may do with a fence, given the other plans on it. An unshared fence has none. */
public final class SharedPower {
  private final SiteEvidence site;
  private final Target target;
  private final OtherDeviceUsers others;
  private final SharedDeviceState share;

  SharedPower(SiteEvidence site, Target target, OtherDeviceUsers others) {
    SharedDeviceState stored = target.isShared() ? site.of(target).share() : null;
    this.site = site;
    this.target = target;
    this.others = others;
    this.share = stored == null ? SharedDeviceState.NONE : stored;
  }

  public OtherDeviceUsers others() {
    return others;
  }

  public SharedDeviceState share() {
    return share;
  }

  /** Whether it has been read since another plan last changed it. */
  public boolean isUpToDate() {
    return share.heardAt().equals(Tick.ZERO)
        || site.isReadOrUnreachableSince(target, share.heardAt());
  }

  /** Whether the host may be switched on at any moment, so that nothing at the site is proof. */
  public boolean isBeingPoweredOn() {
    return share.guardSince() != null;
  }

  /** Whether it must not fire. */
  public boolean mustNotPowerOff() {
    return isBeingPoweredOn() || others.any(usage -> usage.holdsSite() || usage.miswired());
  }

  /** Whether another plan has the host on by intent, so that a mere debt does not cut its power. */
  public boolean isKeptOnByAnotherPlan() {
    return others.any(usage -> usage.returningToStandby() || usage.preparing());
  }

  public boolean permits(Action action) {
    if (!target.isShared() || !action.changes()) {
      return true;
    }
    return action == Action.UNFENCE
        ? share.onGuard() && !others.any(usage -> !usage.onGuard())
        : !mustNotPowerOff();
  }

  /** Whether a change would only repeat another plan's, or one whose effect is not yet read. */
  public boolean mustWait(Action action) {
    return action.changes() && (others.isChanging() || !isUpToDate());
  }
}
