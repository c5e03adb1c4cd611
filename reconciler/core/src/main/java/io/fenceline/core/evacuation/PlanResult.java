package io.fenceline.core.evacuation;

import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The stored result of one plan in an evacuation so far.
 *
 * @param revoked whether no site holds the plan
 * @param findings why it has not moved
 * @param answer what the plan's own decision said, written in the same transaction
 * @param since when its status last changed
 */
public record PlanResult(
    Status status, boolean revoked, List<Finding> findings, Answer answer, Instant since) {

  /** Stands for a plan that has no record yet. */
  public static final PlanResult NOT_STARTED =
      new PlanResult(Status.WAITING, false, List.of(), Answer.NONE, Instant.EPOCH);

  private static final int MAX_FINDINGS = 3;
  private static final int MAX_MESSAGE_CHARS = 500;

  public PlanResult {
    findings = truncate(findings);
  }

  /** In a dry run, BLOCKED, HELD_BACK and REFUSED say what would happen. */
  public enum Status {
    WAITING,
    MOVING,
    MOVED,
    /** In a dry run: it would move. */
    READY,
    BLOCKED,
    /** A plan that it depends on is blocked, or is not moving. */
    HELD_BACK,
    REFUSED,
    /** Its failover began, and did not arrive. */
    FAILED,
    /** Something else has moved it, or the evacuation ended before its turn. */
    SKIPPED
  }

  /**
   * A plan's last answer.
   *
   * @param operation the failover that moves it, which an earlier command may have begun
   * @param needsDevice whether only a shared device could prove the plan fenced, when it was vetted
   */
  public record Answer(
      Kind kind,
      List<Finding> findings,
      @Nullable OperationId operation,
      String dataAtRisk,
      boolean needsDevice) {

    static final Answer NONE = new Answer(Kind.NONE, List.of(), null, "", false);

    public Answer {
      findings = truncate(findings);
    }

    /** Whether the plan has yet to be asked to go. */
    boolean isPending() {
      return kind == Kind.NONE || isVetted();
    }

    boolean isVetted() {
      return kind == Kind.VETTED;
    }
  }

  /** The kinds of answer. */
  public enum Kind {
    NONE,
    /** The plan was checked and would not be refused, so its group may be revoked. */
    VETTED,
    /** A dry run found no refusal. The findings are its blockers. */
    FORESEEN,
    ACCEPTED,
    REFUSED,
    FAILED
  }

  /**
   * Marks the result as failed, if a decision's history says that the plan's failover has failed.
   */
  public PlanResult afterDecision(PlanName plan, List<HistoryEntry> history) {
    OperationId followed = answer.operation();
    for (HistoryEntry entry : history) {
      if (followed != null
          && followed.equals(entry.operation())
          && entry.event() == HistoryEntry.Event.FAILED) {
        Finding failure =
            new Finding(
                Finding.Code.WRONG_STATE, entry.site(), entry.message(), Remedy.status(plan));
        return withAnswer(new Answer(Kind.FAILED, List.of(failure), followed, "", false));
      }
    }
    return this;
  }

  PlanResult withAnswer(Answer next) {
    return new PlanResult(status, revoked, findings, next, since);
  }

  /**
   * Limits the findings, so that a hundred results fit into one transaction. The plan's own status
   * shows all of them.
   */
  private static List<Finding> truncate(List<Finding> all) {
    return all.isEmpty()
        ? List.of()
        : all.stream()
            .limit(MAX_FINDINGS)
            .map(
                each ->
                    each.message().length() <= MAX_MESSAGE_CHARS
                        ? each
                        : each.withMessage(
                            each.message().substring(0, MAX_MESSAGE_CHARS - 3) + "..."))
            .toList();
  }
}
