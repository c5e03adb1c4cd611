package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Precondition;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Preflight;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Command;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;

/**
 * Which fresh readings a {@code failover} or {@code recover} request is judged on. {@link
 * FailoverCommands} and evacuations wait for them before they ask {@link Eligibility}.
 */
public final class FailoverPreflight {
  private FailoverPreflight() {}

  /** Asks for the missing readings. True once they have arrived, or have had the time to. */
  public static boolean awaitReads(Draft draft, Command.Failover failover, Preflight preflight) {
    Tick since = preflight.since();
    SiteEvidence destination = draft.at(failover.to());
    // Right after a failover the standbys are pointed at the new owner, and are not ready until
    // that is done. The wait is bounded, because a standby may keep failing to follow.
    if (needsReadiness(draft, failover)
        && isBeingRepointed(destination)
        && !draft.timedOut(since, Preflight.SLOW_READ_TIMEOUT)) {
      return false;
    }
    boolean complete = draft.await(missingReads(draft, failover, since));
    SiteName from = OwnerChange.of(draft.state(), failover).from();
    if (from != null && failover.attested().contains(from)) {
      complete &= draft.awaitProbe(draft.at(from), since);
    }
    if (!awaitSwitchoverChecks(draft, failover, since)) {
      return false;
    }
    if (complete) {
      return true;
    }
    boolean waitedLong = draft.timedOut(since, Preflight.SLOW_READ_TIMEOUT);
    return draft.timedOut(
        waitedLong ? since : since.max(lastRepointed(destination)), Preflight.READ_TIMEOUT);
  }

  /** The owner's answer takes longer than a reading, so an owner that is up gets more time. */
  private static boolean awaitSwitchoverChecks(Draft draft, Command.Failover failover, Tick since) {
    if (!(failover.planned() || failover.dryRun())) {
      return true;
    }
    OwnerChange change = OwnerChange.of(draft.state(), failover);
    boolean ownerIsUp =
        draft.owner().filter(owner -> owner.workloadSeenActiveSince(since)).isPresent();
    return draft.await(new SwitchoverChecks(draft, change).missingReads(since))
        || draft.timedOut(since, ownerIsUp ? Preflight.SLOW_READ_TIMEOUT : Preflight.READ_TIMEOUT);
  }

  /** The readings that a failover is judged on, and that have not been taken since a tick. */
  static List<Want> missingReads(PlanContext context, Command.Failover failover, Tick since) {
    OwnerChange change = OwnerChange.of(context.state(), failover);
    SiteEvidence destination = context.at(failover.to());
    List<Want> missing = new ArrayList<>();
    if (needsReadiness(context, failover)) {
      missing.addAll(missingReadiness(context, destination, since));
    }
    if (!Eligibility.amends(context.state(), failover)
        && change.source(context).isPresent()
        && !failover.planned()) {
      missing.addAll(LossLimit.missingReads(context, destination, since));
      missing.addAll(OtherStandbys.missingReads(context, since));
    }
    for (SiteName name : failover.attested()) {
      SiteEvidence attested = context.at(name);
      missing.addAll(attested.missingReadings(attested.site().workloads(), since));
    }
    // A real unplanned failover does not wait for these. It finds out by trying the fences.
    if (failover.dryRun() || failover.planned()) {
      missing.addAll(destination.missingReadings(destination.fencesToRelease(), since));
      for (SiteEvidence site : change.sitesToFence(context)) {
        if (!site.isDecommissioned()) {
          for (Level level : change.levels(site.site())) {
            missing.addAll(site.missingReadings(level.targets(), since));
          }
        }
      }
    }
    if (failover.dryRun()) {
      missing.addAll(destination.missingReadings(destination.site().shields(), since));
    }
    return missing;
  }

  private static boolean needsReadiness(PlanContext context, Command.Failover failover) {
    return OwnerChange.of(context.state(), failover)
            .steps()
            .requires(Precondition.DESTINATION_READY)
        && !Eligibility.amends(context.state(), failover);
  }

  /**
   * A standby's readiness is trusted only if the owner was answering when it was read, so both are
   * read. If the owner turns out to be down, the last trusted readiness stands.
   */
  private static List<Want> missingReadiness(
      PlanContext context, SiteEvidence standby, Tick since) {
    SiteEvidence owner = context.owner().orElse(null);
    if (owner == null || !context.state().phase().isSettled()) {
      return List.of();
    }
    List<Want> missing = new ArrayList<>(missingSignOfLife(owner, since));
    boolean ownerIsDown =
        missing.isEmpty()
            && !StandbyReadiness.ownerAnsweredSince(owner, since)
            && !StandbyReadiness.livenessTargets(owner.site()).isEmpty();
    if (ownerIsDown) {
      return List.of();
    }
    for (Target workload : standby.site().workloads(Ability.READINESS)) {
      TargetState known = standby.of(workload);
      ReadinessSample latest = known.latest();
      if (latest == null || !known.sampledSince(since)) {
        if (standby.canReach(workload, Action.READINESS)) {
          missing.add(Want.of(standby.site(), workload, Action.READINESS));
        }
      } else if (!latest.equals(known.trusted())) {
        Tick answerSince = StandbyReadiness.ownerMustAnswerSince(latest, context.plan());
        missing.addAll(missingSignOfLife(owner, answerSince));
      }
    }
    return missing;
  }

  private static List<Want> missingSignOfLife(SiteEvidence owner, Tick since) {
    return StandbyReadiness.ownerAnsweredSince(owner, since)
        ? List.of()
        : owner.missingReadings(StandbyReadiness.livenessTargets(owner.site()), since);
  }

  private static boolean isBeingRepointed(SiteEvidence site) {
    Tick since = site.state().repointSince();
    return since != null
        && site.site().workloads(Ability.STANDBY).stream()
            .anyMatch(
                workload ->
                    site.canReach(workload, Action.STANDBY)
                        && !staysStopped(site.of(workload))
                        && site.of(workload).attemptSince(Action.STANDBY, since).isEmpty());
  }

  private static boolean staysStopped(TargetState workload) {
    return workload.reading().qualifier() == Reading.Qualifier.STOPPED
        || (workload.reading().isStoppedStandby() && workload.failedStart().isPresent());
  }

  private static Tick lastRepointed(SiteEvidence site) {
    return site.site().workloads().stream()
        .map(workload -> site.of(workload).ended(Action.STANDBY))
        .reduce(Tick.ZERO, Tick::max);
  }

  /**
   * Reads every site of a frozen plan. A workload gets longer to answer than the other targets,
   * because it may be the true owner.
   */
  static boolean awaitReads(Draft draft, Command.Recover recover, Preflight preflight) {
    Tick since = preflight.since();
    boolean complete = true;
    boolean workloadsRead = true;
    for (SiteEvidence site : draft.allSites()) {
      complete &= draft.awaitReadings(site, site.site().requiredFences(), since);
      workloadsRead &= draft.awaitReadings(site, site.site().workloads(), since);
      if (recover.dryRun()) {
        complete &= draft.awaitReadings(site, site.site().shields(), since);
      }
    }
    return complete
        || draft.timedOut(
            since, workloadsRead ? Preflight.READ_TIMEOUT : Preflight.SLOW_READ_TIMEOUT);
  }
}
