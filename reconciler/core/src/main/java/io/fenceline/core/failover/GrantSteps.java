package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.driver.Place;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.FenceVerdict;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RoleProbes;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;

/** The last {@link FailoverSteps} before the grant, and the grant itself. */
final class GrantSteps {
  /** A fence call normally ends sooner than this, so the plan is not called BLOCKED until then. */
  private static final Duration OLD_CALL_GRACE = Facts.SILENT_AFTER.multipliedBy(2);

  /** A plan's turn in an evacuation normally comes sooner than this. */
  private static final Duration EVACUATION_GRACE = Duration.ofSeconds(5);

  /** A shield that was raised and read back this recently is not read again for the grant. */
  private static final Duration FRESH_READ_BACK = Duration.ofMillis(500);

  private GrantSteps() {}

  static StepResult checkShields(Draft draft, Operation operation) {
    if (!needsShieldsBeforeGrant(draft, operation)) {
      return StepResult.DONE;
    }
    List<Target> shields = NeededShields.of(draft, operation);
    ShieldRaiser.Result required =
        ShieldRaiser.raise(draft, draft.at(operation.to()), shields, Tick.ZERO);
    SiteEvidence destination = draft.at(operation.to());
    // To pass a site with no proof, some shield must be up, even if none is marked as required.
    boolean covered =
        !passesUnprovenSite(draft, operation) || shields.stream().anyMatch(destination::isUp);
    if (required.up() && covered) {
      return StepResult.DONE;
    }
    if (shields.isEmpty()) {
      return StepResult.blockedBy(Findings.noShield(operation.to()));
    }
    Tick since = operation.stageBegan().max(destination.state().refusedSince());
    return new StepResult(
        false,
        shields.stream()
            .filter(shield -> !destination.isUp(shield) && (shield.required() || !covered))
            .filter(
                shield ->
                    !destination.canReach(shield, Action.FENCE)
                        || destination.of(shield).attemptSince(Action.FENCE, since).isPresent())
            .map(shield -> Findings.shieldDown(draft.name(), destination, shield, since))
            .map(new FailoverFindings(draft, operation)::orAbort)
            .toList());
  }

  /**
   * Shields that were raised before the revoke must still be up. Otherwise they are needed only to
   * pass a site with no proof, and one on a host that is off is raised after the power-on.
   */
  private static boolean needsShieldsBeforeGrant(PlanContext context, Operation operation) {
    SiteEvidence destination = context.at(operation.to());
    boolean needsPowerFirst =
        destination.isPoweredOff()
            && destination.site().shields().stream()
                .anyMatch(shield -> shield.runOn() == Place.SITE);
    return FailoverSteps.of(operation).has(Step.RAISE_SHIELDS)
        || (passesUnprovenSite(context, operation) && !needsPowerFirst);
  }

  private static boolean passesUnprovenSite(PlanContext context, Operation operation) {
    return OwnerChange.of(operation).sitesToFence(context).stream()
        .anyMatch(site -> !site.verdict().isFenced());
  }

  static StepResult awaitOldCalls(Draft draft, Operation operation) {
    if (!draft.at(operation.to()).isBeingFenced()) {
      return StepResult.DONE;
    }
    if (!draft.timedOut(operation.stageBegan(), OLD_CALL_GRACE)) {
      return StepResult.WAITING;
    }
    return StepResult.blockedBy(new FailoverFindings(draft, operation).oldCallOutstanding());
  }

  static StepResult awaitEvacuation(Draft draft, Operation operation) {
    OperationId evacuation = operation.consent().heldBy();
    if (evacuation == null) {
      return StepResult.DONE;
    }
    if (!draft.timedOut(operation.stageBegan(), EVACUATION_GRACE)) {
      return StepResult.WAITING;
    }
    return StepResult.blockedBy(new FailoverFindings(draft, operation).awaitingTurn(evacuation));
  }

  /**
   * This check depends on no fence, so it catches a fence that points at the wrong server. A probe
   * that answers "primary" is asked again until it stops.
   */
  static StepResult checkProbes(Draft draft, Operation operation) {
    StepResult result = StepResult.DONE;
    for (SiteEvidence site : sitesToProbe(draft, operation)) {
      Evidence answer = RoleProbes.primaryAnswerSince(site, operation.stageBegan()).orElse(null);
      if (answer == null) {
        continue;
      }
      if (answer.began().isBefore(fencedSince(site))) {
        draft.want(site, requireNonNull(site.site().probe()), Action.CHECK);
        result = result.and(StepResult.WAITING);
      } else {
        RoleProbes.askAgainAfterRetry(draft, site, answer);
        Finding veto = new FailoverFindings(draft, operation).probeSaysPrimary(site.name(), answer);
        result = result.and(StepResult.blockedBy(veto));
      }
    }
    return result;
  }

  /** Reads the probes for {@link #checkProbes}. True once each has answered or had the time to. */
  static boolean awaitProbes(Draft draft, Operation operation, Tick since) {
    boolean read = true;
    for (SiteEvidence site : sitesToProbe(draft, operation)) {
      read &= draft.awaitProbe(site, List.of(requireNonNull(site.site().probe())), since);
    }
    return read;
  }

  /**
   * The sites whose probes can veto the grant. Going back before a grant only restores what was
   * there, so no probe may delay that.
   *
   * <p>A decommissioned site is left out. Its address may now belong to an unrelated database,
   * which no fence could stop, and the plan would then stay without an owner for ever.
   */
  private static List<SiteEvidence> sitesToProbe(PlanContext context, Operation operation) {
    return operation.to().equals(operation.from())
        ? List.of()
        : context.othersThan(operation.to()).stream()
            .filter(site -> RoleProbes.of(site).isPresent() && !site.isDecommissioned())
            .toList();
  }

  static Tick fencedSince(SiteEvidence site) {
    return site.verdict().proofTargets().stream()
        .map(target -> requireNonNull(site.of(target).evidence()).since())
        .reduce(Tick.ZERO, Tick::max);
  }

  /**
   * The earlier steps may have taken minutes, so their readings are taken again. This step only
   * waits for the answers. If one is bad, the earlier step that it concerns is no longer done.
   */
  static StepResult confirm(Draft draft, Operation operation) {
    Tick since = operation.confirmingSince();
    if (since == null || draft.predatesOutage(since)) {
      draft.setOperation(operation.withConfirmingSince(draft.now()).withObstacles(List.of()));
      new Ledger(draft).setBlocked(false);
      return StepResult.WAITING;
    }
    boolean read = awaitProbes(draft, operation, since);
    for (SiteEvidence site : OwnerChange.of(operation).sitesToFence(draft)) {
      read &= draft.awaitReadings(site, targetsToConfirm(operation, site), since);
    }
    // If the old owner's node is gone, only its probe can show that its host is still running.
    SiteEvidence old = operation.from() == null ? null : draft.at(operation.from());
    if (old != null
        && !old.name().equals(operation.to())
        && (old.isPoweredOff()
            || (old.mayBeActive()
                && !old.verdict().isFenced()
                && !FenceSteps.isAttested(operation, old)))) {
      read &= draft.awaitProbe(old, since);
    }
    if (needsShieldsBeforeGrant(draft, operation)) {
      read &=
          draft.awaitReadings(draft.at(operation.to()), shieldsToConfirm(draft, operation), since);
    }
    return StepResult.doneIf(read);
  }

  /** A site's proof. If it passed only because its self-fence was due, its workloads instead. */
  private static List<Target> targetsToConfirm(Operation operation, SiteEvidence site) {
    FenceVerdict verdict = site.verdict();
    boolean reliesOnSelfFence =
        !verdict.isFenced()
            && !site.isDecommissioned()
            && !operation.consent().attestations().containsKey(site.name());
    return reliesOnSelfFence ? site.site().workloads() : verdict.proofTargets();
  }

  private static List<Target> shieldsToConfirm(PlanContext context, Operation operation) {
    SiteEvidence destination = context.at(operation.to());
    List<Target> shields = NeededShields.of(context, operation);
    List<Target> required = shields.stream().filter(Target::required).toList();
    return required.isEmpty() && passesUnprovenSite(context, operation)
        ? shields.stream().filter(destination::isUp).toList()
        : required.stream().filter(shield -> !wasJustRaised(context, destination, shield)).toList();
  }

  private static boolean wasJustRaised(PlanContext context, SiteEvidence site, Target shield) {
    return site.of(shield)
        .attempt(Action.FENCE)
        .map(Attempt::ended)
        .filter(ended -> !context.predatesOutage(ended))
        .filter(ended -> context.age(ended).compareTo(FRESH_READ_BACK) < 0)
        .isPresent();
  }

  static StepResult grant(Draft draft, Operation operation) {
    OwnerChange change = OwnerChange.of(operation);
    NeededShields.keepUp(draft, operation);
    // The grant discards what was read of the new owner as a standby, so this comes first.
    DataAtRisk risk = DataLossEstimator.atGrant(draft, operation);
    boolean risksLoss = risk.basis().risksData() && LossLimit.applies(draft, change);
    new Ledger(draft).grant(operation, change::handsOver);
    draft.markMilestone(Milestone.Kind.GRANTED, risk);
    if (risksLoss) {
      Duration window = risk.lossWindowSeconds();
      String when =
          window == null ? "for an unknown time" : "in its last " + SecondsText.format(window);
      draft.note(
          operation.origin(),
          Event.PROGRESS,
          operation.to(),
          "%s may lack what %s wrote %s".formatted(operation.to(), risk.from(), when));
    }
    return StepResult.DONE;
  }
}
