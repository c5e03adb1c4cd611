package io.fenceline.core.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.Tick;
import java.util.List;

/**
 * Fences a site level by level, until one is proof.
 *
 * @param optional the fences that are tried once beside them, and prove nothing
 * @param since only attempts and readings from this tick on count
 * @param durable whether only a durable proof will do
 * @param retries whether targets that fell short are tried again
 */
public record FenceEscalation(
    List<Level> levels, List<Target> optional, Tick since, boolean durable, boolean retries) {
  /** A climb of every level and every optional fence, kept up for as long as it takes. */
  public static FenceEscalation of(Site site, Tick since) {
    return new FenceEscalation(site.levels(), site.optionalFences(true), since, false, true);
  }

  public FenceEscalation untilDurable(boolean needed) {
    return new FenceEscalation(levels, optional, since, needed, retries);
  }

  public FenceEscalation once() {
    return new FenceEscalation(levels, optional, since, durable, false);
  }

  /** Only some levels, and of the optional fences only the workloads. */
  public FenceEscalation within(List<Level> only) {
    return new FenceEscalation(
        only,
        optional.stream().filter(target -> target.layer() == Layer.WORKLOAD).toList(),
        since,
        durable,
        retries);
  }

  public FenceEscalation withoutPower() {
    return within(levels.stream().filter(level -> !level.has(Layer.POWER)).toList());
  }

  /** How a climb stands. */
  public enum Result {
    PROVEN,
    TRYING,
    EXHAUSTED
  }

  public Result run(Draft draft, SiteEvidence site) {
    Result result = tryLevels(draft, site);
    // Cutting power sooner would take away the host that a lower level's proof is read from.
    optional.stream()
        .filter(target -> target.layer() != Layer.POWER || result == Result.EXHAUSTED)
        .filter(target -> site.of(target).attemptSince(Action.FENCE, since).isEmpty())
        .filter(target -> !site.isDecommissioned() || site.of(target).reads(FenceState.NOT_FENCED))
        .forEach(target -> draft.want(site, target, Action.FENCE));
    return result;
  }

  private Result tryLevels(Draft draft, SiteEvidence site) {
    if (levels.stream()
        .anyMatch(level -> level.targets().stream().allMatch(target -> isProven(site, target)))) {
      return Result.PROVEN;
    }
    boolean lowerTried = true;
    for (Level level : levels) {
      lowerTried &= tryLevel(draft, site, level, lowerTried);
    }
    return lowerTried ? Result.EXHAUSTED : Result.TRYING;
  }

  private boolean isProven(SiteEvidence site, Target target) {
    return site.of(target).readSince(since)
        && (durable ? site.provesDurably(target) : site.proves(target));
  }

  /** Returns whether the level has had its chance. */
  private boolean tryLevel(Draft draft, SiteEvidence site, Level level, boolean mayStart) {
    List<Target> unreachable =
        level.targets().stream().filter(target -> !site.canReach(target, Action.FENCE)).toList();
    if (!unreachable.isEmpty()) {
      draft.awaitReadings(site, unreachable, draft.now());
      return true;
    }
    boolean tried = true;
    for (Target target : level.targets()) {
      // A miswired target would power off some other host.
      if (isProven(site, target) || site.isMiswired(target)) {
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
      if (power.mustNotPowerOff() || yieldsToOtherPlan(draft, site, power)) {
        // The host may be off already, and reading that takes nobody's leave.
        tried &=
            mayStart && draft.awaitReadings(site, List.of(target), since) && power.isUpToDate();
        continue;
      }
      boolean attempted = site.of(target).attemptSince(Action.FENCE, since).isPresent();
      boolean begun = attempted || site.isUnderWay(target, Action.FENCE);
      if (attempted ? retries && isRetryDue(draft, site, target) : mayStart || (begun && retries)) {
        draft.want(
            Want.of(site.site(), target, Action.FENCE)
                .withRepeating(retries && !site.isDecommissioned()));
      }
      tried &=
          ((attempted
                      && !(retries
                          && RetrySchedule.hasChangedSinceAttempt(site.of(target), Action.FENCE)))
                  || power.others().isRepeatingUnansweredFence())
              && !site.isFencedButUnconfirmed(target)
              && power.isUpToDate();
    }
    return tried;
  }

  /**
   * A debt or drift can wait for another plan's work on the host. A failover or an order cannot.
   */
  private static boolean yieldsToOtherPlan(Draft draft, SiteEvidence site, SharedPower power) {
    SiteTask task = site.state().errand();
    return power.isKeptOnByAnotherPlan()
        && draft.state().phase().isSettled()
        && (task == null || !(task.command() instanceof Command.FenceSite));
  }

  /** A host that another plan has switched on fails its first attempts while it boots. */
  private boolean isRetryDue(Draft draft, SiteEvidence site, Target target) {
    return site.anyShared(power -> power.others().any(SharedDeviceUsage::returningToStandby))
        ? RetrySchedule.isDueSoon(draft, site, target, Action.FENCE, since)
        : RetrySchedule.isDue(draft, site, target, Action.FENCE, since);
  }
}
