package io.fenceline.core.evacuation;

import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Finding.Code;
import io.fenceline.core.command.Next;
import io.fenceline.core.evacuation.Evacuee.Kind;
import io.fenceline.core.evacuation.Evacuee.Status;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Where one plan of an evacuation stands, going by its own state and answer alone.
 *
 * @param underWay whether a failover is taking it to the destination
 */
record Fate(Status status, List<Finding> findings, boolean underWay) {

  /** A plan that waits for its device while its group is being revoked keeps its slot so long. */
  private static final Duration GROUP_GRACE = Duration.ofSeconds(30);

  static Fate of(
      Evacuation evacuation,
      Manifest.Line line,
      Evacuee record,
      @Nullable PlanState state,
      Scene scene) {
    EvacuationOrder order = evacuation.order();
    Evacuee.Answer answer = record.answer();
    PlanName plan = line.plan();
    if (record.status() == Status.MOVED) {
      return atRest(Status.MOVED, List.of());
    }
    if (order.dryRun() && !answer.isPending()) {
      Status allowed = answer.findings().isEmpty() ? Status.READY : Status.BLOCKED;
      return atRest(answer.kind() == Kind.REFUSED ? Status.REFUSED : allowed, answer.findings());
    }
    Optional<String> halted = scene.halted(plan);
    if (halted.isPresent()) {
      return atRest(
          answer.isPending() ? Status.REFUSED : Status.BLOCKED,
          List.of(Troubles.halted(plan, halted.get())));
    }
    if (state == null) {
      return skipped(plan, plan + " is retired");
    }
    Operation operation = state.operation();
    if (state.isOwner(order.to()) && state.phase().isSettled()) {
      return atRest(Status.MOVED, List.of());
    }
    if (answer.isPending()) {
      return isAsSelected(order, line, state)
          ? new Fate(Status.WAITING, List.of(), isBoundFor(order.to(), state))
          : skipped(plan, plan + " was moved or frozen by something else, and is left alone");
    }
    if (operation != null
        && (operation.leadsTo(order.to()) || operation.origin().id().equals(answer.operation()))) {
      return awaitsTurn(evacuation, answer, state)
          ? new Fate(Status.WAITING, answer.findings(), true)
          : moving(operation, record, scene.recordAge(plan));
    }
    return answer.kind() == Kind.ACCEPTED
        ? skipped(plan, plan + " was moved by something else")
        : atRest(answer.kind() == Kind.REFUSED ? Status.REFUSED : Status.FAILED, answer.findings());
  }

  /** Whether nothing has happened to a plan since it was selected, but a start to the same site. */
  static boolean isAsSelected(EvacuationOrder order, Manifest.Line line, PlanState state) {
    return state.phase() != Phase.FROZEN
        && !(state.isOwner(order.to()) && state.phase().isSettled())
        && (state.generation().equals(line.generation())
            || (isBoundFor(order.to(), state)
                && state.generation().equals(line.generation().next())));
  }

  /**
   * A plan that an earlier run left waiting still gets its turn if it refuses this run's options,
   * or it would stay down. A limit on loss, or a planned run, forbids that.
   */
  private static boolean awaitsTurn(Evacuation evacuation, Evacuee.Answer answer, PlanState state) {
    EvacuationOrder order = evacuation.order();
    boolean inherited =
        answer.kind() == Kind.REFUSED && !order.planned() && order.maxLossBytes() == null;
    return (answer.kind() == Kind.ACCEPTED || inherited) && isHeldFor(order.to(), state);
  }

  static boolean isHeldFor(SiteName site, PlanState state) {
    Operation operation = state.operation();
    return operation != null && operation.to().equals(site) && operation.consent().heldBy() != null;
  }

  static boolean isBoundFor(SiteName site, PlanState state) {
    return state.operation() != null && state.operation().to().equals(site);
  }

  private static Fate moving(Operation operation, Evacuee record, Duration recordAge) {
    List<Finding> obstacles = operation.obstacles();
    boolean passing =
        record.status() != Status.BLOCKED
            && recordAge.compareTo(GROUP_GRACE) < 0
            && record.answer().kind() == Kind.ACCEPTED
            && obstacles.stream().allMatch(each -> each.code() == Code.SHARED_DEVICE);
    return obstacles.isEmpty() || passing
        ? new Fate(Status.MOVING, List.of(), true)
        : new Fate(
            Status.BLOCKED,
            Stream.concat(record.answer().findings().stream(), obstacles.stream()).toList(),
            true);
  }

  private static Fate skipped(PlanName plan, String why) {
    return atRest(
        Status.SKIPPED, List.of(new Finding(Code.STALE_GENERATION, null, why, Next.status(plan))));
  }

  private static Fate atRest(Status status, List<Finding> findings) {
    return new Fate(status, findings, false);
  }
}
