package io.fenceline.core.requests;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Origin;
import io.fenceline.core.command.Reply;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.Move;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Window;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;

/** Judges each move once, when its commit arrives. */
final class Moves {
  static final int REMEMBERED_MOVES = 32;

  private Moves() {}

  /** Returns whether a move is waiting for readings. */
  static boolean judge(Draft draft) {
    Plan wanted = draft.facts().wanted();
    Move move = wanted == null ? null : wanted.move();
    if (draft.facts().desired() == null || Objects.equals(move, draft.state().sync().seenMove())) {
      return false;
    }
    if (move == null) {
      draft.updateSync(sync -> sync.withSeenMove(null).withRefusedMove(null));
      return false;
    }
    Origin origin =
        new Origin(
            new OperationId(
                "move-%s-%s-%s-%d"
                    .formatted(draft.name(), move.fromGeneration(), move.to(), move.attempt())),
            "git",
            "a committed move");
    Command.Failover failover =
        new Command.Failover(move.to(), true, false, move.fromGeneration(), false, List.of(), "");
    Optional<Reply> reply =
        refusal(draft, move)
            .map(Reply::refused)
            .or(() -> Failovers.failover(draft, origin, failover));
    reply.ifPresent(answer -> record(draft, origin, move, answer));
    return reply.isEmpty();
  }

  private static Optional<Finding> refusal(Draft draft, Move move) {
    PlanState state = draft.state();
    Window pause = state.automation().pause();
    if (!draft.plan().sites().containsKey(move.to())) {
      return Optional.of(Troubles.noSuchSite(draft.plan(), move.to()));
    }
    if (state.operation() != null && state.phase() != Phase.PENDING) {
      return Optional.of(Troubles.busy(draft.name(), state.operation()));
    }
    if (state.phase() != Phase.ACTIVE) {
      return Optional.of(Troubles.wrongState(draft, "a move needs it ACTIVE"));
    }
    if (pause != null) {
      return Optional.of(Troubles.paused(draft.name(), pause));
    }
    if (state.isOwner(move.to())) {
      return Optional.of(
          new Finding(
              Code.IS_OWNER,
              move.to(),
              move.to() + " already owns " + draft.name(),
              "remove the move"));
    }
    if (move.fromGeneration().equals(state.generation())
        && state.sync().judgedMoves().contains(move)) {
      return Optional.of(
          new Finding(
              Code.MOVE_REFUSED,
              move.to(),
              "it was judged before, and a move is judged once",
              "raise move.attempt"));
    }
    return Optional.empty();
  }

  private static void record(Draft draft, Origin origin, Move move, Reply reply) {
    Generation generation = draft.state().generation();
    List<Move> judged =
        Stream.concat(Stream.of(move), draft.state().sync().judgedMoves().stream())
            .filter(each -> !each.fromGeneration().isBelow(generation))
            .distinct()
            .limit(REMEMBERED_MOVES)
            .toList();
    Finding refusal =
        reply.kind() == Reply.Kind.ACCEPTED
            ? null
            : new Finding(
                Code.MOVE_REFUSED,
                move.to(),
                "the move to " + move.to() + " was refused: " + reply.message(),
                "remove the move; or deal with the cause, and commit it with the present from_generation and attempt: "
                    + (move.attempt() + 1));
    draft.update(
        state ->
            state
                .withInquiry(null)
                .withSync(
                    state
                        .sync()
                        .withSeenMove(move)
                        .withJudgedMoves(judged)
                        .withRefusedMove(refusal)));
    if (refusal != null) {
      draft.note(
          origin,
          HistoryEntry.Event.MOVE_REFUSED,
          move.to(),
          refusal.message(),
          reply.refusals().stream().map(each -> "next: " + each.next()).toList());
    }
  }
}
