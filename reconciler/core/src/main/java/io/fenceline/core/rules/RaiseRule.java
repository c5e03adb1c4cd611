package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.draft.Ledger;
import io.fenceline.core.judge.Backing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.state.Automation;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Operation;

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
      new Ledger(draft).revoke(operation);
      return;
    }
    Raising.Result shields = Raising.run(draft, draft.at(operation.to()), operation.stageBegan());
    if (shields.up()) {
      new Ledger(draft).revoke(operation);
      Backing.of(draft, Course.of(requireNonNull(draft.state().operation())))
          .ifPresent(
              backing ->
                  draft.note(
                      operation.origin(),
                      HistoryEntry.Event.PROGRESS,
                      backing.site(),
                      "without proof, it will wait " + backing.describe()));
    } else if (!shields.failures().isEmpty()) {
      Finding failure = shields.failures().get(0);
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
                    new Automation.Detection(draft.now(), 0, true, shields.failures())));
      }
    }
  }
}
