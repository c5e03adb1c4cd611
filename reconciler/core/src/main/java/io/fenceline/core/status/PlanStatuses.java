package io.fenceline.core.status;

import io.fenceline.core.drill.DrillStatus;
import io.fenceline.core.planchange.KeptSites;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.route.RouteStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.FenceVerdict;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.ReadingExpiry;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.Cidrs;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Exposure;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RestartProgress;
import io.fenceline.model.state.SiteTask;
import io.fenceline.model.state.TimedMark;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Builds the status of a plan, for the API, the metrics and the notifications. Any node can do so
 * from its mirror, and no device is read.
 */
public final class PlanStatuses {
  private static final Set<Code> DEGRADING_CODES =
      EnumSet.of(
          Code.OWES_FENCE,
          Code.DRIFT,
          Code.MISWIRED,
          Code.SHIELD_DOWN,
          Code.START_GATE_FAILING,
          Code.SITE_DOWN,
          Code.FENCE_FAILED,
          Code.COMMITS_BLOCKED,
          Code.FROZEN,
          Code.HALTED);

  private PlanStatuses() {}

  /**
   * The status of a plan.
   *
   * @param halted why the leader has stopped deciding for it, if it has
   */
  public static PlanStatus of(PlanState stored, Facts facts, @Nullable String halted) {
    PlanState state = ReadingExpiry.atOnce(stored, facts);
    PlanContext context = new PlanContext(state, facts);
    Plan plan = state.plan();
    List<Finding> attention = new ArrayList<>();
    List<Finding> gaps = new ArrayList<>();
    if (halted != null) {
      attention.add(Findings.halted(plan.name(), halted));
      gaps.addAll(attention);
    }
    attention.addAll(SelfFenceStatuses.attention(context));
    attention.addAll(StatusAdvice.attention(context, AttentionList.of(context)));
    gaps.addAll(StatusAdvice.gaps(context, FailoverReadiness.gaps(context), attention));
    if (gaps.isEmpty()) {
      context.owner().flatMap(owner -> unconfirmedFence(context, owner)).ifPresent(gaps::add);
    }
    UnexplainedGap.of(gaps, attention).ifPresent(attention::add);
    Map<SiteName, PlanStatus.SiteStatus> sites = new TreeMap<>();
    context.allSites().forEach(site -> sites.put(site.name(), site(context, site)));
    boolean degraded =
        attention.stream().anyMatch(finding -> DEGRADING_CODES.contains(finding.code()));
    PlanStatus.OperationStatus operation =
        Optional.ofNullable(state.operation()).map(PlanStatuses::operation).orElse(null);
    return new PlanStatus(
        plan.name(),
        plan.description(),
        plan.labels(),
        state.phase(),
        state.ownership().owner(),
        state.generation(),
        commit(state, facts),
        degraded ? PlanStatus.Health.DEGRADED : PlanStatus.Health.HEALTHY,
        gaps.isEmpty(),
        gaps,
        attention,
        state.automation().pause() != null,
        pauseRemaining(context),
        state.sync().orphaned(),
        !state.sync().held().isEmpty(),
        lowerCase(plan.enforcement()),
        operation,
        SelfFenceStatuses.of(context),
        sites,
        context
            .owner()
            .filter(SiteEvidence::isDownForRestart)
            .map(owner -> Serving.restarting(owner.name()))
            .orElseGet(
                () ->
                    Serving.of(
                        state.phase(), state.ownership().owner(), operation, attention, sites)),
        Optional.ofNullable(state.restart()).map(PlanStatuses::restart).orElse(null),
        ReplicationStatus.of(context),
        RouteStatus.of(context),
        DrillStatus.of(context));
  }

  private static Optional<Finding> unconfirmedFence(PlanContext context, SiteEvidence owner) {
    return SiteContact.unconfirmedFence(context, owner)
        .map(fence -> StatusFindings.fenceUnconfirmed(context, owner.site(), fence));
  }

  private static @Nullable Duration pauseRemaining(PlanContext context) {
    TimedMark pause = context.state().automation().pause();
    if (pause == null || pause.length() == null) {
      return null;
    }
    return Duration.ofSeconds(
        Math.max(0, pause.length().minus(context.age(pause.start())).toSeconds()));
  }

  /**
   * A commit that leaves this plan unchanged is not written to its state. So if the plan in force
   * is the one in Git, the accepted commit is shown and not the stored one.
   */
  private static String commit(PlanState state, Facts facts) {
    Facts.Desired desired = facts.desired();
    Plan wanted = facts.desiredPlan();
    return desired != null
            && wanted != null
            && Objects.equals(wanted.move(), state.sync().seenMove())
            && KeptSites.isInForce(state, wanted)
        ? desired.commit()
        : state.sync().commit();
  }

  private static PlanStatus.RestartStatus restart(RestartProgress restart) {
    return new PlanStatus.RestartStatus(
        restart.origin().id(),
        restart.origin().who(),
        restart.site(),
        restart.step(),
        restart.done(),
        restart.remaining().stream().skip(1).toList(),
        restart.switchTo());
  }

  private static PlanStatus.OperationStatus operation(Operation operation) {
    return new PlanStatus.OperationStatus(
        operation.origin().id(),
        operation.kind(),
        operation.to(),
        operation.stage(),
        operation.origin().who(),
        List.copyOf(operation.consent().attestations().keySet()));
  }

  private static PlanStatus.SiteStatus site(PlanContext context, SiteEvidence site) {
    Map<TargetName, PlanStatus.TargetStatus> targets = new LinkedHashMap<>();
    for (Target target : site.site().targets()) {
      Reading reading = site.of(target).reading();
      targets.put(
          target.name(),
          new PlanStatus.TargetStatus(
              lowerCase(target.role()),
              target.driver(),
              lowerCase(target.layer()),
              target.level(),
              target.required(),
              reading.state(),
              reading.durable(),
              target.isDeadman()
                  ? SelfFenceStatuses.describeDeadman(context, site.name())
                  : reading.detail(),
              target.shared(),
              Optional.ofNullable(
                      reading.state() == FenceState.FENCED
                          ? context.state().perimeter(site.name(), target)
                          : null)
                  .map(PlanStatuses::refusedNetworks)
                  .orElse(null),
              ReadingAge.of(context, site, target)));
    }
    FenceVerdict verdict = site.verdict();
    Exposure.Debt debt = site.exposure().debt();
    SiteTask task = site.state().task();
    return new PlanStatus.SiteStatus(
        site.site().node(),
        site.site().zone(),
        site.site().priority(),
        verdict.state(),
        verdict.durable(),
        site.mayBeActive(),
        debt != null,
        debt == null ? null : debt.recordedAt(),
        StandbyReadiness.isStandbyReady(context, site)
            && !site.state().isReturningToStandby()
            && !context.state().isRestarting(site.name()),
        context.state().isOwner(site.name())
            ? null
            : StandbyReadiness.causeOfNotReady(context, site).orElse(null),
        StandbyReadiness.lagBytes(site).orElse(null),
        site.state().preparing() != null,
        site.state().decommission() != null,
        task != null && site.state().isReturningToStandby() ? task.step() : null,
        task != null && task.step() == SiteTask.Step.REJOIN && task.progress() != null
            ? task.progress().last()
            : null,
        targets,
        SiteContact.of(context, site));
  }

  private static List<String> refusedNetworks(Perimeter perimeter) {
    return perimeter.reject().stream()
        .filter(network -> !Cidrs.cover(perimeter.replicas(), List.of(network)))
        .toList();
  }

  private static String lowerCase(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
