package io.fenceline.core.rules;

import io.fenceline.core.calls.Want;
import io.fenceline.core.command.Command;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SharedPower;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Stake;
import io.fenceline.core.plan.Level;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Errand;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import java.util.List;

/**
 * Fences a site level by level, until one is proof.
 *
 * @param optional the fences that are tried once beside them, and prove nothing
 * @param since only attempts and readings from this tick on count
 * @param durable whether only a durable proof will do
 * @param persistent whether targets that fell short are tried again
 */
record Climb(
    List<Level> levels, List<Target> optional, Tick since, boolean durable, boolean persistent) {
  /** A climb of every level and every optional fence, kept up for as long as it takes. */
  static Climb of(Site site, Tick since) {
    return new Climb(site.levels(), site.optionalFences(true), since, false, true);
  }

  Climb untilDurable(boolean needed) {
    return new Climb(levels, optional, since, needed, persistent);
  }

  Climb once() {
    return new Climb(levels, optional, since, durable, false);
  }

  /** Only some levels, and of the optional fences only the workloads. */
  Climb within(List<Level> only) {
    return new Climb(
        only,
        optional.stream().filter(target -> target.layer() == Layer.WORKLOAD).toList(),
        since,
        durable,
        persistent);
  }

  Climb withoutPower() {
    return within(levels.stream().filter(level -> !level.has(Layer.POWER)).toList());
  }

  /** How a climb stands. */
  enum Result {
    PROVEN,
    TRYING,
    EXHAUSTED
  }

  Result run(Draft draft, SiteEvidence site) {
    Result result = climb(draft, site);
    // Cutting power sooner would take away the host that a lower level's proof is read from.
    optional.stream()
        .filter(target -> target.layer() != Layer.POWER || result == Result.EXHAUSTED)
        .filter(target -> site.of(target).attemptSince(Action.FENCE, since).isEmpty())
        .filter(target -> !site.isDecommissioned() || site.of(target).reads(FenceState.NOT_FENCED))
        .forEach(target -> draft.want(site, target, Action.FENCE));
    return result;
  }

  private Result climb(Draft draft, SiteEvidence site) {
    if (levels.stream()
        .anyMatch(level -> level.targets().stream().allMatch(target -> isEnough(site, target)))) {
      return Result.PROVEN;
    }
    boolean lowerTried = true;
    for (Level level : levels) {
      lowerTried &= tryLevel(draft, site, level, lowerTried);
    }
    return lowerTried ? Result.EXHAUSTED : Result.TRYING;
  }

  private boolean isEnough(SiteEvidence site, Target target) {
    return site.of(target).readSince(since)
        && (durable ? site.provesDurably(target) : site.proves(target));
  }

  /** Returns whether the level has had its chance. */
  private boolean tryLevel(Draft draft, SiteEvidence site, Level level, boolean mayStart) {
    List<Target> unreachable =
        level.targets().stream().filter(target -> !site.canReach(target, Action.FENCE)).toList();
    if (!unreachable.isEmpty()) {
      draft.refresh(site, unreachable, draft.now());
      return true;
    }
    boolean tried = true;
    for (Target target : level.targets()) {
      // A miswired target would power off some other host.
      if (isEnough(site, target) || site.isMiswired(target)) {
        continue;
      }
      // Which host a BMC controls is known only from a reading, so it is never fired unread. The
      // address of a decommissioned site's device may have been reused since it last answered.
      Evidence evidence = site.of(target).evidence();
      if (site.isDecommissioned()
          && target.runOn() == Place.LEADER
          && (evidence == null || !evidence.reading().answered())) {
        continue;
      }
      if (target.layer() == Layer.POWER && evidence == null) {
        draft.want(site, target, Action.CHECK);
        tried = false;
        continue;
      }
      SharedPower power = site.shared(target);
      if (power.isWithheld() || isSpared(draft, site, power)) {
        // The host may be off already, and reading that takes nobody's leave.
        tried &= mayStart && draft.refresh(site, List.of(target), since) && power.isUpToDate();
        continue;
      }
      boolean attempted = site.of(target).attemptSince(Action.FENCE, since).isPresent();
      boolean begun = attempted || site.isUnderWay(target, Action.FENCE);
      if (attempted
          ? persistent && isDue(draft, site, target)
          : mayStart || (begun && persistent)) {
        draft.want(
            Want.of(site.site(), target, Action.FENCE)
                .withStanding(persistent && !site.isDecommissioned()));
      }
      tried &=
          ((attempted && !(persistent && Retry.isNewCase(site.of(target), Action.FENCE)))
                  || power.others().isFencingInVain())
              && !site.isInQuestion(target)
              && power.isUpToDate();
    }
    return tried;
  }

  /**
   * A debt or drift can wait for another plan's work on the host. A failover or an order cannot.
   */
  private static boolean isSpared(Draft draft, SiteEvidence site, SharedPower power) {
    Errand errand = site.state().errand();
    return power.isSpared()
        && draft.state().phase().isSettled()
        && (errand == null || !(errand.command() instanceof Command.FenceSite));
  }

  /** A host that another plan has switched on fails its first attempts while it boots. */
  private boolean isDue(Draft draft, SiteEvidence site, Target target) {
    return site.anyShared(power -> power.others().any(Stake::returning))
        ? Retry.isDueSoon(draft, site, target, Action.FENCE, since)
        : Retry.isDue(draft, site, target, Action.FENCE, since);
  }
}
