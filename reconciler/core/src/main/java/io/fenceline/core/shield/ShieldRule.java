package io.fenceline.core.shield;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.RetrySchedule;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.List;
import java.util.Objects;

/** Keeps the owner's shields up while they are needed, and takes every other shield down. */
public final class ShieldRule implements Rule {
  /**
   * A BMC that answers every other time would make a shield go up and down. So a shield is lowered
   * only after this many good rechecks in a row.
   */
  private static final int CLEAN_RECHECKS_TO_LOWER = 2;

  @Override
  public void apply(Draft draft) {
    if (draft.state().phase() == Phase.PENDING) {
      return;
    }
    for (SiteEvidence site : draft.allSites()) {
      if (draft.state().isDestination(site.name())) {
        continue;
      }
      if (draft.state().isOwner(site.name())) {
        applyToOwner(draft, ZoneDebtors.record(draft, site));
      } else if (site.verdict().isFenced()) {
        site.site().shields().forEach(shield -> lower(draft, site, shield));
      }
    }
  }

  private static void applyToOwner(Draft draft, SiteEvidence owner) {
    boolean forDebt =
        owner.site().shields().stream().anyMatch(shield -> shield.hasShieldMode(Shield.Mode.DEBT))
            && draft.nonOwners().stream().anyMatch(ShieldRule::mayHaveItsOwnWriter);
    ShieldGuard guard = nextGuard(draft, owner, draft.state().guard()).withNeededForDebt(forDebt);
    draft.update(state -> state.withGuard(guard));
    for (Target shield : owner.site().shields()) {
      if (!guard.requires(shield)) {
        lower(draft, owner, shield);
      } else if (!owner.isUp(shield)
          && RetrySchedule.isDueSoon(
              draft,
              owner,
              shield,
              Action.FENCE,
              owner.of(shield).ended(Action.UNFENCE).max(owner.state().refusedSince()))) {
        draft.want(owner, shield, Action.FENCE);
      }
    }
  }

  private static ShieldGuard nextGuard(Draft draft, SiteEvidence owner, ShieldGuard guard) {
    List<SiteEvidence> others = draft.nonOwners();
    if (others.stream()
        .anyMatch(
            site ->
                site.owesFence()
                    || isBeingBroughtBack(site)
                    || !(site.verdict().isFenced()
                        || isBeingReread(site)
                        || isRestartingAsStandby(site)
                        || (site.state().isReturningToStandby() && isProvenStandby(site))))) {
      return ShieldGuard.NEEDED;
    }
    if (others.stream().anyMatch(site -> !site.verdict().isFenced())) {
      return guard;
    }
    if (!guard.needed()
        || owner.site().shields().stream()
            .noneMatch(shield -> shield.hasShieldMode(Shield.Mode.UNPROVEN))) {
      return ShieldGuard.NOT_NEEDED;
    }
    Tick mark = guard.mark();
    if (mark == null) {
      return ShieldGuard.counting(0, draft.now(), false);
    }
    if (!guard.rechecking()) {
      return draft.timedOut(mark, draft.plan().fencing().recheck())
          ? ShieldGuard.counting(guard.cleanRechecks(), draft.now(), true)
          : guard;
    }
    boolean complete = true;
    for (SiteEvidence other : others) {
      complete &= awaitRecheck(draft, other, mark);
    }
    if (!complete) {
      return guard;
    }
    int clean = guard.cleanRechecks() + 1;
    draft.note(
        HistoryEntry.Event.PROGRESS,
        owner.name(),
        "recheck " + clean + " of " + CLEAN_RECHECKS_TO_LOWER + " found every other site fenced");
    return clean < CLEAN_RECHECKS_TO_LOWER
        ? ShieldGuard.counting(clean, draft.now(), false)
        : ShieldGuard.NOT_NEEDED;
  }

  /**
   * What a shield in {@code debt} mode is for. A site that merely cannot be read does not count.
   */
  public static boolean mayHaveItsOwnWriter(SiteEvidence site) {
    return site.owesFence()
        || site.exposure().driftSince() != null
        || site.workloadIsActive()
        || (isBeingBroughtBack(site)
            && !Objects.requireNonNull(site.state().task()).step().needsPower());
  }

  /**
   * A return to standby may power a host on, unless the workload is known to be a standby already.
   */
  private static boolean isBeingBroughtBack(SiteEvidence site) {
    return site.state().isReturningToStandby() && !isProvenStandby(site);
  }

  /**
   * Whether the site's workloads themselves read as durably fenced. Releasing another fence does
   * not undo that.
   */
  public static boolean isProvenStandby(SiteEvidence site) {
    return !site.mayBeActive()
        && !site.readsOff()
        && site.site().levels().stream()
            .anyMatch(
                level ->
                    level.targets().stream()
                        .allMatch(
                            target ->
                                target.layer() == Layer.WORKLOAD
                                    && site.of(target).reading().durable()));
  }

  /**
   * Marks a site's proof as outdated, so that the routine checks read it again, and returns true
   * once they have. A separate call is not used: its answer could arrive before that of a routine
   * check which is waiting on a silent device, and so hide the silence.
   */
  private static boolean awaitRecheck(Draft draft, SiteEvidence site, Tick since) {
    List<Target> unread =
        Objects.requireNonNull(site.verdict().level()).targets().stream()
            .filter(target -> !site.of(target).readSince(since))
            .toList();
    unread.forEach(target -> draft.updateTarget(site.name(), target.name(), TargetState::outdated));
    return unread.isEmpty();
  }

  /**
   * Whether a site still reads as fenced and is only waiting for a newer reading. That is no reason
   * to raise a shield.
   */
  private static boolean isBeingReread(SiteEvidence site) {
    return site.verdict().state() == FenceState.UNKNOWN
        && !site.isBeingUnfenced()
        && site.site().levels().stream()
            .anyMatch(
                level ->
                    level.targets().stream()
                        .allMatch(
                            target -> site.proves(target) || site.isFencedButUnconfirmed(target)));
  }

  /** A standby may be unreadable while it restarts, but it can only come back as a standby. */
  private static boolean isRestartingAsStandby(SiteEvidence site) {
    return site.isDownForRestart() && !site.mayBeActive();
  }

  private static void lower(Draft draft, SiteEvidence site, Target shield) {
    TargetState known = site.of(shield);
    // A shield that cannot be read may have rules left, if anything ever raised it.
    boolean mayBeUp =
        known.reads(FenceState.FENCED)
            || (known.reads(FenceState.UNKNOWN)
                && known.reading().answered()
                && known.attempt(Action.FENCE).isPresent());
    if (mayBeUp
        && RetrySchedule.isDue(draft, site, shield, Action.UNFENCE, known.ended(Action.FENCE))) {
      draft.want(site, shield, Action.UNFENCE);
    }
  }
}
