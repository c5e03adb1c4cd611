package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.LastWriter;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Level;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PreviousWriter;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Optional;

/**
 * Applies the {@link LossLimit} between the revoke and the grant: before the old owner's power is
 * cut, and before a grant that has no final position to catch up to.
 */
final class LossGate {
  private LossGate() {}

  static StepResult run(Draft draft, Operation operation) {
    OwnerChange change = OwnerChange.of(operation);
    if (!LossLimit.applies(draft, change)
        || LossLimit.isWaived(draft, change, operation.consent())) {
      return StepResult.DONE;
    }
    PreviousWriter writer = LastWriter.recordedIn(operation).orElseThrow();
    if (wasFencedInTime(draft.at(writer.site()), operation, writer)) {
      return StepResult.DONE;
    }
    if (!StandbyReads.lastInStep(draft, draft.at(operation.to()), Tick.ZERO)) {
      return StepResult.WAITING;
    }
    Duration limit = draft.plan().failover().maxLoss().plus(writer.extraLoss());
    Optional<Duration> window = LossLimit.window(draft, change);
    boolean stopped = !LossLimit.stoppedFor(draft, change, draft.at(writer.site())).isZero();
    if (window.isPresent()
        && (stopped
            ? window.get().compareTo(limit) <= 0
            : !draft.hasReached(window.get(), limit))) {
      return StepResult.DONE;
    }
    Finding exceeded = LossLimit.exceeded(draft, change, window);
    return StepResult.blockedBy(
        new Finding(
            exceeded.code(),
            exceeded.site(),
            exceeded.message(),
            exceeded.next() + Findings.abortRemedy(draft, operation)));
  }

  /** Records when the limit was first exceeded. Returns whether that changed the operation. */
  static boolean noteExceeded(Draft draft, Operation operation, StepResult result) {
    PreviousWriter writer = LastWriter.recordedIn(operation).orElse(null);
    if (result.obstacles().isEmpty() || writer == null || writer.overLimitSince() != null) {
      return false;
    }
    draft.setOperation(operation.withWriter(writer.withOverLimitSince(draft.now())));
    return true;
  }

  /**
   * Whether a fence that began within the limit has stopped the site. The failover then finishes,
   * however long that fence took: blocking it would keep the outage and save no write.
   */
  private static boolean wasFencedInTime(
      SiteEvidence source, Operation operation, PreviousWriter writer) {
    Level proof = source.verdict().level();
    Tick over = writer.overLimitSince();
    return proof != null
        && proof.targets().stream()
            .map(source::of)
            .allMatch(
                known ->
                    known
                        .attemptSince(Action.FENCE, operation.stageBegan())
                        .filter(attempt -> over == null || attempt.began().isBefore(over))
                        .filter(
                            attempt ->
                                attempt.ended().isAtLeast(requireNonNull(known.evidence()).since()))
                        .isPresent());
  }
}
