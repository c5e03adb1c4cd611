package io.fenceline.core.whatif;

import io.fenceline.core.replication.ReplicationStatus;
import io.fenceline.kernel.Findings;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.List;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/**
 * What accepting a commit would do to one plan, as it stands now.
 *
 * @param held why the change, or part of it, would wait
 * @param actions what the change itself would set off at once, a move aside
 * @param move only for a move that has not been judged yet
 * @param unread the targets with new settings, which are taken to answer
 * @param cannotFailOver why it could not fail over afterwards
 * @param replication as it is now, before the commit
 */
public record Preview(
    PlanName plan,
    Effect effect,
    Phase state,
    @Nullable SiteName owner,
    Generation generation,
    List<Finding> held,
    List<String> actions,
    @Nullable MovePreview move,
    List<String> unread,
    boolean canFailOverNow,
    boolean canFailOverAfter,
    List<Finding> cannotFailOver,
    ReplicationStatus replication) {
  public Preview {
    // A node of an earlier release does not send this.
    replication = Objects.requireNonNullElse(replication, ReplicationStatus.UNKNOWN);
  }

  /** What becomes of the plan in force. */
  public enum Effect {
    UNCHANGED,
    CREATED,
    APPLIED,
    PARTLY_HELD,
    HELD,
    ORPHANED,
    RETIRED,
    /** A retired name comes back, frozen. */
    REVIVED
  }

  /** A move, and the planned failover that it asks for. */
  public record MovePreview(SiteName to, MoveOutcome fate, DryRun dryRun) {}

  /** How a move would be judged. */
  public enum MoveOutcome {
    RUNS,
    STALE,
    REFUSED
  }

  /** Nothing applies to a plan for which the leader has stopped deciding. */
  public static Preview halted(PlanState state, String cause) {
    Finding why = Findings.halted(state.plan().name(), cause);
    return new Preview(
        state.plan().name(),
        Effect.HELD,
        state.phase(),
        state.ownership().owner(),
        state.generation(),
        List.of(why),
        List.of(),
        null,
        List.of(),
        false,
        false,
        List.of(why),
        ReplicationStatus.UNKNOWN);
  }
}
