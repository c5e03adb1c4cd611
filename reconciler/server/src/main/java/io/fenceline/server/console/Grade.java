package io.fenceline.server.console;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.core.status.Serving;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.state.Phase;
import java.util.EnumSet;
import java.util.Set;

/** How urgently a plan needs an operator, the most urgent first. A plan has the first that fits. */
public enum Grade {
  /** No site is known to be serving it, or its commits are blocked. */
  DOWN,
  /** A site that does not own it is not known to be harmless. */
  DEGRADED,
  /** It could not fail over now. */
  UNREADY,
  /** It could fail over, but its attention list has more than decommissioned sites. */
  NOTICE,
  READY;

  private static final Set<Serving.Answer> NOT_KNOWN_TO_SERVE =
      EnumSet.of(Serving.Answer.NO, Serving.Answer.UNKNOWN);

  static Grade of(PlanStatus plan) {
    // PENDING is not DOWN: Fenceline has changed nothing yet, so the workload runs as it did.
    if (plan.state() != Phase.PENDING && NOT_KNOWN_TO_SERVE.contains(plan.serving().answer())) {

      return DOWN;
    } else if (plan.attention().stream().anyMatch(item -> item.code() == Code.COMMITS_BLOCKED)) {
      return DOWN;
    } else if (plan.fencingHealth() == PlanStatus.Health.DEGRADED) {
      return DEGRADED;
    } else if (!plan.canFailOver()) {
      return UNREADY;
    }
    return plan.attention().stream().allMatch(finding -> finding.code() == Code.DECOMMISSIONED)
        ? READY
        : NOTICE;
  }
}
