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
 * What each node writes about twice a second to show that it is alive. An idle cluster writes
 * nothing else.
 *
 * @param sent the time on the sender's monotonic clock, which only the sender can interpret
 * @param reads the newest record format that the node can read
 * @param remembered how far its journal has seen each plan get, for the plans where the store is
 *     behind that. This is how the leader learns that the store has lost data
 * @param checksLate how overdue its oldest routine check is
 * @param halted the plans that it, as the leader, has stopped deciding for, and why
 * @param awaited the requests that it has queued and whose clients still wait for a reply
 * @param drivers the names of its drivers; null if it does not say
 * @param every its heartbeat interval; null for {@link #INTERVAL}
 * @param machine the hardware identity of its host, if it can read one
 * @param gateProblems the plans whose start gate it cannot manage, and why; null for none
 * @param journalProblem why its journal cannot be written; null if it can
 * @param relaxed the plans with a {@code relax --local} that the store has not recorded; null for
 *     none. The leader cannot see the node as live without seeing these
 * @param heapMib the size of its heap, which must hold every plan; null if it does not say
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
    @Nullable Map<PlanName, String> gateProblems,
    @Nullable String journalProblem,
    @Nullable Set<PlanName> relaxed,
    @Nullable Integer heapMib) {
  /** The default interval, and the longest that may be configured. */
  public static final Duration INTERVAL = Duration.ofMillis(500);

  public Duration interval() {
    return every == null ? INTERVAL : every;
  }
}
