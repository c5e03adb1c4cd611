package io.fenceline.core.planchange;

import io.fenceline.core.failover.FailoverCommands;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.GitSyncState;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.TimedMark;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Starts or refuses the planned failover that a plan's {@code move} field asks for. Each move is
 * decided once, when its commit arrives, so a refused move never runs later by surprise. The
 * command dispatcher calls it before it serves requests.
 */
public final class CommittedMoves {
  public static final int REMEMBERED_MOVES = 32;

  private CommittedMoves() {}

  /** Returns whether a move is waiting for readings. */
  public static boolean process(Draft draft) {
    recordOutcome(draft);
    Plan wanted = draft.facts().desiredPlan();
    Move move = wanted == null ? null : wanted.move();
    if (draft.facts().desired() == null || Objects.equals(move, draft.state().sync().seenMove())) {
      return false;
    }
    if (move == null) {
      draft.updateSync(sync -> sync.withSeenMove(null).withRefusedMove(null).withMoveRun(null));
      return false;
    }
    // Until the commit's new settings have been tried, it is not known whether the rest of the
    // commit applies, so the move waits. Requests are served meanwhile.
    if (draft.state().operation() == null && SettingsTrials.awaitFirstReading(draft.state())) {
      return false;
    }
    Origin origin =
        new Origin(
            new OperationId(
                "move-%s-%s-%s-%d"
                    .formatted(draft.name(), move.fromGeneration(), move.to(), move.attempt())),
            "git",
            "a committed move");
    Optional<Reply> reply =
        refusal(draft, move)
            .map(Reply::refused)
            .or(() -> FailoverCommands.failover(draft, origin, failover(move)));
    reply.ifPresent(answer -> record(draft, origin, move, answer));
    return reply.isEmpty();
  }

  /** The planned failover that a move asks for. */
  public static Command.Failover failover(Move move) {
    return Command.Failover.to(move.to())
        .withPlanned(true)
        .withExpectedGeneration(move.fromGeneration());
  }

  /**
   * Records how a move ended. Without this, one that was aborted or replaced would look successful.
   */
  private static void recordOutcome(Draft draft) {
    Move move = draft.state().sync().seenMove();
    GitSyncState.MoveRun run = draft.state().sync().moveRun();
    if (move == null || run == null || !run.underWay() || draft.state().operation() != null) {
      return;
    }
    Finding failure =
        draft.state().isOwner(move.to()) ? null : PlanChangeFindings.moveFailed(draft.name(), move);
    // A commit that arrived during the move was reported as "moving", so it gets the outcome.
    Facts.Desired desired = draft.facts().desired();
    String commit = desired == null ? run.commit() : desired.commit();
    draft.updateSync(
        sync -> sync.withMoveRun(new GitSyncState.MoveRun(commit, false)).withRefusedMove(failure));
  }

  public static Optional<Finding> refusal(PlanContext context, Move move) {
    PlanState state = context.state();
    TimedMark pause = state.automation().pause();
    if (!context.plan().sites().containsKey(move.to())) {
      return Optional.of(Findings.noSuchSite(context.plan(), move.to()));
    }
    if (state.operation() != null && state.phase() != Phase.PENDING) {
      return Optional.of(Findings.busy(context.name(), state.operation()));
    }
    if (state.restart() != null) {
      return Optional.of(Findings.restartUnderWay(context.name(), state.restart()));
    }
    if (state.phase() != Phase.ACTIVE) {
      return Optional.of(Findings.wrongState(context, "a move needs the plan to be ACTIVE"));
    }
    if (pause != null) {
      return Optional.of(Findings.paused(context.name(), pause));
    }
    if (state.isOwner(move.to())) {
      return Optional.of(PlanChangeFindings.moveToOwner(context.name(), move.to()));
    }
    if (move.fromGeneration().equals(state.generation())
        && state.sync().judgedMoves().contains(move)) {
      return Optional.of(PlanChangeFindings.moveAlreadyJudged(move.to()));
    }
    return missingApproval(state, move);
  }

  /**
   * Refuses a move to or from a site whose fences a commit changed and no admin has approved.
   * Otherwise one commit could install a fence that does nothing, and the next could rely on it.
   */
  private static Optional<Finding> missingApproval(PlanState state, Move move) {
    Predicate<@Nullable SiteName> involved =
        site -> site != null && (state.isOwner(site) || site.equals(move.to()));

    return state.sync().held().stream()
        .filter(hold -> hold.code() == Code.NEEDS_APPROVAL && involved.test(hold.site()))
        .findFirst()
        .or(
            () ->
                state.sync().unapprovedFences().stream()
                    .filter(involved)
                    .findFirst()
                    .map(site -> PlanChangeFindings.fencesNotApproved(state.plan().name(), site)));
  }

  /**
   * The stored refusal of the last move, for the status. One that asked for an approval is worded
   * again, because the approval may have been given since.
   */
  public static Optional<Finding> refusalAsOfNow(PlanState state) {
    Finding refusal = state.sync().refusedMove();
    Move move = state.sync().seenMove();
    if (refusal == null || move == null || !refusal.offers(Remedy.Action.APPROVE)) {
      return Optional.ofNullable(refusal);
    }
    Finding missing = missingApproval(state, move).orElse(null);
    if (missing == null) {
      return Optional.of(PlanChangeFindings.moveRefusedBeforeApproval(move, state.generation()));
    }
    return Optional.of(
        state.sync().held().contains(missing)
            ? PlanChangeFindings.moveRefusedForHeldChange(move, state.generation())
            : refusal);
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
        reply.kind() == Reply.Kind.ACCEPTED ? null : PlanChangeFindings.moveRefused(move, reply);
    String commit = Objects.requireNonNull(draft.facts().desired()).commit();
    draft.update(
        state ->
            state
                .withPreflight(null)
                .withSync(
                    state
                        .sync()
                        .withSeenMove(move)
                        .withJudgedMoves(judged)
                        .withRefusedMove(refusal)
                        .withMoveRun(new GitSyncState.MoveRun(commit, refusal == null))));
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
