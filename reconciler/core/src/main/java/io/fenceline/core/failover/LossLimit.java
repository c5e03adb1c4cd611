package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.FenceVerdict;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PreviousWriter;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collection;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Judges a change of owner against {@code failover.max_loss_seconds}.
 *
 * <p>An owner that is cut off may go on taking its own clients' writes, so a standby that was ready
 * when it last saw the owner can fall behind without bound. The <em>loss window</em> is the time
 * from when the destination was last seen in step until the old owner is known to have stopped. The
 * destination's node keeps that moment in memory, so that measuring it costs no write to the store,
 * and is asked for it with {@link Action#LAST_IN_STEP}.
 *
 * <p>The limit is judged when the request arrives ({@link #refusal}), again before the revoke,
 * before the old owner's power is cut, and before the grant. Once a fence that began in time has
 * stopped the old owner, the failover finishes.
 *
 * <p>Under managed synchronous replication, each of these hands over to {@link InSyncCheck}.
 */
public final class LossLimit {
  private LossLimit() {}

  /** The step before the revoke. A failure calls the failover off. */
  static StepResult checkBeforeRevoke(Draft draft, Operation operation) {
    OwnerChange change =
        new OwnerChange(operation.kind(), operation.to(), draft.state().ownership().owner());
    Optional<Finding> refusal =
        change.from() == null
            ? Optional.empty()
            : refusal(
                draft,
                change,
                operation.consent().acceptDataLoss(),
                operation.consent().acceptUnknownLoss(),
                operation.consent().attestations().keySet());
    if (refusal.isEmpty()) {
      return StepResult.DONE;
    }
    // The standby may have been in step again while the shields were raised, so it is asked anew.
    return draft.await(missingReads(draft, draft.at(operation.to()), operation.stageBegan()))
        ? StepResult.blockedBy(refusal.get())
        : StepResult.WAITING;
  }

  /** The step before the grant. Nothing is lost if the old owner's final position was reached. */
  static StepResult checkBeforeGrant(Draft draft, Operation operation) {
    if (CatchUp.isComplete(draft, operation)) {
      return StepResult.DONE;
    }
    return InSyncCheck.replacesLossLimit(draft)
        ? InSyncCheck.checkBeforeGrant(draft, operation)
        : checkAfterRevoke(draft, operation);
  }

  /** Whether the old owner's power may be cut, and the plan granted without its final position. */
  static StepResult checkAfterRevoke(Draft draft, Operation operation) {
    if (InSyncCheck.replacesLossLimit(draft)) {
      return InSyncCheck.checkBeforePowerCut(draft, operation);
    }
    OwnerChange change = OwnerChange.of(operation);
    if (!applies(draft, change) || isWaived(draft, change, operation.consent())) {
      return StepResult.DONE;
    }
    PreviousWriter writer = LastWriter.recordedIn(operation).orElseThrow();
    SiteEvidence source = draft.at(writer.site());
    if (wasFencedInTime(source, operation, writer.overLimitSince())) {
      return StepResult.DONE;
    }
    if (!draft.await(missingReads(draft, draft.at(operation.to()), Tick.ZERO))) {
      return StepResult.WAITING;
    }
    Duration limit = draft.plan().failover().maxLoss().plus(writer.extraLoss());
    Optional<Duration> window = window(draft, change);
    // While the old owner may be running the window grows, so the leader must wake at the limit.
    boolean growing = stoppedFor(draft, change, source).isZero();
    if (window.isPresent()
        && (growing
            ? !draft.hasReached(window.get(), limit)
            : window.get().compareTo(limit) <= 0)) {
      return StepResult.DONE;
    }
    return StepResult.blockedBy(
        new FailoverFindings(draft, operation)
            .orAbort(FailoverRefusals.lossLimitExceeded(draft, change, window)));
  }

  /**
   * Whether a fence that began within the limit has stopped the site. The failover then finishes,
   * however long that fence took: blocking it would prolong the outage and save no write.
   */
  private static boolean wasFencedInTime(
      SiteEvidence source, Operation operation, @Nullable Tick overLimitSince) {
    Predicate<TargetState> stoppedInTime =
        known ->
            known
                .attemptSince(Action.FENCE, operation.stageBegan())
                .filter(fence -> overLimitSince == null || fence.began().isBefore(overLimitSince))
                .filter(fence -> fence.ended().isAtLeast(requireNonNull(known.evidence()).since()))
                .isPresent();
    FenceVerdict verdict = source.verdict();
    return verdict.isFenced()
        && verdict.proofTargets().stream().map(source::of).allMatch(stoppedInTime);
  }

  /** The calls that ask when a site was last in step, where it has not said so since a tick. */
  static List<Want> missingReads(PlanContext context, SiteEvidence site, Tick since) {
    SiteName writer = LastWriter.of(context).orElse(null);
    if (writer == null || writer.equals(site.name()) || InSyncCheck.replacesLossLimit(context)) {
      return List.of();
    }
    return workloadsAtRisk(context, site).stream()
        .filter(workload -> site.canReach(workload, Action.LAST_IN_STEP))
        .filter(
            workload ->
                lastInStepAnswer(context, site, workload)
                    .filter(answer -> answer.began().isAtLeast(since))
                    .isEmpty())
        .map(workload -> Want.of(site.site(), workload, Action.LAST_IN_STEP).withSource(writer))
        .toList();
  }

  /** The destination's workloads that replicate, and so can lose writes. */
  static List<Target> workloadsAtRisk(PlanContext context, SiteEvidence destination) {
    return destination.site().workloads(Ability.READINESS).stream()
        .filter(
            workload ->
                StandbyReadiness.canLoseWrites(context.plan(), workload, destination.of(workload)))
        .filter(
            workload -> workload.can(Ability.REPLICATION) || !hasNothingToLose(context, workload))
        .toList();
  }

  /**
   * When a failover is aborted after its grant, the last owner has never been read as a standby. It
   * can still lose nothing if the workload at the granted site reports no lag at all (its driver
   * keeps no data), or has read as fenced since before that grant.
   */
  private static boolean hasNothingToLose(PlanContext context, Target workload) {
    PreviousWriter writer = LastWriter.find(context).orElse(null);
    if (writer == null || writer.granted() == null) {
      return false;
    }
    Tick granted = writer.granted();
    SiteEvidence source = context.at(writer.site());
    return StandbyReadiness.counterpart(workload, source.site())
        .map(source::of)
        .filter(
            known ->
                StandbyReadiness.measuresNoLag(known.trusted())
                    || (known.reads(FenceState.FENCED)
                        && requireNonNull(known.evidence()).since().isBefore(granted)))
        .isPresent();
  }

  /** Whether writes could be lost, unless the old owner reports its final position. */
  static boolean applies(PlanContext context, OwnerChange change) {
    return change.source(context).filter(source -> !change.sparesPower(source.site())).isPresent()
        && !workloadsAtRisk(context, context.at(change.to())).isEmpty();
  }

  /** Whether a person has agreed to a loss of any length. */
  private static boolean isWaived(PlanContext context, OwnerChange change, Consent consent) {
    return isWaived(
        context,
        change,
        consent.acceptDataLoss() || consent.acceptUnknownLoss(),
        consent.attestations().keySet());
  }

  /** Whoever attests that the old owner is down also accepts losing its last writes. */
  private static boolean isWaived(
      PlanContext context, OwnerChange change, boolean accepted, Collection<SiteName> attested) {
    return accepted
        || change
            .source(context)
            .filter(source -> source.isDecommissioned() || attested.contains(source.name()))
            .isPresent();
  }

  /**
   * Whether, before the revoke, some workload is expected to have no final position to catch up to.
   */
  private static boolean appliesBeforehand(PlanContext context, OwnerChange change) {
    return applies(context, change)
        && !(change.expectsFinalPosition(context)
            && workloadsAtRisk(context, context.at(change.to())).stream()
                .allMatch(workload -> workload.can(Ability.REPLICATION)));
  }

  /** The node's last answer, unless this leader cannot tell how old it is. */
  private static Optional<Attempt> lastInStepAnswer(
      PlanContext context, SiteEvidence destination, Target workload) {
    return destination
        .of(workload)
        .attempt(Action.LAST_IN_STEP)
        .filter(attempt -> !context.predatesOutage(attempt.ended()));
  }

  /**
   * The loss window if the old owner stopped now, or when it was found fenced. Empty if unknown.
   */
  static Optional<Duration> window(PlanContext context, OwnerChange change) {
    SiteEvidence destination = context.at(change.to());
    Duration longest = Duration.ZERO;
    for (Target workload : workloadsAtRisk(context, destination)) {
      Attempt answer = lastInStepAnswer(context, destination, workload).orElse(null);
      if (answer == null || answer.value() == null) {
        return Optional.empty();
      }
      Duration age = context.age(answer.ended()).plusMillis(Long.parseLong(answer.value()));
      longest = Collections.max(List.of(longest, age));
    }
    Duration stopped =
        change
            .source(context)
            .map(source -> stoppedFor(context, change, source))
            .orElse(Duration.ZERO);
    return Optional.of(atLeastZero(longest.minus(stopped)));
  }

  /**
   * Refuses a failover whose loss window is unknown or over the limit, unless someone has agreed.
   */
  static Optional<Finding> refusal(
      PlanContext context,
      OwnerChange change,
      boolean acceptDataLoss,
      boolean acceptUnknownLoss,
      Collection<SiteName> attested) {
    if (InSyncCheck.replacesLossLimit(context)
        && !acceptDataLoss
        && !lastWriterIsUnknown(context, change)) {
      return InSyncCheck.refusal(context, change, attested);
    }
    if (isWaived(context, change, acceptDataLoss || acceptUnknownLoss, attested)) {
      return Optional.empty();
    }
    if (lastWriterIsUnknown(context, change)) {
      return Optional.of(FailoverRefusals.lastWriterUnknown(context.name(), change.to()));
    }
    if (!appliesBeforehand(context, change)) {
      return Optional.empty();
    }
    Duration limit = limitBeforehand(context, change);
    Optional<Duration> window = window(context, change);
    return window.filter(length -> length.compareTo(limit) <= 0).isPresent()
        ? Optional.empty()
        : Optional.of(FailoverRefusals.lossLimitExceeded(context, change, window));
  }

  /**
   * Whether a failover would replace a recovery. The admin who began that recovery answered for its
   * destination only, and nobody knows which site wrote last, so no window can be measured.
   */
  private static boolean lastWriterIsUnknown(PlanContext context, OwnerChange change) {
    Operation current = context.state().operation();
    return current != null
        && change.steps().has(FailoverSteps.Step.CHECK_LOSS_BEFORE_GRANT)
        && LastWriter.of(context).isEmpty()
        && !workloadsAtRisk(context, context.at(change.to())).isEmpty();
  }

  /**
   * The refusal that a failover would meet, as far as the status can tell without asking the node:
   * the standby has been on record as out of step for longer than the limit.
   */
  public static Optional<Finding> expectedRefusal(PlanContext context, OwnerChange change) {
    if (InSyncCheck.replacesLossLimit(context)) {
      // The status asks what would happen if the owner's host died, with its final position.
      return applies(context, change) && !InSyncCheck.isLossless(context, change, List.of())
          ? Optional.of(InSyncCheck.notInSync(context, change))
          : Optional.empty();
    }
    SiteEvidence destination = context.at(change.to());
    Optional<Duration> window =
        destination.site().workloads(Ability.READINESS).stream()
            .flatMap(workload -> Stream.ofNullable(destination.of(workload).latest()))
            .filter(sample -> !StandbyReadiness.isInStep(sample.readiness(), context.plan()))
            .map(sample -> context.age(sample.recorded()))
            .max(Comparator.naturalOrder())
            .filter(outOfStep -> appliesBeforehand(context, change))
            .map(
                outOfStep ->
                    outOfStep.minus(
                        stoppedFor(context, change, change.source(context).orElseThrow())));
    return window
        .filter(length -> length.compareTo(limitBeforehand(context, change)) > 0)
        .map(length -> FailoverRefusals.lossLimitExceeded(context, change, window));
  }

  /**
   * The limit before the revoke. A failover that may wait for a self-fence extends the limit by
   * that wait, and the part of it that has passed already is part of the window by now.
   */
  private static Duration limitBeforehand(PlanContext context, OwnerChange change) {
    return context
        .plan()
        .failover()
        .maxLoss()
        .plus(
            SelfFenceTimeout.of(context, change)
                .map(
                    timeout ->
                        Collections.min(
                            List.of(timeout.length(), timeout.elapsedIfRevokedNow(context))))
                .orElse(Duration.ZERO));
  }

  /** States the window, for a dry run or a reply. */
  static String describe(PlanContext context, OwnerChange change) {
    SiteName source = change.source(context).orElseThrow().name();
    if (InSyncCheck.replacesLossLimit(context)) {
      return "whatever %s has acknowledged since %s was last in sync"
          .formatted(source, change.to());
    }
    return window(context, change)
        .map(
            window ->
                "%s's writes of the last %s, since %s was last seen in sync"
                    .formatted(source, SecondsText.format(roundedUp(window)), change.to()))
        .orElse(
            "%s's writes of an unknown time, because %s has not been seen in sync"
                .formatted(source, change.to()));
  }

  /** Rounds a window up to a whole second, because it is measured about once a second. */
  static Duration roundedUp(Duration window) {
    return Duration.ofSeconds(window.plusNanos(999_999_999).toSeconds());
  }

  /** How long a site has read as fenced without a break, or has been past its self-fence. */
  private static Duration stoppedFor(PlanContext context, OwnerChange change, SiteEvidence source) {
    // Readings from before the revoke are no proof, but they do show when the site stopped.
    Optional<Duration> fenced =
        source.site().levels().stream()
            .filter(level -> !source.workloadIsActive() || source.verdict().isFenced())
            .filter(
                level ->
                    level.targets().stream()
                        .allMatch(
                            target ->
                                source.proves(target) || source.isFencedButUnconfirmed(target)))
            .map(
                level ->
                    level.targets().stream()
                        .map(
                            target ->
                                context.age(requireNonNull(source.of(target).evidence()).since()))
                        .min(Comparator.naturalOrder())
                        .orElseThrow())
            .max(Comparator.naturalOrder());
    if (fenced.isPresent()) {
      return fenced.get();
    }
    Operation operation = context.state().operation();
    return operation == null || operation.stage() != Operation.Stage.FENCE
        ? Duration.ZERO
        : SelfFenceTimeout.at(context, change, source.name())
            .map(
                timeout -> atLeastZero(timeout.elapsed(context, operation).minus(timeout.length())))
            .orElse(Duration.ZERO);
  }

  private static Duration atLeastZero(Duration length) {
    return length.isNegative() ? Duration.ZERO : length;
  }
}
