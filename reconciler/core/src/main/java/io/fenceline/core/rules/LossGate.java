package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.LastWriter;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.LossLimit;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Level;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.PreviousWriter;
import io.fenceline.core.state.Tick;
import java.time.Duration;
import java.util.Optional;

/**
 * Applies the {@link LossLimit} between the revoke and the grant: before the old owner's power is
 * cut, and before a grant that has no final position to catch up to.
 */
final class LossGate {
  private LossGate() {}

  static Gate run(Draft draft, Operation operation) {
    Course course = Course.of(operation);
    if (!LossLimit.applies(draft, course)
        || LossLimit.isWaived(draft, course, operation.consent())) {
      return Gate.OPEN;
    }
    PreviousWriter writer = LastWriter.recordedIn(operation).orElseThrow();
    if (wasFencedInTime(draft.at(writer.site()), operation, writer)) {
      return Gate.OPEN;
    }
    if (!StandbyReads.lastInStep(draft, draft.at(operation.to()), Tick.ZERO)) {
      return Gate.TRYING;
    }
    Duration limit = draft.plan().failover().maxLoss().plus(writer.extraLoss());
    Optional<Duration> window = LossLimit.window(draft, course);
    boolean stopped = !LossLimit.stoppedFor(draft, course, draft.at(writer.site())).isZero();
    if (window.isPresent()
        && (stopped
            ? window.get().compareTo(limit) <= 0
            : !draft.hasReached(window.get(), limit))) {
      return Gate.OPEN;
    }
    Finding exceeded = LossLimit.exceeded(draft, course, window);
    return Gate.blockedBy(
        new Finding(
            exceeded.code(),
            exceeded.site(),
            exceeded.message(),
            exceeded.next() + Troubles.goingBack(draft, operation)));
  }

  /** Records when the limit was first exceeded. Returns whether that changed the operation. */
  static boolean noteExceeded(Draft draft, Operation operation, Gate gate) {
    PreviousWriter writer = LastWriter.recordedIn(operation).orElse(null);
    if (gate.obstacles().isEmpty() || writer == null || writer.overLimitSince() != null) {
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
