package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Facts;
import io.fenceline.core.kernel.FenceEscalation;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.LastWriter;
import io.fenceline.core.kernel.Ledger;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.kernel.SharedDeviceUsage;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Next;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Level;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Milestone;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.ShieldGuard;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * From the revoke to the grant: fences the other sites, catches up, and confirms it all once more.
 */
public final class GrantRule implements Rule {
  private static final Duration JUST_NOW = Duration.ofMillis(500);
  private static final Duration TOGETHER = Duration.ofSeconds(2);

  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    if (operation == null || operation.stage() != Operation.Stage.FENCE) {
      return;
    }
    OwnerChange change = OwnerChange.of(operation);
    StepResult result = StepResult.DONE;
    if (SelfFenceWait.workloadOutlivedTimeout(draft, operation)) {
      draft.setOperation(operation.withBackedGrant(null));
      draft.note(
          operation.origin(),
          Event.PROGRESS,
          operation.from(),
          operation.from()
              + " is still running after its self-fence was due, so that is no longer relied on");
      return;
    }
    StepResult loss = LossGate.run(draft, operation);
    if (LossGate.noteExceeded(draft, operation, loss)) {
      return;
    }
    for (SiteEvidence site : change.sitesToFence(draft)) {
      if (site.isDecommissioned()) {
        continue;
      }
      result =
          result.and(
              change.onlyVerifies(site.name()) || draft.plan().observesOnly()
                  ? stillFenced(draft, operation, site)
                  : fence(draft, operation, site, loss));
    }
    if (result.done()) {
      result = CatchUp.run(draft, operation);
    }
    if (result.done() && !CatchUp.isComplete(draft, operation)) {
      result = loss;
    }
    if (result.done()) {
      result =
          shield(draft, operation)
              .and(undisturbed(draft, operation))
              .and(EvacuationGate.gate(draft, operation))
              .and(PrimaryProbes.veto(draft, operation));
    }
    if (operation.kind() == Operation.Kind.PLANNED && !result.obstacles().isEmpty()) {
      turnBack(draft, operation, result.obstacles().get(0));
    } else if (!result.done()) {
      await(draft, operation, result.obstacles());
    } else if (operation.confirmingSince() == null
        || draft.predatesOutage(operation.confirmingSince())) {
      draft.setOperation(operation.withConfirmingSince(draft.now()).withObstacles(List.of()));
      new Ledger(draft).setBlocked(false);
    } else if (confirm(draft, operation, operation.confirmingSince())) {
      draft.update(state -> state.withGuard(ShieldGuard.NEEDED));
      // Taken first, since the grant drops the new owner's readings as a standby.
      DataAtRisk risk = DataLossEstimator.atGrant(draft, operation);
      boolean risksLoss = risk.basis().risksData() && LossLimit.applies(draft, change);
      new Ledger(draft).grant(operation);
      draft.markMilestone(Milestone.Kind.GRANTED, risk);
      if (risksLoss) {
        Duration window = risk.lossWindowSeconds();
        draft.note(
            operation.origin(),
            Event.PROGRESS,
            operation.to(),
            "%s may lack what %s wrote %s"
                .formatted(
                    operation.to(),
                    risk.from(),
                    window == null
                        ? "for an unknown time"
                        : "in its last " + SecondsText.format(window)));
      }
    }
  }

  private static StepResult stillFenced(Draft draft, Operation operation, SiteEvidence site) {
    if (site.verdict().isFenced() || isAttested(operation, site)) {
      return StepResult.DONE;
    }
    return draft.awaitReadings(site, site.site().requiredFences(), operation.stageBegan())
        ? StepResult.blockedBy(
            draft.plan().observesOnly()
                ? Findings.unfencedWhileObserving(draft.name(), site)
                : Findings.unfencedThirdSite(draft.name(), site))
        : StepResult.WAITING;
  }

  private static boolean isAttested(Operation operation, SiteEvidence site) {
    Consent.Attestation attestation = operation.consent().attestations().get(site.name());
    return attestation != null && !site.seenServingSince(attestation.made(), operation.from());
  }

  /** Shut while a fence could still land on the destination. */
  private static StepResult undisturbed(Draft draft, Operation operation) {
    if (!draft.at(operation.to()).isBeingFenced()) {
      return StepResult.DONE;
    }
    return !draft.timedOut(operation.stageBegan(), Facts.SILENT_AFTER.multipliedBy(2))
        ? StepResult.WAITING
        : StepResult.blockedBy(
            new Finding(
                Finding.Code.BUSY,
                operation.to(),
                "an earlier call could still fence " + operation.to(),
                "wait until it has ended or timed out" + Findings.abortRemedy(draft, operation)));
  }

  private static StepResult fence(
      Draft draft, Operation operation, SiteEvidence site, StepResult loss) {
    OwnerChange change = OwnerChange.of(operation);
    List<Level> levels = change.levels(site.site());
    FenceEscalation full = FenceEscalation.of(site.site(), operation.stageBegan());
    // An old owner that may still be serving keeps its power until the loss is known to be
    // acceptable.
    boolean keepsPower = !loss.done() && LastWriter.of(draft).equals(Optional.of(site.name()));
    FenceEscalation.Result climb =
        (change.sparesPower(site.site())
                ? full.within(levels).once()
                : keepsPower ? full.withoutPower() : full)
            .run(draft, site);
    if (site.verdict().isFenced() || isAttested(operation, site)) {
      return StepResult.DONE;
    }
    boolean overLimit =
        keepsPower && climb == FenceEscalation.Result.EXHAUSTED && !loss.obstacles().isEmpty();
    if (overLimit
        && (change.likelyProof(site).filter(level -> level.has(Layer.POWER)).isPresent()
            || SelfFenceTimeout.of(draft, change).isPresent())) {
      return loss;
    }
    Optional<StepResult> backed = SelfFenceWait.gate(draft, operation, site);
    if (backed.isPresent()) {
      return backed.get();
    }
    if (climb != FenceEscalation.Result.EXHAUSTED
        || (keepsPower && !overLimit)
        || awaitsSharers(draft, operation, site)) {
      // Once blocked, a plan stays so through each new attempt.
      return new StepResult(
          false,
          operation.obstacles().stream()
              .filter(
                  obstacle ->
                      site.name().equals(obstacle.site())
                          || (keepsPower && obstacle.code() == Finding.Code.UNKNOWN_LOSS))
              .toList());
    }
    PlanName plan = draft.name();
    String attest =
        draft.plan().site(operation.to()).shields().isEmpty()
            ? "commit a shield for " + operation.to() + ", then "
            : "";
    String next =
        (site.nodeIsSilent()
                ? !site.workloadIsActive()
                    && site.seenServingSince(operation.stageBegan(), operation.from())
                : site.workloadIsActive())
            ? "its workload is running: stop it or mend the fence, then: "
                + Next.check(plan, site.name())
            : "if " + site.name() + " is really down: " + attest + Next.attest(plan, site.name());
    return StepResult.blockedBy(
            Findings.unproven(
                site,
                levels,
                operation.stageBegan(),
                next + Findings.abortRemedy(draft, operation)))
        .and(overLimit ? loss : StepResult.DONE);
  }

  /** Plans that leave a host together are revoked in commits of their own, a moment apart. */
  private static boolean awaitsSharers(Draft draft, Operation operation, SiteEvidence site) {
    return site.anyShared(power -> power.others().any(SharedDeviceUsage::holdsSite))
        && !draft.timedOut(operation.stageBegan(), TOGETHER);
  }

  private static boolean passesUnproven(Draft draft, Operation operation) {
    return OwnerChange.of(operation).sitesToFence(draft).stream()
        .anyMatch(site -> !site.verdict().isFenced());
  }

  /**
   * Whether the destination's shields must be up before the grant, rather than after it has power.
   */
  private static boolean shieldsFirst(Draft draft, Operation operation) {
    SiteEvidence destination = draft.at(operation.to());
    boolean raisedOnceOn =
        destination.isPoweredOff()
            && destination.site().shields().stream()
                .anyMatch(shield -> shield.runOn() == Place.SITE);
    return operation.kind().promotesStandby()
        || (passesUnproven(draft, operation) && !raisedOnceOn);
  }

  private static StepResult shield(Draft draft, Operation operation) {
    if (!shieldsFirst(draft, operation)) {
      return StepResult.DONE;
    }
    SiteEvidence destination = draft.at(operation.to());
    List<Target> shields = destination.site().shields();
    ShieldRaiser.Result raising = ShieldRaiser.raise(draft, destination, Tick.ZERO);
    boolean covered =
        !passesUnproven(draft, operation) || shields.stream().anyMatch(destination::isUp);
    if (raising.up() && covered) {
      return StepResult.DONE;
    }
    if (shields.isEmpty()) {
      return StepResult.blockedBy(Findings.noShield(operation.to()));
    }
    Tick since = operation.stageBegan();
    return new StepResult(
        false,
        shields.stream()
            .filter(shield -> !destination.isUp(shield) && (shield.required() || !covered))
            .filter(
                shield ->
                    !destination.canReach(shield, Action.FENCE)
                        || destination.of(shield).attemptSince(Action.FENCE, since).isPresent())
            .map(shield -> Findings.shieldDown(draft.name(), destination, shield, since))
            .map(
                down ->
                    new Finding(
                        down.code(),
                        down.site(),
                        down.message(),
                        down.next() + Findings.abortRemedy(draft, operation)))
            .toList());
  }

  /**
   * Reads the transient proofs and the shields again. A reading that falls short shuts a gate
   * above.
   */
  private static boolean confirm(Draft draft, Operation operation, Tick since) {
    boolean confirmed = PrimaryProbes.read(draft, operation, since);
    for (SiteEvidence site : OwnerChange.of(operation).sitesToFence(draft)) {
      Level proof = site.verdict().level();
      boolean waitedOut =
          proof == null
              && !site.isDecommissioned()
              && !operation.consent().attestations().containsKey(site.name());
      confirmed &=
          draft.awaitReadings(
              site,
              proof != null ? proof.targets() : waitedOut ? site.site().workloads() : List.of(),
              since);
    }
    // With the old owner's node gone, only its probe can show that the wrong host was powered off,
    // or none.
    SiteEvidence old = operation.from() == null ? null : draft.at(operation.from());
    if (old != null
        && !old.name().equals(operation.to())
        && (old.isPoweredOff()
            || (old.mayBeActive() && !old.verdict().isFenced() && !isAttested(operation, old)))) {
      confirmed &= draft.awaitProbe(old, since);
    }
    if (shieldsFirst(draft, operation)) {
      SiteEvidence destination = draft.at(operation.to());
      List<Target> shields = destination.site().shields();
      List<Target> required = shields.stream().filter(Target::required).toList();
      confirmed &=
          draft.awaitReadings(
              destination,
              required.isEmpty() && passesUnproven(draft, operation)
                  ? shields.stream().filter(destination::isUp).toList()
                  : required.stream()
                      .filter(shield -> !wasJustRaised(draft, destination, shield))
                      .toList(),
              since);
    }
    return confirmed;
  }

  /** Its read-back is as good as a new reading would be by the time of the grant. */
  private static boolean wasJustRaised(Draft draft, SiteEvidence site, Target shield) {
    return site.of(shield)
        .attempt(Action.FENCE)
        .map(Attempt::ended)
        .filter(ended -> !draft.predatesOutage(ended) && draft.age(ended).compareTo(JUST_NOW) < 0)
        .isPresent();
  }

  private static void await(Draft draft, Operation operation, List<Finding> obstacles) {
    draft.setOperation(operation.withConfirmingSince(null).withObstacles(obstacles));
    new Ledger(draft).setBlocked(!obstacles.isEmpty());
    for (Finding obstacle : obstacles) {
      if (operation.obstacles().stream()
          .noneMatch(
              known ->
                  known.code() == obstacle.code()
                      && Objects.equals(known.site(), obstacle.site()))) {
        draft.note(
            operation.origin(),
            Event.BLOCKED,
            obstacle.site(),
            obstacle.message() + ". Next: " + obstacle.next());
      }
    }
  }

  private static void turnBack(Draft draft, Operation planned, Finding cause) {
    SiteName owner = Objects.requireNonNull(planned.from());
    draft.note(
        planned.origin(),
        Event.PROGRESS,
        cause.site(),
        cause.message() + "; going back to " + owner);
    Operation back =
        Operation.begin(
            planned.origin(), Operation.Kind.RETURN, owner, planned.consent(), draft.now());
    new Ledger(draft)
        .revoke(
            back.withFrom(owner)
                .withBackedGrant(planned.backedGrant())
                .withFailure(cause.message()));
  }
}
