package io.fenceline.server.console;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.state.Phase;
import java.util.EnumSet;
import java.util.Set;

/** How urgently a plan needs an operator, the most urgent first. A plan has the first that fits. */
public enum Grade {
  /** No site is known to be serving it. */
  DOWN,
  /** A site that does not own it is not known to be harmless. */
  DEGRADED,
  /** It could not fail over now. */
  UNREADY,
  /** It could fail over, but its attention list has more than decommissioned sites. */
  NOTICE,
  READY;

  private static final Set<Code> OWNER_NOT_SERVING =
      EnumSet.of(Code.OWNER_DOWN, Code.OWNER_STOPPED, Code.NEEDS_ATTESTATION);

  static Grade of(PlanStatus plan) {
    // PENDING is not DOWN: Fenceline has changed nothing yet, so the database is still serving.
    if ((plan.state() != Phase.ACTIVE && plan.state() != Phase.PENDING)
        || plan.attention().stream()
            .anyMatch(finding -> OWNER_NOT_SERVING.contains(finding.code()))) {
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
