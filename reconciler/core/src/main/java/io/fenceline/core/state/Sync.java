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
 * @param seenMove the move that Git holds, once it has been judged
 * @param judgedMoves moves that could still match the generation, and must not run should a revert
 *     bring them back
 * @param refusedMove why the move that Git holds did not run, or did not complete
 */
public record Sync(
    String commit,
    boolean orphaned,
    List<Finding> held,
    @Nullable Move seenMove,
    List<Move> judgedMoves,
    @Nullable Finding refusedMove,
    @Nullable MoveRun moveRun) {
  /**
   * The commit under which the move that Git holds was judged or ended, and whether it is under
   * way.
   */
  public record MoveRun(String commit, boolean underWay) {}

  public static Sync at(String commit) {
    return new Sync(commit, false, List.of(), null, List.of(), null, null);
  }

  public Sync withCommit(String value) {
    return new Sync(value, orphaned, held, seenMove, judgedMoves, refusedMove, moveRun);
  }

  public Sync withOrphaned(boolean value) {
    return new Sync(commit, value, held, seenMove, judgedMoves, refusedMove, moveRun);
  }

  public Sync withHeld(List<Finding> value) {
    return new Sync(commit, orphaned, value, seenMove, judgedMoves, refusedMove, moveRun);
  }

  public Sync withSeenMove(@Nullable Move value) {
    return new Sync(commit, orphaned, held, value, judgedMoves, refusedMove, moveRun);
  }

  public Sync withJudgedMoves(List<Move> value) {
    return new Sync(commit, orphaned, held, seenMove, value, refusedMove, moveRun);
  }

  public Sync withRefusedMove(@Nullable Finding value) {
    return new Sync(commit, orphaned, held, seenMove, judgedMoves, value, moveRun);
  }

  public Sync withMoveRun(@Nullable MoveRun value) {
    return new Sync(commit, orphaned, held, seenMove, judgedMoves, refusedMove, value);
  }
}
