package io.fenceline.kernel;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.List;

/**
 * Fences a site level by level until one level is proof, as for a failover, a debt or a {@code
 * fence} command. A level starts only when every lower one has been tried. It keeps no state: each
 * decision works out from the recorded attempts how far it has got.
 *
 * @param optional the fences that are tried once beside the levels, and prove nothing
 * @param since only attempts and readings from this tick on count
 * @param durable whether only a durable proof will do
 * @param retries whether a target that has failed is tried again
 * @param clean whether a workload that can stop cleanly is waited for as long as that advances
 */
public record FenceEscalation(
    List<Level> levels,
    List<Target> optional,
    Tick since,
    boolean durable,
    boolean retries,
    boolean clean) {
  /** Uses every level and every optional fence, and retries until there is proof. */
  public static FenceEscalation of(Site site, Tick since) {
    return new FenceEscalation(site.levels(), site.optionalFences(true), since, false, true, false);
  }

  public FenceEscalation untilDurable(boolean needed) {
    return new FenceEscalation(levels, optional, since, needed, retries, clean);
  }

  public FenceEscalation once() {
    return new FenceEscalation(levels, optional, since, durable, false, clean);
  }

  public FenceEscalation cleanly() {
    return new FenceEscalation(levels, optional, since, durable, retries, true);
  }

  /** Only some levels, and of the optional fences only the workloads. */
  public FenceEscalation within(List<Level> only) {
    return new FenceEscalation(
        only,
        optional.stream().filter(target -> target.layer() == Layer.WORKLOAD).toList(),
        since,
        durable,
        retries,
        clean);
  }

  public FenceEscalation withoutPower() {
    return within(levels.stream().filter(level -> !level.has(Layer.POWER)).toList());
  }

  /** How far it has got. */
  public enum Result {
    PROVEN,
    TRYING,
    /** Every level has been tried at least once, and none is proof. Retries may still go on. */
    EXHAUSTED
  }

  public Result run(Draft draft, SiteEvidence site) {
    Result result = tryLevels(draft, site);
    // An optional power fence comes last, because a lower level's proof is read from the host.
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

  /** Returns whether the level has been tried, or cannot be, so that the next one may start. */
  private boolean tryLevel(Draft draft, SiteEvidence site, Level level, boolean mayStart) {
    List<Target> unreachable =
        level.targets().stream().filter(target -> !site.canReach(target, Action.FENCE)).toList();
    if (!unreachable.isEmpty()) {
      // The node is silent. Asking for these readings makes them expire, so that they read UNKNOWN.
      draft.awaitReadings(site, unreachable, draft.now());
      return true;
    }
    boolean tried = true;
    for (Target target : level.targets()) {
      if (!isProven(site, target) && !mayHitAnotherHost(site, target)) {
        tried &= tryTarget(draft, site, target, mayStart);
      }
    }
    return tried;
  }

  /**
   * A miswired target is known to control some other host. The address of a decommissioned site's
   * device may have been reused, so that is fired only while it answers as the same device.
   */
  private static boolean mayHitAnotherHost(SiteEvidence site, Target target) {
    Evidence evidence = site.of(target).evidence();
    return site.isMiswired(target)
        || (site.isDecommissioned()
            && target.runOn() == Place.LEADER
            && (evidence == null || !evidence.reading().answered()));
  }

  private boolean tryTarget(Draft draft, SiteEvidence site, Target target, boolean mayStart) {
    TargetState known = site.of(target);
    // Only a reading tells which host a BMC controls, so it is never fired before it has been read.
    if (target.layer() == Layer.POWER && known.evidence() == null) {
      draft.want(site, target, Action.CHECK);
      return false;
    }
    SharedPower power = site.shared(target);
    if (power.mustNotPowerOff() || yieldsToOtherPlan(draft, site, power)) {
      // Another plan needs the host. It may be off already, though, and reading that harms nobody.
      return mayStart && draft.awaitReadings(site, List.of(target), since) && power.isUpToDate();
    }
    // A power-off would find nothing to do, so it is kept until the host has come on.
    if (site.isPowerOnPending(target)
        && (!draft.awaitReadings(site, List.of(target), since) || known.reads(FenceState.FENCED))) {
      return false;
    }
    // A clean stop that is still advancing is one attempt, however many calls it takes.
    boolean attempted =
        known
            .attemptSince(Action.FENCE, since)
            .filter(last -> !last.is(Outcome.Kind.IN_PROGRESS))
            .isPresent();
    boolean due =
        attempted
            ? retries && isRetryDue(draft, site, target)
            : mayStart || (retries && site.isUnderWay(target, Action.FENCE));
    if (due) {
      draft.want(
          Want.of(site.site(), target, Action.FENCE)
              .withCleanStop(clean && target.can(Ability.SWITCHOVER))
              .withRepeating(retries && !site.isDecommissioned()));
    }
    // A device that has come back since the attempt gets another before the level is given up.
    boolean failed =
        attempted && !(retries && RetrySchedule.hasChangedSinceAttempt(known, Action.FENCE));
    return (failed || power.others().isRepeatingUnansweredFence())
        && !site.isFencedButUnconfirmed(target)
        && power.isUpToDate();
  }

  /**
   * If another plan is preparing the shared host or returning it to standby, a debt or drift does
   * not cut its power. A failover or an operator's {@code fence} command does.
   */
  private static boolean yieldsToOtherPlan(
      PlanContext context, SiteEvidence site, SharedPower power) {
    SiteTask task = site.state().task();
    return power.isKeptOnByAnotherPlan()
        && context.state().phase().isSettled()
        && (task == null || !(task.command() instanceof Command.FenceSite));
  }

  /**
   * A host that another plan has just powered on fails the first attempts while it boots, so those
   * are repeated sooner.
   */
  private boolean isRetryDue(Draft draft, SiteEvidence site, Target target) {
    return site.anyShared(power -> power.others().any(SharedDeviceUsage::returningToStandby))
        ? RetrySchedule.isDueSoon(draft, site, target, Action.FENCE, since)
        : RetrySchedule.isDue(draft, site, target, Action.FENCE, since);
  }
}
