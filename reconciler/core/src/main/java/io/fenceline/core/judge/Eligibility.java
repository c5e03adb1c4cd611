package io.fenceline.core.judge;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.evidence.LastWriter;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** The reasons to refuse a failover before it changes anything. */
public final class Eligibility {
  private Eligibility() {}

  /** The refusals that no reading could change. */
  public static List<Finding> byState(Situation situation, Command.Failover failover) {
    PlanState state = situation.state();
    PlanName plan = situation.name();
    List<Finding> refusals = new ArrayList<>(stale(situation, failover.expectedGeneration()));
    if (situation.plan().observesOnly()) {
      refusals.add(Troubles.observing(plan));
    }
    conflict(situation, failover).ifPresent(refusals::add);
    if (failover.attested().isEmpty()
        && situation.plan().site(failover.to()).shields().isEmpty()
        && situation.othersThan(failover.to()).stream().anyMatch(SiteEvidence::isDecommissioned)) {
      refusals.add(Troubles.noShield(failover.to()));
    }
    for (SiteName attested : failover.attested()) {
      if (attested.equals(failover.to())) {
        refusals.add(
            new Finding(
                Code.WRONG_STATE,
                attested,
                attested + " cannot be both the destination and attested down",
                Next.failover(plan, attested)));
      } else if (Course.of(state, failover).handsOver(attested)) {
        refusals.add(
            new Finding(
                Code.WRONG_STATE,
                attested,
                "a planned failover needs "
                    + attested
                    + " to hand over, so it cannot be attested down",
                Next.attestedFailover(plan, failover.to(), attested)));
      } else if (situation.plan().site(failover.to()).shields().isEmpty()) {
        refusals.add(Troubles.noShield(failover.to()));
      }
    }
    return refusals;
  }

  /** The refusal of a command that was meant for another generation, if it was. */
  static List<Finding> stale(Situation situation, @Nullable Generation expected) {
    PlanName plan = situation.name();
    Generation actual = situation.state().generation();
    return expected == null || expected.equals(actual)
        ? List.of()
        : List.of(
            new Finding(
                Code.STALE_GENERATION,
                null,
                plan + " is at generation " + actual + ", not " + expected,
                Next.status(plan)));
  }

  private static Optional<Finding> conflict(Situation situation, Command.Failover failover) {
    PlanState state = situation.state();
    Operation current = state.operation();
    SiteName to = failover.to();
    if (state.phase() == Phase.PENDING || state.phase() == Phase.FROZEN) {
      return Optional.of(Troubles.wrongState(situation, "it has no owner to fail over from"));
    }
    if (current != null) {
      boolean busy =
          !amends(state, failover)
              && (failover.planned() || current.stage() == Operation.Stage.RAISE);
      return busy ? Optional.of(Troubles.busy(situation.name(), current)) : Optional.empty();
    }
    if (state.isOwner(to)
        && state.phase() == Phase.ACTIVE
        && !situation.at(to).verdict().isFenced()
        && situation.at(to).shutFences().isEmpty()) {
      return Optional.of(
          new Finding(
              Code.IS_OWNER,
              to,
              to + " already owns " + situation.name(),
              Next.status(situation.name())));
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
  public static List<Finding> byEvidence(
      Situation situation, Command.Failover failover, Tick fresh) {
    PlanName plan = situation.name();
    Course course = Course.of(situation.state(), failover);
    List<Finding> refusals = new ArrayList<>();
    failover.attested().stream()
        .filter(site -> situation.at(site).seenServingSince(fresh, course.from()))
        .forEach(site -> refusals.add(Troubles.seenActive(plan, site)));
    if (amends(situation.state(), failover)) {
      return refusals;
    }
    if (!LossLimit.isWaived(
        situation,
        course,
        failover.acceptDataLoss() || failover.acceptUnknownLoss(),
        failover.attested())) {
      LossLimit.refusal(situation, course).ifPresent(refusals::add);
    }
    if (!course.kind().promotesStandby()) {
      return refusals;
    }
    SiteEvidence destination = situation.at(failover.to());
    refusals.addAll(outOfReach(situation, destination));
    // The site that wrote last lacks nothing, though its readiness as a standby is not known.
    if (!failover.acceptDataLoss()
        && !LastWriter.of(situation).equals(Optional.of(failover.to()))) {
      refusals.addAll(Standing.doubts(situation, destination));
      if (course.kind() == Operation.Kind.FAILOVER && !course.expectsFinalPosition(situation)) {
        for (Target workload : destination.site().workloads(Ability.REPLICATION)) {
          OtherStandbys.quorumUnread(
                  situation, course.to(), workload, other -> other.progress(fresh).isPresent())
              .ifPresent(refusals::add);
        }
      }
    }
    if (course.kind() == Operation.Kind.PLANNED) {
      refusals.addAll(blockers(situation, course, failover.attested()));
    }
    return refusals;
  }

  /** Why a site could not be promoted, whatever data it has. */
  public static List<Finding> outOfReach(Situation situation, SiteEvidence destination) {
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
                  powerOn(situation, destination))
              : Troubles.silentNode(destination.site()));
    }
    if (destination.state().isReturningToStandby()) {
      return List.of(
          new Finding(
              Code.BUSY,
              destination.name(),
              destination.name() + " is still returning to standby",
              Next.status(situation.name())));
    }
    return situation.openCalls().stream()
        .filter(
            open ->
                open.call().site().equals(destination.name())
                    && open.call().action() == Action.STANDBY
                    && !open.record().finished()
                    && open.record().claim() != null
                    && !situation.isCurrent(open.record()))
        .limit(1)
        .map(
            open ->
                new Finding(
                    Code.BUSY,
                    destination.name(),
                    "a call that makes "
                        + destination.name()
                        + " a standby was cut short, and could still act for up to "
                        + Seconds.of(open.call().timeout())
                        + " from its start",
                    Next.standby(situation.name(), destination.name()) + "; or: wait"))
        .toList();
  }

  private static String powerOn(Situation situation, SiteEvidence site) {
    boolean served =
        situation.state().phase() == Phase.ACTIVE
            && situation.owner().filter(owner -> !owner.nodeIsSilent()).isPresent()
            && site.site().workloadLevel().isPresent();
    return served
        ? Next.standby(situation.name(), site.name())
        : Next.prepare(situation.name(), site.name())
            + "; power it on by hand; then: "
            + Next.acceptLoss(situation.name(), site.name());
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
  public static List<Finding> doubtfulShields(Situation situation, SiteEvidence destination) {
    List<Finding> doubts = new ArrayList<>();
    for (Target shield : destination.site().shields()) {
      TargetState known = destination.of(shield);
      Evidence evidence = known.evidence();
      if (!shield.required() || evidence == null || destination.nodeIsSilent()) {
        continue;
      }
      Tick raised = known.ended(Action.FENCE);
      if (known.reads(FenceState.UNKNOWN)) {
        doubts.add(Troubles.unreadable(situation.name(), destination, shield));
      } else if (known.reads(FenceState.NOT_FENCED)
          && known.ended(Action.UNFENCE).isBefore(raised)
          && !raised.isBefore(evidence.since())
          && !situation.hasRun(raised, situation.plan().fencing().backoff())) {
        doubts.add(Troubles.shieldDown(situation.name(), destination, shield, Tick.ZERO));
      }
    }
    return doubts;
  }

  /**
   * The sites that would be left without proof, and the fences that would not open, going by their
   * readings.
   */
  public static List<Finding> blockers(
      Situation situation, Course course, Collection<SiteName> attested) {
    PlanName plan = situation.name();
    List<Finding> blockers = new ArrayList<>();
    SiteEvidence destination = situation.at(course.to());
    stuckFences(destination).stream()
        .filter(fence -> !destination.nodeIsSilent() || destination.isPoweredOff())
        .forEach(fence -> blockers.add(Troubles.unreadable(plan, destination, fence)));
    for (SiteEvidence site : course.toFence(situation)) {
      if (site.isDecommissioned()) {
        continue;
      }
      if (course.leavesAlone(site.name())) {
        if (!attested.contains(site.name()) && !site.verdict().isFenced()) {
          blockers.add(Troubles.bystander(plan, site));
        }
        continue;
      }
      boolean backed =
          Backing.of(situation, course)
              .filter(backing -> backing.site().equals(site.name()))
              .isPresent();
      if (!attested.contains(site.name()) && !backed && course.likelyProof(site).isEmpty()) {
        String next =
            course.handsOver(site.name())
                ? "fail over unplanned: " + Next.failover(plan, course.to())
                : "if "
                    + site.name()
                    + " is really down: "
                    + (situation.state().phase() == Phase.FROZEN
                        ? "recover, then: " + Next.attest(plan, site.name())
                        : Next.attestedFailover(plan, course.to(), site.name()));
        blockers.add(Troubles.unproven(site, course.levels(site.site()), situation.now(), next));
      }
    }
    return blockers;
  }
}
