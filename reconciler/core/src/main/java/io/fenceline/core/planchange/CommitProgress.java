package io.fenceline.core.planchange;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.GitSyncState;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How far a commit has been applied, to one plan or to all. Shown as the commit's status. */
public record CommitProgress(Stage stage, String detail) {
  public static final CommitProgress APPLIED = new CommitProgress(Stage.APPLIED, "");

  /** In order of precedence: a commit's stage is the highest of its plans' stages. */
  public enum Stage {
    APPLIED,
    HELD,
    REFUSED,
    MOVING,
    /** The leader has yet to decide on it. */
    ARRIVING
  }

  /**
   * For one plan of the accepted commit.
   *
   * @param state null until the leader has stored one
   */
  public static CommitProgress of(String commit, Plan wanted, @Nullable PlanState state) {
    if (state == null) {
      return new CommitProgress(Stage.ARRIVING, "");
    }
    if (state.phase() == Phase.RETIRED && wanted.retired()) {
      return APPLIED;
    }
    GitSyncState sync = state.sync();
    Move move = wanted.move();
    boolean inForce = KeptSites.isInForce(state, wanted);
    if (!Objects.equals(move, sync.seenMove())
        || (!inForce && sync.held().isEmpty())
        || (state.operation() == null && SettingsTrials.awaitFirstReading(state))) {
      return new CommitProgress(Stage.ARRIVING, "");
    }
    GitSyncState.MoveRun run = sync.moveRun();
    if (move != null && run != null && (run.underWay() || run.commit().equals(commit))) {
      Finding refusal = sync.refusedMove();
      if (run.underWay()) {
        return new CommitProgress(Stage.MOVING, wanted.name() + " to " + move.to());
      } else if (refusal != null) {
        return new CommitProgress(Stage.REFUSED, wanted.name() + ": " + refusal.message());
      }
    }
    if (!inForce) {
      return new CommitProgress(Stage.HELD, wanted.name() + ": " + sync.held().get(0).message());
    }
    boolean ownerless = state.phase() == Phase.PENDING || state.phase() == Phase.FROZEN;
    return ownerless && sync.commit().equals(commit)
        ? new CommitProgress(
            Stage.HELD,
            "%s is %s: %s"
                .formatted(wanted.name(), state.phase(), Remedy.status(wanted.name()).text()))
        : APPLIED;
  }
}
