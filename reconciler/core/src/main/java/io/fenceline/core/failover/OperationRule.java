package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.AutomationState;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import java.util.List;
import java.util.Objects;

/**
 * Runs the operation that is under way, as {@link FailoverSteps} lists it. The decider calls it on
 * every pass. It runs the current stage from its first step, and stops at the first line that is
 * not done.
 */
public final class OperationRule implements Rule {
  @Override
  public void apply(Draft draft) {
    Operation operation = draft.state().operation();
    if (operation == null) {
      return;
    }
    FailoverSteps.StageSteps stage = FailoverSteps.of(operation).in(operation.stage());
    for (List<Step> line : stage.lines()) {
      StepResult result = StepResult.DONE;
      for (Step step : line) {
        result = result.and(step.run(draft, operation));
        // The later steps must not see the old operation. The decider makes another pass.
        if (!Objects.equals(draft.state().operation(), operation)) {
          return;
        }
      }
      if (!result.done()) {
        // Waiting at any other step voids the confirmation, so that it is fresh at the grant.
        if (!line.contains(Step.CONFIRM)) {
          stop(draft, operation, stage.ifBlocked(), result.obstacles());
        }
        return;
      }
    }
  }

  /** With no obstacles, the step has not failed and is only waiting for its calls. */
  private static void stop(
      Draft draft,
      Operation operation,
      FailoverSteps.IfBlocked ifBlocked,
      List<Finding> obstacles) {
    switch (ifBlocked) {
      case CALL_OFF -> {
        if (!obstacles.isEmpty()) {
          callOff(draft, operation, obstacles);
        }
      }
      case GO_BACK -> {
        if (obstacles.isEmpty()) {
          waitForGrant(draft, operation, obstacles);
        } else {
          goBack(draft, operation, operation.consent(), obstacles.get(0));
        }
      }
      case WAIT -> waitForGrant(draft, operation, obstacles);
      case REPORT_STUCK -> reportStuck(draft, operation, obstacles);
      case STAY_PENDING -> draft.setOperation(operation.withObstacles(obstacles));
    }
  }

  private static void callOff(Draft draft, Operation operation, List<Finding> obstacles) {
    Finding cause = obstacles.get(0);
    draft.setOperation(operation.replaces());
    draft.note(
        operation.origin(),
        Event.FAILED,
        cause.withMessage(cause.message() + "; nothing was revoked"));
    if (operation.origin().isAutomatic()) {
      // Automatic failover rests before its next round, and the status shows why this one failed.
      AutomationState.Detection resting =
          new AutomationState.Detection(draft.now(), 0, true, obstacles);
      draft.updateAutomation(automation -> automation.withDetection(resting));
    }
  }

  static void goBack(Draft draft, Operation operation, Consent consent, Finding cause) {
    SiteName owner = requireNonNull(operation.from());
    draft.note(
        operation.origin(),
        Event.PROGRESS,
        cause.site(),
        cause.message() + "; going back to " + owner);
    Operation back =
        Operation.begin(operation.origin(), Operation.Kind.RETURN, owner, consent, draft.now())
            .withFrom(owner)
            .withBackedGrant(operation.backedGrant())
            .withFailure(cause.message());
    new Ledger(draft).revoke(back);
  }

  /** The plan is BLOCKED while there are obstacles. Each goes into the history once. */
  private static void waitForGrant(Draft draft, Operation operation, List<Finding> obstacles) {
    draft.setOperation(operation.withConfirmingSince(null).withObstacles(obstacles));
    new Ledger(draft).setBlocked(!obstacles.isEmpty());
    for (Finding obstacle : obstacles) {
      if (operation.obstacles().stream().noneMatch(known -> isSameProblem(known, obstacle))) {
        draft.note(operation.origin(), Event.BLOCKED, obstacle);
      }
    }
  }

  private static boolean isSameProblem(Finding one, Finding other) {
    return one.code() == other.code() && Objects.equals(one.site(), other.site());
  }

  private static void reportStuck(Draft draft, Operation operation, List<Finding> obstacles) {
    draft.setOperation(operation.withObstacles(obstacles));
    if (operation.obstacles().isEmpty()) {
      obstacles.forEach(
          obstacle -> draft.note(operation.origin(), Event.PROMOTION_STUCK, obstacle));
    }
  }
}
