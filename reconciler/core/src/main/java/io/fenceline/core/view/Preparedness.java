package io.fenceline.core.view;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Adoption;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.Eligibility;
import io.fenceline.core.judge.LossLimit;
import io.fenceline.core.judge.Sharing;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Operation;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/** Whether a plan could fail over if its owner's host died now. */
public final class Preparedness {
  private Preparedness() {}

  /** The reasons why it could not; empty if it could. */
  public static List<Finding> gaps(Situation situation) {
    Operation operation = situation.state().operation();
    SiteEvidence owner = situation.owner().orElse(null);
    if (owner == null || operation != null) {
      return List.of(
          operation == null
              ? Troubles.wrongState(situation, "it has no owner")
              : Troubles.busy(situation.name(), operation));
    }
    List<Finding> gaps = new ArrayList<>(ownersDevices(situation, owner));
    if (situation.plan().observesOnly()) {
      gaps.add(Troubles.observing(situation.name()));
    }
    // Only the leader's attempt at an automatic failover finds these out.
    Stream.ofNullable(situation.state().automation().detection())
        .flatMap(detection -> detection.obstacles().stream())
        .filter(
            obstacle ->
                obstacle.code() == Code.UNKNOWN_LOSS || obstacle.code() == Code.QUORUM_UNREAD)
        .forEach(gaps::add);
    gaps.addAll(Adoption.missingDrivers(situation));
    gaps.addAll(Sharing.ifHostDied(situation, owner));
    if (situation.plan().fencing().selfFence().backsFailover()) {
      gaps.addAll(SelfFenceView.gaps(situation));
    }
    List<List<Finding>> bySite =
        situation.nonOwners().stream()
            .filter(site -> !site.isDecommissioned())
            .map(site -> asDestination(situation, owner, site))
            .toList();
    if (bySite.isEmpty()) {
      gaps.add(
          new Finding(
              Code.NOT_READY,
              null,
              situation.name() + " has no other site to fail over to",
              "commit another site, then: fenceline standby " + situation.name() + " --site SITE"));
    }
    if (bySite.stream().noneMatch(List::isEmpty)) {
      bySite.forEach(gaps::addAll);
    }
    return gaps.stream().distinct().toList();
  }

  /** The same for after a planned move, which leaves the present owner a ready standby. */
  public static List<Finding> gapsAfterMove(Situation situation, SiteName to) {
    List<Finding> gaps = new ArrayList<>(ownersDevices(situation, situation.at(to)));
    situation
        .owner()
        .ifPresent(
            standby -> {
              gaps.addAll(Eligibility.outOfReach(situation, standby));
              gaps.addAll(Eligibility.doubtfulShields(situation, standby));
              gaps.addAll(ownersDevices(situation, standby));
            });
    return gaps.stream().distinct().toList();
  }

  private static List<Finding> ownersDevices(Situation situation, SiteEvidence owner) {
    List<Finding> gaps = new ArrayList<>();
    for (Target target : owner.site().provers()) {
      if (owner.isMiswired(target)) {
        gaps.add(
            new Finding(
                Code.MISWIRED,
                owner.name(),
                owner.name() + "/" + target.name() + " is wired to the wrong host",
                Next.status(situation.name())));
      } else if (target.layer() != Layer.WORKLOAD && owner.of(target).reads(FenceState.UNKNOWN)) {
        gaps.add(Troubles.unreadable(situation.name(), owner, target));
      }
    }
    return gaps;
  }

  private static List<Finding> asDestination(
      Situation situation, SiteEvidence owner, SiteEvidence site) {
    PlanName plan = situation.name();
    List<Finding> gaps = new ArrayList<>(Eligibility.outOfReach(situation, site));
    if (site.owesFence()) {
      gaps.add(
          new Finding(
              Code.OWES_FENCE,
              site.name(),
              site.name() + " owes a fence",
              Next.fence(plan, site.name())));
    } else if (site.state().preparing() != null) {
      gaps.add(
          new Finding(
              Code.PREPARING,
              site.name(),
              site.name() + " is being prepared",
              Next.endPrepare(plan, site.name())));
    } else if (site.exposure().driftSince() != null) {
      gaps.add(
          new Finding(
              Code.DRIFT,
              site.name(),
              site.name() + " is not fenced",
              Troubles.toEndDrift(situation, site)));
    }
    gaps.addAll(Standing.doubts(situation, site));
    gaps.addAll(Eligibility.doubtfulShields(situation, site));
    Course course = new Course(Operation.Kind.FAILOVER, site.name(), owner.name());
    LossLimit.foreseen(situation, course).ifPresent(gaps::add);
    gaps.addAll(Eligibility.blockers(situation, course, List.of()));
    return gaps;
  }
}
