package io.fenceline.engine.store;

import io.fenceline.driver.Machine;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HighWaterMark;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.jspecify.annotations.Nullable;

/**
 * A node's sign of life. At rest, these are the only writes.
 *
 * @param sent on the sender's own monotonic clock, and meaningless to any other node
 * @param reads the newest format of records that it can read
 * @param remembered what its journal has, for each plan where that is ahead of the store
 * @param checksLate how overdue its oldest routine check is
 * @param halted the plans that it, as the leader, has stopped deciding for, and why
 * @param awaited its requests whose authors still wait for a reply
 * @param drivers the names of its drivers; null if it does not say
 * @param every how often it reports; null for {@link #INTERVAL}
 * @param machine the hardware identity of its host, if it can read one
 * @param gateProblems the plans whose start gate it cannot manage, and why; null for none
 */
public record Heartbeat(
    String incarnation,
    Duration sent,
    boolean mayLead,
    int reads,
    Map<PlanName, HighWaterMark> remembered,
    Duration checksLate,
    Map<PlanName, String> halted,
    List<OperationId> awaited,
    @Nullable Set<String> drivers,
    @Nullable Duration every,
    @Nullable Machine machine,
    @Nullable Map<PlanName, String> gateProblems) {
  /** The usual interval, and the longest. */
  public static final Duration INTERVAL = Duration.ofMillis(500);

  public Duration interval() {
    return every == null ? INTERVAL : every;
  }
}
