package io.fenceline.kernel;

import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.SharedDeviceState;
import io.fenceline.model.state.Tick;

/**
 * Whether one plan may switch a power device now, given the other plans on it. For a device that is
 * not shared, the answer is always yes. The protocol is described in {@code core.sharedpower}.
 */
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

  /** Whether this plan has read the device since another plan last switched it. */
  public boolean isUpToDate() {
    return share.othersChangeSeen().equals(Tick.ZERO)
        || site.isReadOrUnreachableSince(target, share.othersChangeSeen());
  }

  /** Whether the host may be switched on at any moment, so that nothing at the site is proof. */
  public boolean isBeingPoweredOn() {
    return share.guardSince() != null;
  }

  public boolean mustNotPowerOff() {
    return isBeingPoweredOn() || others.any(usage -> usage.holdsSite() || usage.miswired());
  }

  /**
   * Whether another plan's {@code standby} or {@code prepare} needs the host on. A debt is then
   * collected at the workload level only.
   */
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

  /** Whether another plan's call is open, or the device has not been read since it ended. */
  public boolean mustWait(Action action) {
    return action.changes() && (others.isChanging() || !isUpToDate());
  }
}
