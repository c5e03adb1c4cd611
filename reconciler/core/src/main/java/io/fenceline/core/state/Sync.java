package io.fenceline.core.state;

import io.fenceline.core.command.Finding;
import io.fenceline.core.plan.Move;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * How the plan in force stands to Git's.
 *
 * @param commit the commit that last changed the plan in force
 * @param held why Git's version cannot apply yet
 * @param judgedMoves moves that must not be judged again, should a revert bring them back
 * @param refusedMove why the move that Git now holds did not run
 */
public record Sync(
    String commit,
    boolean orphaned,
    List<Finding> held,
    List<Move> judgedMoves,
    @Nullable Finding refusedMove) {
  public static Sync at(String commit) {
    return new Sync(commit, false, List.of(), List.of(), null);
  }

  public Sync withCommit(String value) {
    return new Sync(value, orphaned, held, judgedMoves, refusedMove);
  }

  public Sync withOrphaned(boolean value) {
    return new Sync(commit, value, held, judgedMoves, refusedMove);
  }

  public Sync withHeld(List<Finding> value) {
    return new Sync(commit, orphaned, value, judgedMoves, refusedMove);
  }

  public Sync withJudgedMoves(List<Move> value) {
    return new Sync(commit, orphaned, held, value, refusedMove);
  }

  public Sync withRefusedMove(@Nullable Finding value) {
    return new Sync(commit, orphaned, held, judgedMoves, value);
  }
}
