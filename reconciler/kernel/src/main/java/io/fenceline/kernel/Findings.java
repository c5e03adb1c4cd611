package io.fenceline.kernel;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.TimedMark;
import java.util.List;
import java.util.Optional;
import java.util.stream.Collectors;

/**
 * The wording of the findings that several features report. One that only a single feature reports
 * is in that feature's own {@code *Findings} class.
 */
public final class Findings {
  private Findings() {}

  /**
   * Why a site is not proven fenced, going by its readings and by the attempts since a tick. The
   * code tells apart a site that does not answer, a fence that failed, and a shared device that
   * other plans still need.
   */
  public static Finding unproven(
      SiteEvidence site, List<Level> levels, Tick since, List<Remedy> remedies) {
    List<Target> withoutProof =
        levels.stream()
            .flatMap(level -> level.targets().stream())
            .filter(target -> !site.provesDurably(target))
            .toList();
    List<Target> answered =
        withoutProof.stream()
            .filter(
                target ->
                    site.canReach(target, Action.FENCE) && site.of(target).reading().answered())
            .toList();
    String details =
        withoutProof.stream()
            .map(target -> describeFailure(site, target, Action.FENCE, since))
            .collect(Collectors.joining("; "));
    if (!answered.isEmpty()
        && answered.stream()
            .allMatch(
                target ->
                    SharedPowerFindings.isHeldByOtherPlans(site, target)
                        && !site.of(target).reads(FenceState.UNKNOWN))) {
      return new Finding(
              Code.SHARED_DEVICE,
              site.name(),
              site.name() + " cannot be fenced without stopping other plans (" + details + ")",
              SharedPowerFindings.remedyToFree(site, answered.get(0)))
          .or(remedies);
    }
    boolean onlyTransient =
        site.verdict().isFenced()
            && answered.stream().allMatch(target -> site.of(target).reads(FenceState.FENCED));
    String failure = onlyTransient ? " is fenced, but not durably (" : "'s fence failed (";
    return !answered.isEmpty()
        ? new Finding(
            Code.FENCE_FAILED, site.name(), site.name() + failure + details + ")", remedies)
        : new Finding(
            Code.SITE_DOWN,
            site.name(),
            site.name() + " does not answer (" + details + ")",
            remedies);
  }

  /** Why a target has not made a change that was asked of it since a tick. */
  public static String describeFailure(
      SiteEvidence site, Target target, Action action, Tick since) {
    TargetState known = site.of(target);
    if (site.isMiswired(target)) {
      return target.name() + ": wired to the wrong host";
    }
    if (!site.canReach(target, action)) {
      return target.name() + ": node " + site.site().node() + " is silent";
    }
    if (action == Action.FENCE && known.reads(FenceState.FENCED) && site.isPowerOnPending(target)) {
      return target.name() + ": reads off, but an earlier power-on may still take effect";
    }
    Optional<String> withheld =
        SharedPowerFindings.whyPowerOffIsRefused(site, target)
            .filter(why -> action == Action.FENCE);
    if (withheld.isPresent()) {
      return target.name()
          + ": reads "
          + SiteEvidence.describe(known.reading())
          + ", is "
          + withheld.get();
    }
    return target.name()
        + ": "
        + known
            .attemptSince(action, since)
            .filter(attempt -> !attempt.is(Outcome.Kind.DONE))
            .map(attempt -> attempt.outcome().detail())
            .orElseGet(() -> "reads " + SiteEvidence.describe(known.reading()));
  }

  /** A target that reads UNKNOWN: a silent device, or one that answers with an error. */
  public static Finding unreadable(PlanName plan, SiteEvidence site, Target target) {
    Reading reading = site.of(target).reading();
    return new Finding(
        reading.answered() ? Code.DEVICE_FAILING : Code.DEVICE_SILENT,
        site.name(),
        "%s/%s %s: %s"
            .formatted(
                site.name(),
                target.name(),
                reading.answered() ? "cannot be read" : "does not answer",
                reading.detail()),
        Remedy.check(plan, site.name()).withAdvice("fix it, then check again: "));
  }

  public static Finding silentNode(Site site) {
    return new Finding(
        Code.NODE_SILENT,
        site.name(),
        site.name() + "'s node " + site.node() + " is not sending heartbeats",
        Remedy.serve(site.node()));
  }

  public static Finding shieldDown(PlanName plan, SiteEvidence site, Target shield, Tick since) {
    return new Finding(
        Code.SHIELD_DOWN,
        site.name(),
        site.name()
            + "'s shield is not up ("
            + describeFailure(site, shield, Action.FENCE, since)
            + ")",
        Remedy.check(plan, site.name())
            .withAdvice(
                site.nodeIsSilent()
                    ? "once " + site.name() + " and its node are reachable again: "
                    : "fix it, then check again: "));
  }

  public static Finding standbyNotReady(
      PlanName plan, SiteName site, Target workload, Readiness readiness) {
    String lag =
        readiness.lagBytes() == null ? "lag unknown" : readiness.lagBytes() + " bytes behind";
    return new Finding(
        Code.NOT_READY,
        site,
        "%s is not ready (%s): %s: %s".formatted(site, lag, workload.name(), readiness.detail()),
        remedyToRepair(plan, site, readiness),
        Remedy.acceptDataLoss(plan, site)
            .withAdvice("to fail over anyway, and lose the writes that it lacks: "));
  }

  private static Remedy remedyToRepair(PlanName plan, SiteName site, Readiness readiness) {
    if (readiness.fix() != null) {
      return Remedy.manual(readiness.fix());
    }
    return readiness.qualifier() == Readiness.Qualifier.DIVERGED
        ? Remedy.discardDiverged(plan, site)
            .withAdvice("to discard the writes that the owner lacks (--dry-run shows how many): ")
        : Remedy.standby(plan, site).withAdvice("if the owner is running, to repair the standby: ");
  }

  static Finding cannotPromote(PlanName plan, SiteName site, Target workload, Readiness readiness) {
    return new Finding(
        Code.CANNOT_PROMOTE,
        site,
        "%s cannot be promoted: %s: %s".formatted(site, workload.name(), readiness.detail()),
        remedyToRepair(plan, site, readiness));
  }

  static Finding journalUnwritable(SiteName site, String prevented, NodeName node, String problem) {
    return new Finding(
        Code.JOURNAL_UNWRITABLE,
        site,
        "node %s cannot write its journal, so %s cannot be %s: %s"
            .formatted(node, site, prevented, problem),
        Remedy.manual("free space on that disk, or repair it; the node notices by itself"));
  }

  public static Finding standbyLagging(Plan plan, SiteName site, Readiness readiness) {
    return new Finding(
        Code.LAGGING,
        site,
        "%s is %d bytes behind, over max_lag_bytes of %d"
            .formatted(site, readiness.lagBytes(), plan.failover().maxLagBytes()),
        Remedy.manual("if the owner is running, wait for the standby to catch up"),
        Remedy.acceptDataLoss(plan.name(), site)
            .withAdvice("to fail over anyway, and lose those bytes: "));
  }

  public static Finding noShield(SiteName to) {
    return new Finding(
        Code.NO_SHIELD,
        to,
        "failing over past an attested or decommissioned site needs a shield at "
            + to
            + ", which has none",
        Remedy.manual("in Git, add a target with role: shield to " + to));
  }

  public static Finding seenActive(PlanName plan, SiteName site) {
    return new Finding(
        Code.SEEN_ACTIVE,
        site,
        site
            + " cannot be attested down: its workload or its probe has just shown that it is running",
        Remedy.check(plan, site).withAdvice("stop it, then: "));
  }

  public static Finding noSuchSite(Plan plan, SiteName site) {
    return new Finding(
        Code.NO_SUCH_SITE,
        null,
        "plan " + plan.name() + " has no site " + site + "; it has " + plan.sites().keySet(),
        Remedy.status(plan.name()));
  }

  public static Finding frozen(PlanName plan) {
    return new Finding(
        Code.FROZEN,
        null,
        plan
            + " is frozen: the owner recorded in the store may be out of date, so an admin must confirm it",
        Remedy.recover(plan));
  }

  public static Finding observing(PlanName plan) {
    return new Finding(
        Code.OBSERVING,
        null,
        plan + " is in observe mode, so Fenceline changes no device",
        Remedy.manual("in Git, set enforcement: enforce"));
  }

  /**
   * How to get a site proven fenced. Under {@code observe} the fence command is refused, so the
   * operator must stop the site.
   */
  public static Remedy remedyToFence(PlanContext context, SiteName site) {
    return context.plan().observesOnly()
        ? Remedy.check(context.name(), site)
            .withAdvice("stop " + site + " so that it cannot restart, then: ")
        : Remedy.fence(context.name(), site);
  }

  /**
   * What to do about a site that runs without owning the plan. If the owner is not running, that
   * site may hold the only current data, so the operator is offered both choices.
   */
  public static List<Remedy> remediesForDrift(PlanContext context, SiteEvidence site) {
    return context
        .owner()
        .filter(
            owner ->
                !owner.site().workloads().isEmpty()
                    && !owner.workloadIsActive()
                    && !context.plan().observesOnly())
        .map(
            owner ->
                List.of(
                    Remedy.fence(context.name(), site.name())
                        .withAdvice("to keep " + owner.name() + "'s data: "),
                    Remedy.acceptDataLoss(context.name(), site.name())
                        .withAdvice("to keep " + site.name() + "'s data: ")))
        .orElse(List.of(remedyToFence(context, site.name())));
  }

  public static Finding paused(PlanName plan, TimedMark pause) {
    String why = pause.origin().why().isEmpty() ? "" : ": " + pause.origin().why();
    return new Finding(
        Code.PAUSED,
        null,
        "automatic failover and moves are paused by " + pause.origin().who() + why,
        Remedy.resume(plan).withAdvice("to end the pause: "));
  }

  public static Finding busy(PlanName plan, Operation operation) {
    return new Finding(
        Code.BUSY,
        operation.to(),
        "operation " + operation.origin().id() + " is moving " + plan + " to " + operation.to(),
        Remedy.manual("wait for it to finish"),
        Remedy.abort(plan).withAdvice("to cancel it: "));
  }

  public static Finding restartUnderWay(PlanName plan, RestartProgress restart) {
    return new Finding(
        Code.BUSY,
        restart.site(),
        "operation %s of %s is restarting %s"
            .formatted(restart.origin().id(), restart.origin().who(), restart.site()),
        Remedy.manual("wait for it to finish"),
        Remedy.abort(plan).withAdvice("to cancel it: "));
  }

  public static Finding siteBusy(PlanName plan, SiteName site, Origin origin) {
    return new Finding(
        Code.BUSY,
        site,
        "operation " + origin.id() + " of " + origin.who() + " is under way at " + site,
        Remedy.history(plan).withAdvice("wait for it to finish; see: "));
  }

  public static Finding wrongState(PlanContext context, String need) {
    return context.state().phase() == Phase.FROZEN
        ? frozen(context.name())
        : new Finding(
            Code.WRONG_STATE,
            null,
            context.name() + " is " + context.state().phase() + "; " + need,
            Remedy.status(context.name()));
  }

  /** An abort, if there is an owner to go back to. Otherwise the list is empty. */
  public static List<Remedy> abortRemedy(PlanContext context, Operation operation) {
    SiteName lastOwner = context.state().ownership().lastOwner();
    if (lastOwner == null || lastOwner.equals(operation.to())) {
      return List.of();
    }
    boolean silent =
        context.allSites().stream()
            .anyMatch(site -> site.name().equals(lastOwner) && site.nodeIsSilent());
    String warning = silent ? ", which cannot serve until it is reachable again" : "";
    return List.of(
        Remedy.abort(context.name()).withAdvice("to go back to " + lastOwner + warning + ": "));
  }

  public static Finding halted(PlanName plan, String cause) {
    return new Finding(
        Code.HALTED,
        null,
        "the leader has stopped acting on " + plan + ": " + cause,
        Remedy.manual(
            "if this names no fix, keep the leader's log and report it as a bug; the plan is tried again whenever its state changes"));
  }

  public static Finding priorityZero(PlanName plan, SiteName site) {
    return new Finding(
        Code.NOT_READY,
        site,
        site + " has priority 0, so it is promoted only by a command that names it",
        Remedy.dryRunFailover(plan, site).withAdvice("raise its priority in Git, or begin with: "));
  }
}
