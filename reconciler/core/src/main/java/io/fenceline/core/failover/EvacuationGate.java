package io.fenceline.core.failover;

import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Next;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.state.Operation;
import java.time.Duration;

/** Keeps a plan that was revoked with its group from the grant, until its evacuation allows it. */
final class EvacuationGate {
  /** Most turns come sooner, and those plans are never called blocked. */
  private static final Duration PATIENCE = Duration.ofSeconds(5);

  private EvacuationGate() {}

  static StepResult gate(Draft draft, Operation operation) {
    OperationId evacuation = operation.consent().heldBy();
    if (evacuation == null) {
      return StepResult.DONE;
    }
    if (!draft.timedOut(operation.stageBegan(), PATIENCE)) {
      return StepResult.WAITING;
    }
    return StepResult.blockedBy(
        new Finding(
            Finding.Code.AWAITING_TURN,
            operation.to(),
            "%s was revoked with the plans on its device, and waits for its turn in evacuation %s"
                .formatted(draft.name(), evacuation),
            "if that has ended, run it again; see: "
                + Next.evacuation(evacuation)
                + "; or, to promote it now: "
                + Next.failover(draft.name(), operation.to())
                + Findings.abortRemedy(draft, operation)));
  }
}
