package io.fenceline.engine.records;

import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import java.time.Duration;
import java.util.Map;

/**
 * A node's sign of life. At rest, these are the only writes.
 *
 * @param sent on the sender's own monotonic clock, and meaningless to any other node
 * @param remembered the generations in its journal that are ahead of the store
 * @param checksLate how overdue its oldest routine check is
 * @param halted the plans that it, as the leader, has stopped deciding for, and why
 */
public record Report(
    String incarnation,
    Duration sent,
    boolean mayLead,
    Map<PlanName, Generation> remembered,
    Duration checksLate,
    Map<PlanName, String> halted) {
  public static final Duration INTERVAL = Duration.ofMillis(500);
}
