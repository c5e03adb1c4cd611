package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Ledger;
import io.fenceline.core.kernel.Rule;
import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.model.command.Finding;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PreviousWriter;
import java.util.List;
import java.util.Optional;

/** The first stage of a failover: raises the destination's shields, and only then revokes. */
public final class RaiseRule implements Rule {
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
    ShieldRaiser.Result shields =
        ShieldRaiser.raise(draft, draft.at(operation.to()), operation.stageBegan());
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
              timeout ->
                  draft.note(
                      operation.origin(),
                      HistoryEntry.Event.PROGRESS,
                      timeout.site(),
                      "without proof, it will wait " + timeout.describe()));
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
                automation.withDetection(
                    new AutomationState.Detection(draft.now(), 0, true, failures)));
      }
    }
  }

  /** Raising the shields can take long, so the loss limit is judged again before the revoke. */
  private static Optional<Finding> lossRefusal(Draft draft, Operation operation) {
    OwnerChange change =
        new OwnerChange(operation.kind(), operation.to(), draft.state().ownership().owner());
    return LossLimit.isWaived(draft, change, operation.consent()) || change.from() == null
        ? Optional.empty()
        : LossLimit.refusal(draft, change);
  }

  /** Returns the self-fence that backs the operation, whose wait extends the loss limit. */
  private static Optional<SelfFenceTimeout> revoke(Draft draft, Operation operation) {
    new Ledger(draft).revoke(operation);
    Operation revoked = requireNonNull(draft.state().operation());
    Optional<SelfFenceTimeout> backing = SelfFenceTimeout.of(draft, OwnerChange.of(revoked));
    PreviousWriter writer = revoked.writer();
    if (backing.isPresent() && writer != null) {
      draft.setOperation(revoked.withWriter(writer.withExtraLoss(backing.get().length())));
    }
    return backing;
  }
}
