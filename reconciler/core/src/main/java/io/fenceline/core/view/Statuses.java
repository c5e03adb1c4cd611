package io.fenceline.core.view;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Situation;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.evidence.Verdict;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.state.Errand;
import io.fenceline.core.state.Exposure;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Window;
import io.fenceline.core.sync.KeptSites;
import io.fenceline.driver.Reading;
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

/** Builds the status of a plan. */
public final class Statuses {
  private static final Set<Code> DEGRADING =
      EnumSet.of(
          Code.OWES_FENCE,
          Code.DRIFT,
          Code.MISWIRED,
          Code.SHIELD_DOWN,
          Code.START_GATE_FAILING,
          Code.SITE_DOWN,
          Code.FENCE_FAILED,
          Code.FROZEN,
          Code.HALTED);

  private Statuses() {}

  /**
   * The status of a plan.
   *
   * @param halted why the leader has stopped deciding for it, if it has
   */
  public static PlanStatus of(PlanState state, Facts facts, @Nullable String halted) {
    Situation situation = new Situation(state, facts);
    Plan plan = state.plan();
    List<Finding> attention = new ArrayList<>();
    List<Finding> gaps = new ArrayList<>();
    if (halted != null) {
      attention.add(Troubles.halted(plan.name(), halted));
      gaps.addAll(attention);
    }
    attention.addAll(SelfFenceView.attention(situation));
    attention.addAll(Attention.of(situation));
    gaps.addAll(Preparedness.gaps(situation));
    Map<SiteName, PlanStatus.SiteStatus> sites = new TreeMap<>();
    situation.allSites().forEach(site -> sites.put(site.name(), site(situation, site)));
    boolean degraded = attention.stream().anyMatch(finding -> DEGRADING.contains(finding.code()));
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
        pauseRemaining(situation),
        state.sync().orphaned(),
        !state.sync().held().isEmpty(),
        lowerCase(plan.enforcement()),
        Optional.ofNullable(state.operation()).map(Statuses::operation).orElse(null),
        SelfFenceView.of(situation),
        sites);
  }

  private static @Nullable Duration pauseRemaining(Situation situation) {
    Window pause = situation.state().automation().pause();
    if (pause == null || pause.length() == null) {
      return null;
    }
    return Duration.ofSeconds(
        Math.max(0, pause.length().minus(situation.age(pause.start())).toSeconds()));
  }

  private static String commit(PlanState state, Facts facts) {
    Facts.Desired desired = facts.desired();
    Plan wanted = facts.wanted();
    return desired != null
            && wanted != null
            && Objects.equals(wanted.move(), state.sync().seenMove())
            && KeptSites.isInForce(state, wanted)
        ? desired.commit()
        : state.sync().commit();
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

  private static PlanStatus.SiteStatus site(Situation situation, SiteEvidence site) {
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
                  ? SelfFenceView.ofSwitch(situation, site.name())
                  : reading.detail(),
              target.shared()));
    }
    Verdict verdict = site.verdict();
    Exposure.Debt debt = site.exposure().debt();
    Errand errand = site.state().errand();
    return new PlanStatus.SiteStatus(
        site.site().node(),
        verdict.state(),
        verdict.durable(),
        site.mayBeActive(),
        debt != null,
        debt == null ? null : debt.recordedAt(),
        Standing.isStandbyReady(situation, site) && !site.state().isReturningToStandby(),
        Standing.lagBytes(site).orElse(null),
        site.state().preparing() != null,
        site.state().decommission() != null,
        errand != null && site.state().isReturningToStandby() ? errand.step() : null,
        targets);
  }

  private static String lowerCase(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT);
  }
}
