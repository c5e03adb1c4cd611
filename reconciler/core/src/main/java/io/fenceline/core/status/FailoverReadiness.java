package io.fenceline.core.status;

import io.fenceline.core.failover.Adoption;
import io.fenceline.core.failover.Eligibility;
import io.fenceline.core.failover.InSyncCheck;
import io.fenceline.core.failover.LossLimit;
import io.fenceline.core.failover.OwnerChange;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SharedPowerFindings;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Operation;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.Stream;

/**
 * Whether a plan could fail over if its owner's host died now, going by the last readings. The
 * status shows it as {@code can_fail_over}, and a pull request's preview compares it before and
 * after.
 */
public final class FailoverReadiness {
  private FailoverReadiness() {}

  /** The reasons why the plan could not fail over; empty if it could. */
  public static List<Finding> gaps(PlanContext context) {
    Operation operation = context.state().operation();
    SiteEvidence owner = context.owner().orElse(null);
    if (owner == null || operation != null) {
      return List.of(
          operation == null
              ? Findings.wrongState(context, "it has no owner")
              : Findings.busy(context.name(), operation));
    }
    List<Finding> gaps = new ArrayList<>(fenceDeviceGaps(context, owner));
    if (context.plan().observesOnly()) {
      gaps.add(Findings.observing(context.name()));
    }
    // These need fresh readings, so they are only known once an automatic failover has been tried.
    Stream.ofNullable(context.state().automation().detection())
        .flatMap(detection -> detection.obstacles().stream())
        .filter(
            obstacle ->
                obstacle.code() == Code.UNKNOWN_LOSS || obstacle.code() == Code.QUORUM_UNREAD)
        .forEach(gaps::add);
    gaps.addAll(Adoption.missingDrivers(context));
    gaps.addAll(SharedPowerFindings.gapsIfHostDied(context, owner));
    if (context.plan().fencing().selfFence().backsFailover()) {
      gaps.addAll(SelfFenceStatuses.gaps(context));
    }
    List<List<Finding>> bySite =
        context.nonOwners().stream()
            .filter(site -> !site.isDecommissioned())
            .map(site -> destinationGaps(context, owner, site))
            .toList();
    if (bySite.isEmpty()) {
      gaps.add(StatusFindings.noOtherSite(context.name()));
    }
    // One site that could take over is enough.
    if (bySite.stream().noneMatch(List::isEmpty)) {
      bySite.forEach(gaps::addAll);
    }
    return gaps.stream().distinct().toList();
  }

  /**
   * The reasons why the plan could not fail over after a planned move, assuming that the move
   * leaves the present owner a ready standby.
   */
  public static List<Finding> gapsAfterMove(PlanContext context, SiteName to) {
    List<Finding> gaps = new ArrayList<>(fenceDeviceGaps(context, context.at(to)));
    context
        .owner()
        .ifPresent(
            standby -> {
              gaps.addAll(Eligibility.destinationUnavailable(context, standby));
              gaps.addAll(Eligibility.failingShields(context, standby));
              gaps.addAll(fenceDeviceGaps(context, standby));
            });
    return gaps.stream().distinct().toList();
  }

  private static List<Finding> fenceDeviceGaps(PlanContext context, SiteEvidence owner) {
    List<Finding> gaps = new ArrayList<>();
    for (Target target : owner.site().requiredFences()) {
      if (owner.isMiswired(target)) {
        gaps.add(StatusFindings.miswiredGap(context.name(), owner.name(), target));
      } else if (target.layer() != Layer.WORKLOAD && owner.of(target).reads(FenceState.UNKNOWN)) {
        gaps.add(Findings.unreadable(context.name(), owner, target));
      }
    }
    return gaps;
  }

  private static List<Finding> destinationGaps(
      PlanContext context, SiteEvidence owner, SiteEvidence site) {
    PlanName plan = context.name();
    List<Finding> gaps = new ArrayList<>(Eligibility.destinationUnavailable(context, site));
    if (site.owesFence()) {
      gaps.add(StatusFindings.owesFenceGap(plan, site.name()));
    } else if (site.state().preparing() != null) {
      gaps.add(StatusFindings.preparingGap(plan, site.name()));
    } else if (site.exposure().driftSince() != null) {
      gaps.add(StatusFindings.driftGap(context, site));
    }
    if (context.plan().failover().automatic() && !site.site().isAutomaticCandidate()) {
      gaps.add(Findings.priorityZero(plan, site.name()));
    }
    boolean inSync = InSyncCheck.isInSync(context, site.name());
    StandbyReadiness.problems(context, site).stream()
        .filter(problem -> !inSync || problem.code() != Code.LAGGING)
        .forEach(gaps::add);
    if (!context.plan().replication().isManaged()) {
      gaps.addAll(unknownLag(context, site));
    }
    gaps.addAll(Eligibility.failingShields(context, site));
    OwnerChange change = new OwnerChange(Operation.Kind.FAILOVER, site.name(), owner.name());
    LossLimit.expectedRefusal(context, change).ifPresent(gaps::add);
    gaps.addAll(Eligibility.blockers(context, change, List.of()));
    return gaps;
  }

  /** If the owner's host died now, the failover would be over the loss limit. */
  private static List<Finding> unknownLag(PlanContext context, SiteEvidence site) {
    return site.site().workloads(Ability.READINESS).stream()
        .flatMap(workload -> Stream.ofNullable(site.of(workload).latest()))
        .filter(sample -> !StandbyReadiness.wasCompared(sample.readiness()))
        .filter(sample -> context.timedOut(sample.recorded(), context.plan().failover().maxLoss()))
        .map(sample -> StatusFindings.lagUnknown(site.name(), sample.readiness().detail()))
        .toList();
  }
}
