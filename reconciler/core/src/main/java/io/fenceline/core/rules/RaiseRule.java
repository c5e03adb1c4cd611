package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.judge.Backing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.LossLimit;
import io.fenceline.core.state.Automation;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.PreviousWriter;
import java.util.List;
import java.util.Optional;

/** The first stage of a failover: raises the destination's shields, and only then revokes. */
final class RaiseRule implements Rule {
  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    if (operation == null
        || operation.stage() != Operation.Stage.RAISE
        || operation.kind() == Operation.Kind.ADOPTION) {
      return;
    }
    if (!operation.kind().promotesStandby()) {
      // The last owner may be powered off, so its shields wait until it is on.
      revoke(draft, operation);
      return;
    }
    Raising.Result shields = Raising.run(draft, draft.at(operation.to()), operation.stageBegan());
    if (shields.up()
        && lossRefusal(draft, operation).isPresent()
        && !StandbyReads.lastInStep(draft, draft.at(operation.to()), operation.stageBegan())) {
      // The standby may have been in step again while the shields were raised.
      return;
    }
    List<Finding> failures =
        shields.up() ? lossRefusal(draft, operation).stream().toList() : shields.failures();
    if (shields.up() && failures.isEmpty()) {
      revoke(draft, operation)
          .ifPresent(
              backing ->
                  draft.note(
                      operation.origin(),
                      HistoryEntry.Event.PROGRESS,
                      backing.site(),
                      "without proof, it will wait " + backing.describe()));
    } else if (!failures.isEmpty()) {
      Finding failure = failures.get(0);
      draft.setOperation(operation.replaces());
      draft.note(
          operation.origin(),
          HistoryEntry.Event.FAILED,
          operation.to(),
          failure.message() + "; nothing was revoked. Next: " + failure.next());
      if (operation.origin().isAutomatic()) {
        draft.updateAutomation(
            automation ->
                automation.withDetection(new Automation.Detection(draft.now(), 0, true, failures)));
      }
    }
  }

  /** Raising the shields can take long, so the loss limit is judged again before the revoke. */
  private static Optional<Finding> lossRefusal(Draft draft, Operation operation) {
    Course course = new Course(operation.kind(), operation.to(), draft.state().ownership().owner());
    return LossLimit.isWaived(draft, course, operation.consent()) || course.from() == null
        ? Optional.empty()
        : LossLimit.refusal(draft, course);
  }

  /** Returns the self-fence that backs the operation, whose wait extends the loss limit. */
  private static Optional<Backing> revoke(Draft draft, Operation operation) {
    new Ledger(draft).revoke(operation);
    Operation revoked = requireNonNull(draft.state().operation());
    Optional<Backing> backing = Backing.of(draft, Course.of(revoked));
    PreviousWriter writer = revoked.writer();
    if (backing.isPresent() && writer != null) {
      draft.setOperation(revoked.withWriter(writer.withExtraLoss(backing.get().length())));
    }
    return backing;
  }
}
