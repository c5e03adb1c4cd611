package io.fenceline.core.failover;

import io.fenceline.core.failover.FailoverSteps.Precondition;
import io.fenceline.core.replication.ReplicationFindings;
import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.core.route.RouteStatus;
import io.fenceline.driver.Ability;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;

/**
 * Says from the last readings alone whether a failover would be refused or held up, and what data
 * it would put at risk. That is cheap enough for automatic failover and evacuations to ask on every
 * decision. The result has no steps: for a dry run, {@code DryRuns} adds them.
 */
public final class FailoverAssessment {
  private FailoverAssessment() {}

  /** The readings since {@code fresh} were taken for this request. */
  public static DryRun of(PlanContext context, Command.Failover failover, Tick fresh) {
    return of(context, failover, fresh, List.of());
  }

  /** The same, where someone has agreed to some of the refusals. */
  public static DryRun of(
      PlanContext context, Command.Failover failover, Tick fresh, List<Finding> waived) {
    List<Finding> refusals = new ArrayList<>(Eligibility.refusalsByState(context, failover));
    refusals.addAll(Eligibility.refusalsByReadings(context, failover, fresh));
    refusals.removeAll(waived);
    Set<SiteName> attested = new TreeSet<>(failover.attested());
    Operation current = context.state().operation();
    if (current != null && Eligibility.amends(context.state(), failover)) {
      attested.addAll(current.consent().attestations().keySet());
    }
    OwnerChange change = OwnerChange.of(context.state(), failover);
    SwitchoverChecks checks = new SwitchoverChecks(context, change);
    List<Finding> warnings = new ArrayList<>(checks.notCarried(fresh));
    if (SwitchoverChecks.prepares(context, change) && !failover.acceptDataLoss()) {
      StandbyReadiness.problems(context, context.at(change.to())).stream()
          .filter(problem -> problem.code() == Finding.Code.LAGGING)
          .map(FailoverAssessment::waitsForLag)
          .forEach(warnings::add);
    }
    commitsWillWait(context, change).ifPresent(warnings::add);
    warnings.addAll(RouteStatus.attention(context));
    return DryRun.assessed(
            "a failover of " + context.name() + " to " + failover.to(),
            checks.withNotCarried(dataAtRisk(context, change, attested), fresh),
            refusals,
            blockers(context, change, attested, refusals))
        .withWarnings(warnings);
  }

  static Optional<Finding> commitsWillWait(PlanContext context, OwnerChange change) {
    return ReplicationFindings.commitsWillWait(
        context, change.to(), change.source(context).map(SiteEvidence::name).orElse(null));
  }

  private static Finding waitsForLag(Finding lagging) {
    return lagging
        .withMessage(
            lagging.message() + "; the move waits for it, and is cancelled if it does not catch up")
        .withRemedies(List.of());
  }

  /** For a recovery. Its first steps say what each site reads. */
  static DryRun of(PlanContext context, RecoveryAssessment recovery) {
    String subject = "a recovery of " + context.name();
    List<Finding> refusals = recovery.refusals();
    return recovery
        .owner()
        .map(
            owner ->
                DryRun.assessed(
                        subject + " to " + owner,
                        recovery.dataAtRisk(owner),
                        refusals,
                        blockers(context, OwnerChange.recovery(owner), Set.of(), refusals))
                    .withWarnings(recovery.warnings(owner)))
        .orElseGet(() -> DryRun.assessed(subject, "", refusals, List.of()))
        .withSteps(recovery.readings());
  }

  private static List<Finding> blockers(
      PlanContext context, OwnerChange change, Set<SiteName> attested, List<Finding> refusals) {
    List<Finding> blockers = new ArrayList<>(Eligibility.blockers(context, change, attested));
    blockers.addAll(Eligibility.failingShields(context, context.at(change.to())));
    blockers.removeAll(refusals);
    return blockers;
  }

  private static String dataAtRisk(
      PlanContext context, OwnerChange change, Set<SiteName> attested) {
    SiteEvidence destination = context.at(change.to());
    SiteName to = change.to();
    SiteName source = change.source(context).map(SiteEvidence::name).orElse(null);
    if (source == null && !change.steps().requires(Precondition.DESTINATION_READY)) {
      return "none: " + to + " was the last owner";
    }
    boolean planned = change.steps().has(FailoverSteps.Step.STOP_OLD_OWNER);
    boolean catchesUp = change.expectsFinalPosition(context);
    if (planned && catchesUp) {
      return "none: " + to + " is promoted only once it has everything that " + source + " wrote";
    }
    if (planned
        && destination.site().workloads(Ability.REPLICATION).isEmpty()
        && StandbyReadiness.lagBytes(destination).isPresent()) {
      return "none, if " + to + " reports its lag correctly: it is promoted once the lag is 0";
    }
    if (InSyncCheck.isLossless(context, change, attested)) {
      return InSyncCheck.isInSync(context, to)
          ? "none: " + to + " is in sync, and holds every write that " + source + " acknowledged"
          : "none: " + to + " is promoted only once it has caught up from a site that is in sync";
    }
    if (ReplicationStatus.of(context).inSync().contains(to)) {
      return "none, going by the last readings: %s's commits wait for %s".formatted(source, to);
    }
    String unless =
        catchesUp
            ? "none if " + source + "'s workload is fenced and gives its last position; otherwise "
            : "";
    if (!change.steps().requires(Precondition.DESTINATION_READY)) {
      return unless + "whatever " + source + " has written since it became the owner";
    }
    Optional<Long> lag = StandbyReadiness.lagBytes(destination);
    if (!LossLimit.applies(context, change)) {
      return unless
          + lag.map(
                  bytes ->
                      bytes
                          + " bytes when last recorded, and whatever has not reached "
                          + to
                          + " since")
              .orElse("unknown: " + to + " has not reported its lag");
    }
    return unless
        + LossLimit.describe(context, change)
        + lag.filter(bytes -> !InSyncCheck.replacesLossLimit(context))
            .map(
                bytes ->
                    ". Even then, %s may have been up to %d bytes behind (its last recorded lag is %d bytes)"
                        .formatted(to, context.plan().failover().maxLagBytes(), bytes))
            .orElse("");
  }
}
