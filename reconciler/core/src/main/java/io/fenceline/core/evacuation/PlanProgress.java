package io.fenceline.core.evacuation;

import io.fenceline.core.evacuation.PlanResult.Kind;
import io.fenceline.core.evacuation.PlanResult.Status;
import io.fenceline.kernel.Findings;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * How far one plan of an evacuation has got, going by its own state and its last answer. {@link
 * EvacuationScheduler} adds the effect of its dependencies.
 *
 * @param underWay whether a failover is taking it to the destination
 */
record PlanProgress(Status status, List<Finding> findings, boolean underWay) {

  /**
   * The plans of a group are revoked one after another, so the first waits briefly for the shared
   * device. For this long it still counts as moving, and keeps its slot.
   */
  private static final Duration GROUP_REVOKE_GRACE = Duration.ofSeconds(30);

  static PlanProgress of(
      Evacuation evacuation,
      EvacuationManifest.Line line,
      PlanResult record,
      @Nullable PlanState state,
      EvacuationInputs inputs) {
    EvacuationOrder order = evacuation.order();
    PlanResult.Answer answer = record.answer();
    PlanName plan = line.plan();
    if (record.status() == Status.MOVED) {
      return notMoving(Status.MOVED, List.of());
    }
    if (order.dryRun() && !answer.isPending()) {
      Status allowed = answer.findings().isEmpty() ? Status.READY : Status.BLOCKED;
      return notMoving(answer.kind() == Kind.REFUSED ? Status.REFUSED : allowed, answer.findings());
    }
    Optional<String> halted = inputs.halted(plan);
    if (halted.isPresent()) {
      return notMoving(
          answer.isPending() ? Status.REFUSED : Status.BLOCKED,
          List.of(Findings.halted(plan, halted.get())));
    }
    if (state == null) {
      return skipped(plan, plan + " is retired");
    }
    Operation operation = state.operation();
    if (state.isOwner(line.destination(order)) && state.phase().isSettled()) {
      return notMoving(Status.MOVED, List.of());
    }
    if (answer.isPending()) {
      return isUnchangedSinceSelection(order, line, state)
          ? new PlanProgress(Status.WAITING, List.of(), isMovingTo(line.destination(order), state))
          : skipped(plan, plan + " was moved or frozen by something else, and is left alone");
    }
    if (operation != null
        && (operation.leadsTo(line.destination(order))
            || operation.origin().id().equals(answer.operation()))) {
      return awaitsTurn(evacuation, line, answer, state)
          ? new PlanProgress(Status.WAITING, answer.findings(), true)
          : moving(operation, record, inputs.resultAge(plan));
    }
    return answer.kind() == Kind.ACCEPTED
        ? skipped(plan, plan + " was moved by something else")
        : notMoving(
            answer.kind() == Kind.REFUSED ? Status.REFUSED : Status.FAILED, answer.findings());
  }

  /**
   * Whether the plan is as it was when it was selected, except that a failover to the same
   * destination may have begun.
   */
  static boolean isUnchangedSinceSelection(
      EvacuationOrder order, EvacuationManifest.Line line, PlanState state) {
    return state.phase() != Phase.FROZEN
        && !(state.isOwner(line.destination(order)) && state.phase().isSettled())
        && (state.generation().equals(line.generation())
            || (isMovingTo(line.destination(order), state)
                && state.generation().equals(line.generation().next())));
  }

  /**
   * Whether the plan is revoked and waits for a slot. A plan that an earlier evacuation left so
   * gets a slot even if it refuses this one's options, because it would otherwise stay down. That
   * does not apply if this evacuation is planned or limits the loss.
   */
  private static boolean awaitsTurn(
      Evacuation evacuation,
      EvacuationManifest.Line line,
      PlanResult.Answer answer,
      PlanState state) {
    EvacuationOrder order = evacuation.order();
    boolean inherited =
        answer.kind() == Kind.REFUSED && !order.planned() && order.maxLossBytes() == null;
    return (answer.kind() == Kind.ACCEPTED || inherited)
        && isHeldFor(line.destination(order), state);
  }

  static boolean isHeldFor(SiteName site, PlanState state) {
    Operation operation = state.operation();
    return operation != null && operation.to().equals(site) && operation.consent().heldBy() != null;
  }

  static boolean isMovingTo(SiteName site, PlanState state) {
    return state.operation() != null && state.operation().to().equals(site);
  }

  private static PlanProgress moving(Operation operation, PlanResult record, Duration recordAge) {
    List<Finding> obstacles = operation.obstacles();
    boolean temporary =
        record.status() != Status.BLOCKED
            && recordAge.compareTo(GROUP_REVOKE_GRACE) < 0
            && record.answer().kind() == Kind.ACCEPTED
            && obstacles.stream().allMatch(each -> each.code() == Code.SHARED_DEVICE);
    return obstacles.isEmpty() || temporary
        ? new PlanProgress(Status.MOVING, List.of(), true)
        : new PlanProgress(
            Status.BLOCKED,
            Stream.concat(record.answer().findings().stream(), obstacles.stream()).toList(),
            true);
  }

  private static PlanProgress skipped(PlanName plan, String why) {
    return notMoving(
        Status.SKIPPED,
        List.of(new Finding(Code.STALE_GENERATION, null, why, Remedy.status(plan))));
  }

  private static PlanProgress notMoving(Status status, List<Finding> findings) {
    return new PlanProgress(status, findings, false);
  }
}
