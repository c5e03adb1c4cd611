package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.core.shield.ShieldRaiser;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PreviousWriter;

/** The {@link FailoverSteps} up to the revoke. Until then, the owner goes on serving. */
final class RevokeSteps {
  private RevokeSteps() {}

  static StepResult raiseShields(Draft draft, Operation operation) {
    ShieldRaiser.Result shields =
        ShieldRaiser.raise(
            draft,
            draft.at(operation.to()),
            NeededShields.of(draft, operation),
            operation.stageBegan());
    return new StepResult(shields.up(), shields.failures());
  }

  static StepResult revoke(Draft draft, Operation operation) {
    new Ledger(draft).revoke(operation);
    Operation revoked = requireNonNull(draft.state().operation());
    OwnerChange change = OwnerChange.of(revoked);
    // An owner that hands over leaves a shared dead-man switch when it sees the revoke, and the
    // other plans go on renewing that switch. No later operation may wait for it to fire.
    SiteName from = revoked.from();
    if (from != null
        && change.handsOver(from)
        && draft.plan().site(from).deadman().filter(Target::isShared).isPresent()) {
      draft.setOperation(revoked.withBackedGrant(null));
    }
    SelfFenceTimeout.of(draft, change).ifPresent(timeout -> relyOn(draft, revoked, timeout));
    return StepResult.DONE;
  }

  /** The old owner may write until its self-fence fires, so that wait extends the loss limit. */
  private static void relyOn(Draft draft, Operation revoked, SelfFenceTimeout timeout) {
    PreviousWriter writer = revoked.writer();
    if (writer != null) {
      draft.setOperation(revoked.withWriter(writer.withExtraLoss(timeout.length())));
    }
    if (FailoverSteps.of(revoked).has(Step.CHECK_LOSS_BEFORE_REVOKE)) {
      draft.note(
          revoked.origin(),
          Event.PROGRESS,
          timeout.site(),
          "if no fence can be confirmed, the failover will wait " + timeout.describe());
    }
  }

  static StepResult revokeAllSites(Draft draft, Operation operation) {
    new Ledger(draft).revokeAllSites(operation);
    return StepResult.DONE;
  }
}
