package io.fenceline.core.evidence;

import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Share;
import io.fenceline.core.state.Tick;

/** What one plan may do with a fence, given the other plans on it. An unshared fence has none. */
public final class SharedPower {
  private final SiteEvidence site;
  private final Target target;
  private final Sharers others;
  private final Share share;

  SharedPower(SiteEvidence site, Target target, Sharers others) {
    Share stored = target.isShared() ? site.of(target).share() : null;
    this.site = site;
    this.target = target;
    this.others = others;
    this.share = stored == null ? Share.NONE : stored;
  }

  public Sharers others() {
    return others;
  }

  public Share share() {
    return share;
  }

  /** Whether it has been read since another plan last changed it. */
  public boolean isUpToDate() {
    return share.heardAt().equals(Tick.ZERO) || site.isSettledSince(target, share.heardAt());
  }

  /** Whether the host may be switched on at any moment, so that nothing at the site is proof. */
  public boolean isBeingReleased() {
    return share.guardSince() != null;
  }

  /** Whether it must not fire. */
  public boolean isWithheld() {
    return isBeingReleased() || others.any(stake -> stake.holds() || stake.miswired());
  }

  /** Whether another plan has the host on by intent, so that a mere debt does not cut its power. */
  public boolean isSpared() {
    return others.any(stake -> stake.returning() || stake.preparing());
  }

  public boolean permits(Action action) {
    if (!target.isShared() || !action.changes()) {
      return true;
    }
    return action == Action.UNFENCE
        ? share.onGuard() && !others.any(stake -> !stake.onGuard())
        : !isWithheld();
  }

  /** Whether a change would only repeat another plan's, or one whose effect is not yet read. */
  public boolean mustWait(Action action) {
    return action.changes() && (others.isChanging() || !isUpToDate());
  }
}
