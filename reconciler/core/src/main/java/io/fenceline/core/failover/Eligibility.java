package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Precondition;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Answers whether a failover may start, and what it would run into. It only reads the state, so
 * commands, dry runs, automatic failover and the status all get the same answer.
 *
 * <p>A <em>refusal</em> rejects the request before anything has changed. A <em>blocker</em> is a
 * step that is expected to fail after the revoke. An operator may start an unplanned failover in
 * spite of one.
 */
public final class Eligibility {
  private Eligibility() {}

  /** The refusals that no reading could change. */
  public static List<Finding> refusalsByState(PlanContext context, Command.Failover failover) {
    PlanState state = context.state();
    PlanName plan = context.name();
    List<Finding> refusals =
        new ArrayList<>(staleGeneration(context, failover.expectedGeneration()));
    if (context.plan().observesOnly()) {
      refusals.add(Findings.observing(plan));
    }
    conflict(context, failover).ifPresent(refusals::add);
    if (failover.attested().isEmpty()
        && context.plan().site(failover.to()).shields().isEmpty()
        && context.othersThan(failover.to()).stream().anyMatch(SiteEvidence::isDecommissioned)) {
      refusals.add(Findings.noShield(failover.to()));
    }
    for (SiteName attested : failover.attested()) {
      if (attested.equals(failover.to())) {
        refusals.add(FailoverRefusals.destinationAttested(context, attested));
      } else if (OwnerChange.of(state, failover).handsOver(attested)) {
        refusals.add(FailoverRefusals.plannedSourceAttested(plan, failover.to(), attested));
      } else if (context.plan().site(failover.to()).shields().isEmpty()) {
        refusals.add(Findings.noShield(failover.to()));
      }
    }
    return refusals;
  }

  /** Refuses a command whose author expected another generation. Otherwise the list is empty. */
  public static List<Finding> staleGeneration(PlanContext context, @Nullable Generation expected) {
    PlanName plan = context.name();
    Generation actual = context.state().generation();
    return expected == null || expected.equals(actual)
        ? List.of()
        : List.of(FailoverRefusals.staleGeneration(plan, actual, expected));
  }

  /**
   * Once an operation has revoked the plan, an unplanned failover may replace it. A failover to the
   * owner is allowed if the owner is fenced in some way, because that is how it is started again.
   */
  private static Optional<Finding> conflict(PlanContext context, Command.Failover failover) {
    PlanState state = context.state();
    Operation current = state.operation();
    SiteName to = failover.to();
    if (state.phase() == Phase.PENDING || state.phase() == Phase.FROZEN) {
      return Optional.of(Findings.wrongState(context, "it has no owner to fail over from"));
    }
    if (current != null && !replacesPreparation(current, failover)) {
      boolean busy =
          !amends(state, failover)
              && (failover.planned() || current.stage() == Operation.Stage.RAISE);
      return busy ? Optional.of(Findings.busy(context.name(), current)) : Optional.empty();
    }
    if (state.isOwner(to)
        && state.phase() == Phase.ACTIVE
        && !context.at(to).verdict().isFenced()
        && context.at(to).closedNonPowerFences().isEmpty()) {
      return Optional.of(FailoverRefusals.alreadyOwner(context.name(), to));
    }
    return Optional.empty();
  }

  /** Whether a failover only adds consent to the one that is already going to its site. */
  public static boolean amends(PlanState state, Command.Failover failover) {
    Operation current = state.operation();
    return current != null
        && current.to().equals(failover.to())
        && !replacesPreparation(current, failover);
  }

  /** An unplanned failover does not wait for a switchover to prepare, even one to the same site. */
  private static boolean replacesPreparation(Operation current, Command.Failover failover) {
    return current.isPreparing() && !failover.planned();
  }

  /**
   * The refusals that depend on readings.
   *
   * @param fresh the readings since this tick were taken for this request
   */
  static List<Finding> refusalsByReadings(
      PlanContext context, Command.Failover failover, Tick fresh) {
    OwnerChange change = OwnerChange.of(context.state(), failover);
    List<Finding> refusals = new ArrayList<>();
    failover.attested().stream()
        .filter(site -> context.at(site).seenServingSince(fresh, change.from()))
        .forEach(site -> refusals.add(FailoverRefusals.attestedSiteIsUp(context, failover, site)));
    if (amends(context.state(), failover)) {
      return refusals;
    }
    LossLimit.refusal(
            context,
            change,
            failover.acceptDataLoss(),
            failover.acceptUnknownLoss(),
            failover.attested())
        .ifPresent(refusals::add);
    SiteEvidence destination = context.at(failover.to());
    if (!change.steps().requires(Precondition.DESTINATION_READY)) {
      refusals.addAll(StandbyReadiness.journalProblems(context, destination));
      return refusals;
    }
    refusals.addAll(destinationUnavailable(context, destination));
    // The site that wrote last lacks nothing, though its readiness as a standby is not known.
    // Nor does a site in sync, however long it has been away or however far its replay is behind.
    if (failover.acceptDataLoss()
        || LastWriter.is(context, failover.to())
        || (!failover.planned() && InSyncCheck.isInSync(context, failover.to()))) {
      StandbyReadiness.problems(context, destination).stream()
          .filter(problem -> problem.code() == Finding.Code.CANNOT_PROMOTE)
          .forEach(refusals::add);
    } else {
      // A switchover that prepares waits for a standby that is only behind.
      boolean awaitsLag = SwitchoverChecks.prepares(context, change);
      StandbyReadiness.problems(context, destination).stream()
          .filter(problem -> !awaitsLag || problem.code() != Finding.Code.LAGGING)
          .forEach(refusals::add);
      if (change.steps().requires(Precondition.QUORUM_READABLE)
          && !change.expectsFinalPosition(context)) {
        for (Target workload : destination.site().workloads(Ability.REPLICATION)) {
          OtherStandbys.quorumUnread(
                  context, change.to(), workload, other -> other.progress(fresh).isPresent())
              .ifPresent(refusals::add);
        }
      }
    }
    if (change.steps().requires(Precondition.NO_BLOCKER_EXPECTED)) {
      refusals.addAll(blockers(context, change, failover.attested()));
      refusals.addAll(new SwitchoverChecks(context, change).refusals(fresh));
    }
    return refusals;
  }

  /**
   * Why a site could not be promoted, whatever data it has. A host that is off is no obstacle, if
   * its required shields can be raised from elsewhere: the promotion powers it on.
   */
  public static List<Finding> destinationUnavailable(
      PlanContext context, SiteEvidence destination) {
    boolean shieldsInReach =
        destination.site().shields().stream()
            .allMatch(shield -> !shield.required() || destination.canReach(shield, Action.FENCE));
    if (destination.nodeIsSilent() && !(destination.isPoweredOff() && shieldsInReach)) {
      return List.of(
          destination.readsOff()
              ? FailoverRefusals.destinationPoweredOff(context, destination)
              : Findings.silentNode(destination.site()));
    }
    List<Finding> journals = StandbyReadiness.journalProblems(context, destination);
    if (!journals.isEmpty()) {
      return journals;
    }
    if (destination.state().isReturningToStandby()) {
      return List.of(FailoverRefusals.stillReturningToStandby(context.name(), destination.name()));
    }
    return context.openCalls().stream()
        .filter(
            open ->
                open.call().site().equals(destination.name())
                    && open.call().action() == Action.STANDBY
                    && !open.record().finished()
                    && open.record().claim() != null
                    && !context.isCurrent(open.record()))
        .limit(1)
        .map(
            open ->
                FailoverRefusals.standbyCallOutstanding(
                    context.name(), destination.name(), open.call().timeout()))
        .toList();
  }

  /** The required shields that cannot be read, or that recently failed to go up. */
  public static List<Finding> failingShields(PlanContext context, SiteEvidence destination) {
    List<Finding> failures = new ArrayList<>();
    for (Target shield : destination.site().shields()) {
      TargetState known = destination.of(shield);
      Evidence evidence = known.evidence();
      if (!shield.required() || evidence == null || destination.nodeIsSilent()) {
        continue;
      }
      Tick raised = known.ended(Action.FENCE);
      if (known.reads(FenceState.UNKNOWN)) {
        failures.add(Findings.unreadable(context.name(), destination, shield));
      } else if (known.reads(FenceState.NOT_FENCED)
          && known.ended(Action.UNFENCE).isBefore(raised)
          && !raised.isBefore(evidence.since())
          && !context.timedOut(raised, context.plan().fencing().backoff())) {
        failures.add(Findings.shieldDown(context.name(), destination, shield, Tick.ZERO));
      }
    }
    return failures;
  }

  /**
   * What is expected to block a change of owner, going by the last readings: fences at the
   * destination that cannot be read, and other sites that could not be proven fenced.
   */
  public static List<Finding> blockers(
      PlanContext context, OwnerChange change, Collection<SiteName> attested) {
    PlanName plan = context.name();
    List<Finding> blockers = new ArrayList<>();
    SiteEvidence destination = context.at(change.to());
    if (!destination.nodeIsSilent() || destination.isPoweredOff()) {
      for (Target fence : destination.fencesToRelease()) {
        TargetState known = destination.of(fence);
        if (known.evidence() != null && known.reads(FenceState.UNKNOWN)) {
          blockers.add(Findings.unreadable(plan, destination, fence));
        }
      }
    }
    for (SiteEvidence site : change.sitesToFence(context)) {
      if (site.isDecommissioned() || attested.contains(site.name())) {
        continue;
      }
      if (change.onlyVerifies(site.name())) {
        if (!site.verdict().isFenced()) {
          blockers.add(FailoverRefusals.unfencedThirdSite(plan, site));
        }
        continue;
      }
      boolean selfFences = SelfFenceTimeout.at(context, change, site.name()).isPresent();
      if (!selfFences && change.likelyProof(site).isEmpty()) {
        String ifDown = "if " + site.name() + " is really down: ";
        Remedy remedy =
            change.handsOver(site.name())
                ? Remedy.failover(plan, change.to()).withAdvice("to fail over without a handover: ")
                : context.state().phase() == Phase.FROZEN
                    ? Remedy.attest(plan, site.name()).withAdvice(ifDown + "recover, then: ")
                    : Remedy.attestedFailover(plan, change.to(), site.name()).withAdvice(ifDown);
        blockers.add(
            Findings.unproven(site, change.levels(site.site()), context.now(), List.of(remedy)));
      }
    }
    return blockers;
  }
}
