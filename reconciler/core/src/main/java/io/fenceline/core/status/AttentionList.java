package io.fenceline.core.status;

import io.fenceline.core.drill.DrillFindings;
import io.fenceline.core.failover.Adoption;
import io.fenceline.core.planchange.CommittedMoves;
import io.fenceline.core.replication.ReplicationFindings;
import io.fenceline.core.route.RouteStatus;
import io.fenceline.core.standby.ArchiveRule;
import io.fenceline.core.standby.StandbyAssessment;
import io.fenceline.core.standby.StandbyFindings;
import io.fenceline.core.standby.StartFencedRule;
import io.fenceline.core.startgate.OwnerRestart;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.DecommissionRecord;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.TimedMark;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;

/**
 * Builds the attention list of a plan's status: what an operator should look at, the most pressing
 * first. It is worked out from the state each time that {@link PlanStatuses} is asked, and is not
 * stored. The plan's fencing health, the metrics and the console's overview all derive from it.
 */
final class AttentionList {
  private final PlanContext context;
  private final PlanState state;
  private final PlanName plan;
  private final List<Finding> findings = new ArrayList<>();

  private AttentionList(PlanContext context) {
    this.context = context;
    this.state = context.state();
    this.plan = context.name();
  }

  static List<Finding> of(PlanContext context) {
    return context.state().phase() == Phase.RETIRED
        ? List.of(StatusFindings.retired(context.name()))
        : new AttentionList(context).build();
  }

  private List<Finding> build() {
    if (state.phase() == Phase.ACTIVE) {
      context.owner().ifPresent(this::addBlockedRestart);
    }
    context.allSites().forEach(site -> addStartGateProblem(site.site()));
    addOwnership();
    ReplicationFindings.blockedCommits(context).ifPresent(findings::add);
    context
        .allSites()
        .forEach(site -> findings.addAll(StandbyReadiness.journalProblems(context, site)));
    context.allSites().forEach(this::addExposure);
    if (state.phase().isSettled()) {
      if (state.operation() == null && !context.plan().observesOnly()) {
        context.allSites().forEach(this::addShields);
      }
      context.nonOwners().forEach(this::addStoppedStandbys);
      context.nonOwners().forEach(this::addDivergence);
    }
    findings.addAll(RouteStatus.attention(context));
    findings.addAll(ReplicationFindings.attention(context));
    context.allSites().forEach(site -> findings.addAll(ArchiveRule.unfinished(site)));
    findings.addAll(DrillFindings.attention(context));
    state.sync().held().forEach(hold -> findings.add(StatusFindings.orRevert(hold)));
    CommittedMoves.refusalAsOfNow(state).ifPresent(findings::add);
    if (state.sync().orphaned()) {
      findings.add(StatusFindings.orphaned(plan));
    }
    Optional.ofNullable(state.automation().pause())
        .ifPresent(pause -> findings.add(Findings.paused(plan, pause)));
    return findings.stream().distinct().toList();
  }

  /** After a reboot, the owner's database is not started while another site reads as a primary. */
  private void addBlockedRestart(SiteEvidence owner) {
    OwnerRestart.stoppedAt(owner).stream()
        .flatMap(since -> OwnerRestart.otherPrimaries(context, since).stream())
        .forEach(
            other -> findings.add(StatusFindings.ownerNotRestarted(context, owner.name(), other)));
  }

  private void addStartGateProblem(Site site) {
    Facts.NodeFacts node = context.facts().nodes().get(site.node());
    String problem = node == null || !node.isLive() ? null : node.gateProblems().get(plan);
    if (problem != null) {
      findings.add(StatusFindings.startGateFailing(site, problem));
    }
  }

  /** Why the plan has no owner that is serving, or why its owner is in doubt. */
  private void addOwnership() {
    if (state.phase() == Phase.FROZEN) {
      findings.add(Findings.frozen(plan));
      return;
    }
    if (state.phase() == Phase.PENDING) {
      findings.addAll(Adoption.obstacles(context));
    }
    if (state.operation() != null) {
      findings.addAll(state.operation().obstacles());
    } else if (state.phase() != Phase.PENDING) {
      Optional.ofNullable(state.automation().detection())
          .ifPresent(detection -> findings.addAll(detection.obstacles()));
      context.owner().ifPresent(this::addOwner);
    }
  }

  private void addOwner(SiteEvidence owner) {
    if (owner.verdict().isFenced() || state.phase() == Phase.STOPPED) {
      findings.add(StatusFindings.ownerFenced(plan, owner.name()));
    } else if (!owner.closedNonPowerFences().isEmpty()) {
      findings.add(StatusFindings.ownerPartlyFenced(plan, owner));
    } else if (owner.nodeIsSilent()) {
      boolean failoverIsOffered =
          findings.stream().anyMatch(finding -> finding.code() == Finding.Code.OWNER_DOWN);
      findings.add(
          failoverIsOffered || SiteContact.of(context, owner) == SiteContact.WORKLOAD_ANSWERS
              ? Findings.silentNode(owner.site())
              : StatusFindings.ownerSilent(context, owner.site()));
    } else if (!owner.isDownForRestart()) {
      addUnreadableTargets(owner);
    }
  }

  /** A failing probe is only a finding while the workload runs. Otherwise it is to be expected. */
  private void addUnreadableTargets(SiteEvidence owner) {
    Target probe = owner.site().probe();
    boolean probeShouldAnswer =
        probe != null && owner.workloadIsActive() && owner.probeWithStaleFailure().isEmpty();
    List<Target> targets =
        probeShouldAnswer
            ? StandbyReadiness.livenessTargets(owner.site())
            : owner.site().workloads();
    for (Target target : targets) {
      TargetState known = owner.of(target);
      if (known.evidence() != null && known.reads(FenceState.UNKNOWN)) {
        findings.add(
            target.equals(probe)
                ? StatusFindings.probeFailing(plan, owner.name(), known.reading().detail())
                : Findings.unreadable(plan, owner, target));
      }
    }
  }

  /** The reasons why a site may be running a second writer. */
  private void addExposure(SiteEvidence site) {
    SiteName name = site.name();
    DecommissionRecord decommission = site.state().decommission();
    if (decommission != null) {
      // Its debt is not listed, or the plan would be DEGRADED for ever and the alert be useless.
      findings.add(StatusFindings.decommissioned(plan, name, decommission));
      return;
    }
    Exposure.Debt debt = site.exposure().debt();
    if (debt != null) {
      findings.add(StatusFindings.owesFence(plan, name));
      if (state.operation() == null && site.state().task() == null) {
        findings.add(StatusFindings.debtNotCollected(plan, site, debt));
      }
    }
    if (site.exposure().driftSince() != null) {
      findings.add(StatusFindings.drifted(context, site));
    }
    if (site.state().task() == null && StandbyAssessment.canBeBuilt(site)) {
      findings.add(StandbyFindings.hasNoData(plan, name));
    }
    site.site().fences().stream()
        .filter(site::isMiswired)
        .forEach(fence -> findings.add(StatusFindings.miswired(plan, name, fence)));
    TimedMark preparing = site.state().preparing();
    if (preparing != null) {
      findings.add(StatusFindings.preparing(plan, name, preparing.origin()));
    }
  }

  private void addShields(SiteEvidence site) {
    for (Target shield : site.site().shields()) {
      TargetState known = site.of(shield);
      boolean needed = state.isOwner(site.name()) && state.guard().requires(shield);
      if (needed && !site.nodeIsSilent() && !site.isUp(shield) && !isBeingRaised(site, shield)) {
        findings.add(Findings.shieldDown(plan, site, shield, Tick.ZERO));
      } else if (!needed
          && known.reads(FenceState.FENCED)
          && known.ended(Action.FENCE).isBefore(known.ended(Action.UNFENCE))) {
        findings.add(StatusFindings.shieldStuck(plan, site, shield));
      }
    }
  }

  /** A call is under way, and it is not the retry of one that failed. */
  private static boolean isBeingRaised(SiteEvidence site, Target shield) {
    return site.isChanging(shield)
        && site.of(shield)
            .attempt(Action.FENCE)
            .filter(attempt -> !attempt.is(Outcome.Kind.DONE))
            .isEmpty();
  }

  /**
   * A standby that is not ready because its last attempt to follow the owner found other writes.
   */
  private void addDivergence(SiteEvidence site) {
    if (site.state().task() != null || StandbyReadiness.problems(context, site).isEmpty()) {
      return;
    }
    site.site().workloads().stream()
        .flatMap(workload -> site.of(workload).attempt(Action.STANDBY).stream())
        .filter(attempt -> attempt.is(Outcome.Kind.DIVERGED))
        .map(attempt -> StandbyFindings.diverged(plan, site.name(), attempt.outcome().detail()))
        .forEach(findings::add);
  }

  /** A workload that is about to be started for the first time after its fence is not listed. */
  private void addStoppedStandbys(SiteEvidence site) {
    if (state.operation() != null
        || site.state().task() != null
        || site.state().preparing() != null
        || site.isDecommissioned()
        || site.readsOff()) {
      return;
    }
    for (Target workload : site.site().workloads()) {
      TargetState known = site.of(workload);
      if (known.reading().isStoppedStandby()
          && (!StartFencedRule.isToBeStarted(context, site, workload)
              || known.failedStart().isPresent())) {
        findings.add(StandbyFindings.stopped(plan, site, workload));
      }
    }
  }
}
