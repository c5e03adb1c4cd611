package io.fenceline.review;

import io.fenceline.model.plan.PlanName;

/** Something about a merge that a reviewer must not miss. */
public record Danger(PlanName plan, Code code, String message) {
  /** The kinds, the worst first. */
  public enum Code {
    ACTS_AT_ONCE,
    MOVES,
    CANNOT_FAIL_OVER,
    ENDS_ENFORCEMENT,
    SENDS_SECRET,
    WEAKENS_FENCING,
    WEAKENS_SHIELD,
    CHANGES_DEVICE,
    REROUTES,
    ARMS,
    RISKS_DATA,
    BLOCKS_WRITES,
    DISARMS,
    MOVE_REFUSED,
    HELD,
    ORPHANS
  }
}
