package io.fenceline.core.merge;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.plan.Move;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Sync;
import io.fenceline.core.sync.KeptSites;
import io.fenceline.core.sync.Trials;
import java.util.Objects;
import org.jspecify.annotations.Nullable;

/** How far a commit has got, with one plan or with all of them. */
public record Progress(Stage stage, String detail) {
  public static final Progress APPLIED = new Progress(Stage.APPLIED, "");

  /** A commit is at the last of these that any of its plans is at. */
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
  public static Progress of(String commit, Plan wanted, @Nullable PlanState state) {
    if (state == null) {
      return new Progress(Stage.ARRIVING, "");
    }
    if (state.phase() == Phase.RETIRED && wanted.retired()) {
      return APPLIED;
    }
    Sync sync = state.sync();
    Move move = wanted.move();
    boolean inForce = KeptSites.isInForce(state, wanted);
    if (!Objects.equals(move, sync.seenMove())
        || (!inForce && sync.held().isEmpty())
        || (state.operation() == null && Trials.areAwaited(state))) {
      return new Progress(Stage.ARRIVING, "");
    }
    Sync.MoveRun run = sync.moveRun();
    if (move != null && run != null && (run.underWay() || run.commit().equals(commit))) {
      Finding refusal = sync.refusedMove();
      if (run.underWay()) {
        return new Progress(Stage.MOVING, wanted.name() + " to " + move.to());
      } else if (refusal != null) {
        return new Progress(Stage.REFUSED, wanted.name() + ": " + refusal.message());
      }
    }
    if (!inForce) {
      return new Progress(Stage.HELD, wanted.name() + ": " + sync.held().get(0).message());
    }
    boolean ownerless = state.phase() == Phase.PENDING || state.phase() == Phase.FROZEN;
    return ownerless && sync.commit().equals(commit)
        ? new Progress(
            Stage.HELD,
            "%s is %s: %s".formatted(wanted.name(), state.phase(), Next.status(wanted.name())))
        : APPLIED;
  }
}
