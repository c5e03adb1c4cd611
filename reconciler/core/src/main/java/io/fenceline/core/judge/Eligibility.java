package io.fenceline.core.judge;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Optional;

/** The reasons to refuse a failover before it changes anything. */
public final class Eligibility {
  private Eligibility() {}

  /** The refusals that no reading could change. */
  public static List<Finding> byState(Situation situation, Command.Failover failover) {
    PlanState state = situation.state();
    PlanName plan = situation.name();
    List<Finding> refusals = new ArrayList<>();
    Generation expected = failover.expectedGeneration();
    if (expected != null && !expected.equals(state.generation())) {
      refusals.add(
          new Finding(
              Code.STALE_GENERATION,
              null,
              plan + " is at generation " + state.generation() + ", not " + expected,
              Next.status(plan)));
    }
    if (situation.plan().observesOnly()) {
      refusals.add(Troubles.observing(plan));
    }
    conflict(situation, failover).ifPresent(refusals::add);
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
        && !situation.at(to).verdict().isFenced()) {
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
        .filter(site -> situation.at(site).workloadSeenActiveSince(fresh))
        .forEach(site -> refusals.add(Troubles.seenActive(plan, site)));
    if (amends(situation.state(), failover) || !course.kind().promotesStandby()) {
      return refusals;
    }
    SiteEvidence destination = situation.at(failover.to());
    refusals.addAll(outOfReach(situation, destination));
    if (!failover.acceptDataLoss()) {
      refusals.addAll(Standing.doubts(situation, destination));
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
          destination.isPoweredOff()
              ? new Finding(
                  Code.NODE_SILENT,
                  destination.name(),
                  destination.name() + " is powered off, and its node with it",
                  Next.standby(situation.name(), destination.name()))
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
    return List.of();
  }

  /** The sites that would be left without proof, going by their readings. */
  public static List<Finding> blockers(
      Situation situation, Course course, Collection<SiteName> attested) {
    PlanName plan = situation.name();
    List<Finding> blockers = new ArrayList<>();
    for (SiteEvidence site : course.toFence(situation)) {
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
                    + Next.attestedFailover(plan, course.to(), site.name());
        blockers.add(Troubles.unproven(site, course.levels(site.site()), situation.now(), next));
      }
    }
    return blockers;
  }
}
