package io.fenceline.core.standby;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.Eligibility;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SharedDeviceUsage;
import io.fenceline.kernel.SharedPowerFindings;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Says from the last readings whether {@code fenceline standby} would be refused, and whether it
 * would have to discard data. {@link StandbyRule} carries the command out.
 */
public final class StandbyAssessment {
  private StandbyAssessment() {}

  public static List<Finding> refusals(PlanContext context, Command.ReturnToStandby command) {
    List<Finding> stale = Eligibility.staleGeneration(context, command.expectedGeneration());
    return stale.isEmpty() ? refusals(context, context.at(command.site())) : stale;
  }

  private static List<Finding> refusals(PlanContext context, SiteEvidence site) {
    PlanName plan = context.name();
    Operation operation = context.state().operation();
    if (context.state().isOwner(site.name())) {
      return List.of(StandbyFindings.isOwner(context, site.name()));
    }
    SiteTask task = site.state().task();
    if (task != null) {
      // The task may be the cause of any other refusal. A host that it has just powered on is not
      // fenced yet, and the advice to fence it would power it off again.
      return List.of(Findings.siteBusy(plan, site.name(), task.origin()));
    }
    List<Finding> refusals = new ArrayList<>();
    if (operation != null) {
      refusals.add(Findings.busy(plan, operation));
    } else if (context.state().phase() != Phase.ACTIVE && !adoptionAwaitsBuild(context, site)) {
      refusals.add(Findings.wrongState(context, "a standby needs an active owner to follow"));
    }
    if (context.plan().observesOnly()) {
      refusals.add(Findings.observing(plan));
    }
    if (site.state().preparing() != null) {
      refusals.add(StandbyFindings.beingPrepared(plan, site.name()));
    }
    boolean switchedOnForAnother =
        site.owesFence()
            && site.anyShared(power -> power.others().any(SharedDeviceUsage::returningToStandby));
    if (!site.verdict().isFenced()
        && !site.readsOff()
        && !switchedOnForAnother
        && !canBeBuilt(site)) {
      refusals.add(StandbyFindings.notFenced(plan, site));
    }
    if (site.site().workloadLevel().isEmpty()) {
      refusals.add(StandbyFindings.noWorkloadLevel(site.name()));
    }
    if (context.plan().sharedStorage() && site.site().requiredFences(Layer.STORAGE).isEmpty()) {
      refusals.add(StandbyFindings.noStorageFence(site.name()));
    }
    refusals.addAll(SharedPowerFindings.wouldBePoweredOffAgain(site));
    return refusals;
  }

  static boolean isEmpty(SiteEvidence site, Target workload) {
    return workload.can(Ability.STANDBY) && site.of(workload).readsEmpty();
  }

  /** Whether the site lacks proof of a fence only because a workload has no data. */
  public static boolean canBeBuilt(SiteEvidence site) {
    List<Target> level = site.site().workloadLevel().map(Level::targets).orElse(List.of());
    return level.stream().anyMatch(target -> isEmpty(site, target))
        && level.stream().allMatch(target -> isEmpty(site, target) || site.proves(target))
        && !site.workloadIsActive();
  }

  /** A new plan whose initial owner is running, and whose other site has no data yet. */
  private static boolean adoptionAwaitsBuild(PlanContext context, SiteEvidence site) {
    return context.state().phase() == Phase.PENDING
        && canBeBuilt(site)
        && context.at(context.plan().initialOwner()).workloadIsActive();
  }

  /** What the readings alone show of a return to standby. {@code DryRuns} adds the steps. */
  public static DryRun assess(
      PlanContext context, SiteEvidence site, Command.ReturnToStandby command, Tick fresh) {
    List<Finding> blockers = new ArrayList<>();
    List<String> risks = new ArrayList<>();
    for (Target workload : site.site().workloads(Ability.STANDBY)) {
      StandbyRoute route = route(site, workload, fresh);
      if (route.kind() == StandbyRoute.Kind.BLOCKED) {
        blockers.add(StandbyFindings.blocked(context.name(), site.name(), workload, route));
      } else if ((discardsHistory(route) || route.kind() == StandbyRoute.Kind.UNKNOWN)
          && command.discardDiverged()) {
        risks.add(
            "any diverged history of %s/%s, of which a copy is kept: %s"
                .formatted(site.name(), workload.name(), route.detail()));
      } else if (discardsHistory(route) && site.state().task() == null) {
        blockers.add(StandbyFindings.diverged(context.name(), site.name(), route.detail()));
      }
    }
    return DryRun.assessed(
        "returning " + site.name() + " to standby",
        risks.isEmpty() ? "none: nothing is discarded" : String.join("; ", risks),
        refusals(context, command),
        blockers);
  }

  /**
   * How a workload would come to follow the owner, if it has said so since the tick {@code fresh}.
   * If it cannot say, and is known to have diverged, it is taken to need a rebuild.
   */
  public static StandbyRoute route(SiteEvidence site, Target workload, Tick fresh) {
    TargetState known = site.of(workload);
    StandbyRoute said =
        known
            .attemptSince(Action.ROUTE, fresh)
            .filter(attempt -> attempt.is(Outcome.Kind.DONE))
            .map(
                attempt ->
                    new StandbyRoute(
                        StandbyRoute.Kind.valueOf(requireNonNull(attempt.value())),
                        attempt.outcome().detail()))
            .orElse(
                new StandbyRoute(
                    StandbyRoute.Kind.UNKNOWN, "this cannot be checked until its site is up"));
    return said.kind() != StandbyRoute.Kind.UNKNOWN
        ? said
        : divergence(known)
            .map(detail -> new StandbyRoute(StandbyRoute.Kind.REBUILD, detail))
            .orElse(said);
  }

  /**
   * What the last attempt to follow the owner found, if that was a diverged history. A driver that
   * has since measured the standby's lag, and found it ready, shows that someone has repaired it.
   */
  private static Optional<String> divergence(TargetState known) {
    ReadinessSample sample = known.latest();
    return known
        .attempt(Action.STANDBY)
        .filter(attempt -> attempt.is(Outcome.Kind.DIVERGED))
        .filter(
            attempt ->
                sample == null
                    || !known.sampledSince(attempt.ended())
                    || !sample.readiness().ready()
                    || sample.readiness().lagBytes() == null)
        .map(attempt -> "the last attempt found: " + attempt.outcome().detail());
  }

  /** Whether it is unknown, for some workload, if it can follow the owner as it is. */
  public static boolean hasUnknownRoute(SiteEvidence site, Tick fresh) {
    return site.site().workloads(Ability.STANDBY).stream()
        .anyMatch(workload -> route(site, workload, fresh).kind() == StandbyRoute.Kind.UNKNOWN);
  }

  public static boolean discardsHistory(StandbyRoute route) {
    return route.kind() == StandbyRoute.Kind.REWIND || route.kind() == StandbyRoute.Kind.REBUILD;
  }
}
