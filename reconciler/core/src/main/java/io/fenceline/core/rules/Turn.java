package io.fenceline.core.rules;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.state.Operation;
import java.time.Duration;

/** Keeps a plan that was revoked with its group from the grant, until its evacuation allows it. */
final class Turn {
  /** Most turns come sooner, and those plans are never called blocked. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private Turn() {}

  static Gate gate(Draft draft, Operation operation) {
    OperationId evacuation = operation.consent().heldBy();
    if (evacuation == null) {
      return Gate.OPEN;
    }
    if (!draft.hasRun(operation.stageBegan(), PATIENCE)) {
      return Gate.TRYING;
    }
    return Gate.blockedBy(
        new Finding(
            Finding.Code.AWAITING_TURN,
            operation.to(),
            "%s was revoked with the plans on its device, and waits for its turn in evacuation %s"
                .formatted(draft.name(), evacuation),
            "if that has ended, run it again; see: "
                + Next.evacuation(evacuation)
                + "; or, to promote it now: "
                + Next.failover(draft.name(), operation.to())
                + Troubles.goingBack(draft, operation)));
  }
}
