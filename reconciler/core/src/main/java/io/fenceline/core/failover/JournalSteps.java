package io.fenceline.core.failover;

import io.fenceline.driver.FenceState;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Consent;
import io.fenceline.model.state.Operation;
import java.util.Optional;

/**
 * The {@link FailoverSteps} that keep a planned failover from ending with no writer, when the
 * destination's node stops being able to write its journal after the request was accepted.
 */
final class JournalSteps {
  private JournalSteps() {}

  static StepResult checkJournals(Draft draft, Operation operation) {
    return reasonToGiveUp(draft, operation).map(StepResult::blockedBy).orElse(StepResult.DONE);
  }

  /** The journal can fail too late for the grant to see it. The unfence then fails. */
  static StepResult goBackIfStuck(Draft draft, Operation operation) {
    SiteEvidence destination = draft.at(operation.to());
    boolean stillStandby =
        destination.site().workloads().stream()
            .allMatch(workload -> destination.of(workload).reads(FenceState.FENCED));
    if (!operation.obstacles().isEmpty() && stillStandby) {
      // Consent to lose data was given for the way there.
      reasonToGiveUp(draft, operation)
          .ifPresent(cause -> OperationRule.goBack(draft, operation, Consent.NONE, cause));
    }
    return StepResult.DONE;
  }

  /** After the revoke, going back helps only if the old owner could be promoted. */
  private static Optional<Finding> reasonToGiveUp(PlanContext context, Operation operation) {
    SiteName from = operation.from();
    return StandbyReadiness.journalProblems(context, context.at(operation.to())).stream()
        .findFirst()
        .filter(
            problem ->
                from == null
                    || Eligibility.destinationUnavailable(context, context.at(from)).isEmpty());
  }
}
