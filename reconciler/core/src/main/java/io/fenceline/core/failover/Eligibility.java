package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Precondition;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.LastWriter;
import io.fenceline.core.kernel.PlanContext;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StandbyReadiness;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Next;
import io.fenceline.model.command.SecondsText;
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

/** The reasons to refuse a failover before it changes anything. */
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
        refusals.add(
            new Finding(
                Code.WRONG_STATE,
                attested,
                attested + " cannot be both the destination and attested down",
                Next.failover(plan, attested)));
      } else if (OwnerChange.of(state, failover).handsOver(attested)) {
        refusals.add(
            new Finding(
                Code.WRONG_STATE,
                attested,
                "a planned failover needs "
                    + attested
                    + " to hand over, so it cannot be attested down",
                Next.attestedFailover(plan, failover.to(), attested)));
      } else if (context.plan().site(failover.to()).shields().isEmpty()) {
        refusals.add(Findings.noShield(failover.to()));
      }
    }
    return refusals;
  }

  /** The refusal of a command that was meant for another generation, if it was. */
  public static List<Finding> staleGeneration(PlanContext context, @Nullable Generation expected) {
    PlanName plan = context.name();
    Generation actual = context.state().generation();
    return expected == null || expected.equals(actual)
        ? List.of()
        : List.of(
            new Finding(
                Code.STALE_GENERATION,
                null,
                plan + " is at generation " + actual + ", not " + expected,
                Next.status(plan)));
  }

  private static Optional<Finding> conflict(PlanContext context, Command.Failover failover) {
    PlanState state = context.state();
    Operation current = state.operation();
    SiteName to = failover.to();
    if (state.phase() == Phase.PENDING || state.phase() == Phase.FROZEN) {
      return Optional.of(Findings.wrongState(context, "it has no owner to fail over from"));
    }
    if (current != null) {
      boolean busy =
          !amends(state, failover)
              && (failover.planned() || current.stage() == Operation.Stage.RAISE);
      return busy ? Optional.of(Findings.busy(context.name(), current)) : Optional.empty();
    }
    if (state.isOwner(to)
        && state.phase() == Phase.ACTIVE
        && !context.at(to).verdict().isFenced()
        && context.at(to).closedNonPowerFences().isEmpty()) {
      return Optional.of(
          new Finding(
              Code.IS_OWNER,
              to,
              to + " already owns " + context.name(),
              Next.status(context.name())));
    }
    return Optional.empty();
  }

  /** Whether a failover only adds consent to the one that is already going to its site. */
  public static boolean amends(PlanState state, Command.Failover failover) {
    Operation current = state.operation();
    return current != null && current.to().equals(failover.to());
  }

  /**
   * The refusals that rest on readings, of which those since {@code fresh} were taken for this
   * request.
   */
  public static List<Finding> refusalsByReadings(
      PlanContext context, Command.Failover failover, Tick fresh) {
    PlanName plan = context.name();
    OwnerChange change = OwnerChange.of(context.state(), failover);
    List<Finding> refusals = new ArrayList<>();
    failover.attested().stream()
        .filter(site -> context.at(site).seenServingSince(fresh, change.from()))
        .forEach(site -> refusals.add(Findings.seenActive(plan, site)));
    if (amends(context.state(), failover)) {
      return refusals;
    }
    if (!LossLimit.isWaived(
        context,
        change,
        failover.acceptDataLoss() || failover.acceptUnknownLoss(),
        failover.attested())) {
      LossLimit.refusal(context, change).ifPresent(refusals::add);
    }
    if (!change.steps().requires(Precondition.DESTINATION_READY)) {
      return refusals;
    }
    SiteEvidence destination = context.at(failover.to());
    refusals.addAll(destinationUnavailable(context, destination));
    // The site that wrote last lacks nothing, though its readiness as a standby is not known.
    if (!failover.acceptDataLoss() && !LastWriter.is(context, failover.to())) {
      refusals.addAll(StandbyReadiness.problems(context, destination));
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
    }
    return refusals;
  }

  /** Why a site could not be promoted, whatever data it has. */
  public static List<Finding> destinationUnavailable(
      PlanContext context, SiteEvidence destination) {
    boolean shieldsInReach =
        destination.site().shields().stream()
            .allMatch(shield -> !shield.required() || destination.canReach(shield, Action.FENCE));
    if (destination.nodeIsSilent() && !(destination.isPoweredOff() && shieldsInReach)) {
      return List.of(
          destination.readsOff()
              ? new Finding(
                  Code.NODE_SILENT,
                  destination.name(),
                  destination.name() + " is powered off, and its node with it",
                  powerOn(context, destination))
              : Findings.silentNode(destination.site()));
    }
    if (destination.state().isReturningToStandby()) {
      return List.of(
          new Finding(
              Code.BUSY,
              destination.name(),
              destination.name() + " is still returning to standby",
              Next.status(context.name())));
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
                new Finding(
                    Code.BUSY,
                    destination.name(),
                    "a call that makes "
                        + destination.name()
                        + " a standby was cut short, and could still act for up to "
                        + SecondsText.format(open.call().timeout())
                        + " from its start",
                    Next.standby(context.name(), destination.name()) + "; or: wait"))
        .toList();
  }

  private static String powerOn(PlanContext context, SiteEvidence site) {
    boolean served =
        context.state().phase() == Phase.ACTIVE
            && context.owner().filter(owner -> !owner.nodeIsSilent()).isPresent()
            && site.site().workloadLevel().isPresent();
    return served
        ? Next.standby(context.name(), site.name())
        : Next.prepare(context.name(), site.name())
            + "; power it on by hand; then: "
            + Next.acceptLoss(context.name(), site.name());
  }

  /** The destination's fences that could not be released, going by their readings. */
  static List<Target> stuckFences(SiteEvidence destination) {
    return destination.fencesToRelease().stream()
        .filter(
            target ->
                destination.of(target).evidence() != null
                    && destination.of(target).reads(FenceState.UNKNOWN))
        .toList();
  }

  /** The required shields that cannot be read, or that fell short when they were last raised. */
  public static List<Finding> failingShields(PlanContext context, SiteEvidence destination) {
    List<Finding> doubts = new ArrayList<>();
    for (Target shield : destination.site().shields()) {
      TargetState known = destination.of(shield);
      Evidence evidence = known.evidence();
      if (!shield.required() || evidence == null || destination.nodeIsSilent()) {
        continue;
      }
      Tick raised = known.ended(Action.FENCE);
      if (known.reads(FenceState.UNKNOWN)) {
        doubts.add(Findings.unreadable(context.name(), destination, shield));
      } else if (known.reads(FenceState.NOT_FENCED)
          && known.ended(Action.UNFENCE).isBefore(raised)
          && !raised.isBefore(evidence.since())
          && !context.timedOut(raised, context.plan().fencing().backoff())) {
        doubts.add(Findings.shieldDown(context.name(), destination, shield, Tick.ZERO));
      }
    }
    return doubts;
  }

  /**
   * The sites that would be left without proof, and the fences that would not open, going by their
   * readings.
   */
  public static List<Finding> blockers(
      PlanContext context, OwnerChange change, Collection<SiteName> attested) {
    PlanName plan = context.name();
    List<Finding> blockers = new ArrayList<>();
    SiteEvidence destination = context.at(change.to());
    stuckFences(destination).stream()
        .filter(fence -> !destination.nodeIsSilent() || destination.isPoweredOff())
        .forEach(fence -> blockers.add(Findings.unreadable(plan, destination, fence)));
    for (SiteEvidence site : change.sitesToFence(context)) {
      if (site.isDecommissioned()) {
        continue;
      }
      if (change.onlyVerifies(site.name())) {
        if (!attested.contains(site.name()) && !site.verdict().isFenced()) {
          blockers.add(Findings.unfencedThirdSite(plan, site));
        }
        continue;
      }
      boolean backed = SelfFenceTimeout.at(context, change, site.name()).isPresent();
      if (!attested.contains(site.name()) && !backed && change.likelyProof(site).isEmpty()) {
        String next =
            change.handsOver(site.name())
                ? "fail over unplanned: " + Next.failover(plan, change.to())
                : "if "
                    + site.name()
                    + " is really down: "
                    + (context.state().phase() == Phase.FROZEN
                        ? "recover, then: " + Next.attest(plan, site.name())
                        : Next.attestedFailover(plan, change.to(), site.name()));
        blockers.add(Findings.unproven(site, change.levels(site.site()), context.now(), next));
      }
    }
    return blockers;
  }
}
