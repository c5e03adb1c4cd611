package io.fenceline.core.planchange;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.Move;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The wording of the findings about a commit: a change that is held, and a committed move that is
 * refused or fails.
 */
final class PlanChangeFindings {
  private PlanChangeFindings() {}

  // Held changes.

  static Finding needingApproval(PlanName plan, @Nullable SiteName site, String reason) {
    return new Finding(
        Code.NEEDS_APPROVAL, site, "a change is held: " + reason, Remedy.approve(plan));
  }

  static Finding held(SiteName site, String reason, Remedy... remedies) {
    return new Finding(Code.HELD, site, "a change is held: " + reason, remedies);
  }

  static Finding stillArmed(PlanName plan, @Nullable SiteName owner) {
    return new Finding(
        Code.STILL_ARMED,
        owner,
        "the change needs self-fencing disarmed first",
        Remedy.pause(plan));
  }

  static Finding retiresFrozenPlan(PlanName plan) {
    return needingApproval(plan, null, "it retires a frozen plan");
  }

  static Finding correctionNeedsApproval(PlanName plan, Phase phase, boolean startsEnforcing) {
    String change = startsEnforcing ? "starts enforcing" : "corrects targets";
    return needingApproval(plan, null, "it " + change + " while the plan is " + phase);
  }

  static Finding heldUntilDisarmed(PlanName plan, @Nullable SiteName owner) {
    return new Finding(
        Code.HELD,
        owner,
        "a change is held until self-fencing is disarmed",
        Remedy.status(plan)
            .withAdvice("it is then applied automatically; to see what is in the way: "));
  }

  static Finding heldUntilRecovered(PlanName plan) {
    return new Finding(
        Code.HELD, null, "a change is held until the plan is recovered", Remedy.recover(plan));
  }

  static Finding heldUntilOperationEnds(PlanName plan) {
    return new Finding(
        Code.HELD,
        null,
        "a change is held until the operation under way has ended",
        Remedy.status(plan)
            .withAdvice("it is then applied automatically; to see what is in the way: "));
  }

  // Committed moves.

  static Finding moveToOwner(PlanName plan, SiteName to) {
    return new Finding(
        Code.IS_OWNER, to, to + " already owns " + plan, Remedy.manual("remove the move"));
  }

  static Finding moveAlreadyJudged(SiteName to) {
    return new Finding(
        Code.MOVE_REFUSED,
        to,
        "this move was already tried, and each attempt runs only once",
        Remedy.manual("in Git, increase move.attempt"));
  }

  static Finding fencesNotApproved(PlanName plan, SiteName site) {
    return new Finding(
        Code.NEEDS_APPROVAL,
        site,
        "a commit chose the fences of " + site + ", and no admin has approved them yet",
        Remedy.approve(plan));
  }

  /** A missing approval is named first, because no new attempt can succeed without it. */
  static Finding moveRefused(Move move, Reply reply) {
    List<Remedy> approval =
        reply.refusals().stream()
            .flatMap(refusal -> refusal.remedies().stream())
            .filter(remedy -> remedy.action() == Remedy.Action.APPROVE)
            .limit(1)
            .toList();
    String message = "the move to " + move.to() + " was refused: " + reply.message();
    return new Finding(Code.MOVE_REFUSED, move.to(), message, approval).or(retryOrRemove(move));
  }

  /** The status lists the held change itself, with its cause and the command that approves it. */
  static Finding moveRefusedForHeldChange(Move move, Generation generation) {
    return new Finding(
        Code.MOVE_REFUSED,
        move.to(),
        "the move to " + move.to() + " was refused, because the held change needs approval first",
        Remedy.manual("after the approval, " + commitAgain(move, generation)),
        Remedy.manual("remove the move from Git"));
  }

  static Finding moveRefusedBeforeApproval(Move move, Generation generation) {
    return new Finding(
        Code.MOVE_REFUSED,
        move.to(),
        "the move to "
            + move.to()
            + " was refused earlier, while a change was waiting for approval. That no longer stops it, but a move is not retried by itself",
        Remedy.manual(commitAgain(move, generation)),
        Remedy.manual("remove the move from Git"));
  }

  private static String commitAgain(Move move, Generation generation) {
    return "commit the move again as {to: %s, from_generation: %s, attempt: %d}"
        .formatted(move.to(), generation, move.attempt() + 1);
  }

  static Finding moveFailed(PlanName plan, Move move) {
    return new Finding(
            Code.MOVE_REFUSED,
            move.to(),
            "the move to " + move.to() + " began, and did not complete",
            Remedy.history(plan).withAdvice("to see why: "))
        .or(retryOrRemove(move));
  }

  private static List<Remedy> retryOrRemove(Move move) {
    String retry =
        "once the cause is fixed, commit the move again with the current from_generation and attempt: "
            + (move.attempt() + 1);
    return List.of(Remedy.manual(retry).continuing(), Remedy.manual("remove the move from Git"));
  }
}
