package io.fenceline.core.route;

import io.fenceline.kernel.Draft;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.Rule;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.RouteHold;
import io.fenceline.model.state.RouteReport;
import io.fenceline.model.state.RoutingState;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.stream.Collectors;

/**
 * The leader's part of a hold: the step of a switchover that begins it, and the rule that ends it.
 */
public final class RouteHolds implements Rule {
  /** A route's node gets this long after the driver's time-out to say how the hold went. */
  private static final Duration REPORT_WAIT = Duration.ofSeconds(1);

  /**
   * Waits until each route is held or has failed. A route that fails only costs its clients an
   * error.
   */
  public static StepResult holdRoutes(Draft draft, Operation operation) {
    List<RouteInstance> holdable =
        RouteInstance.of(draft.plan()).stream().filter(each -> each.route().canHold()).toList();
    RouteHold hold = draft.state().routing().hold();
    if (holdable.isEmpty()) {
      return StepResult.DONE;
    }
    // If the store was down for longer than a route's limit, that route has released its clients.
    if (hold == null
        || !hold.operation().equals(operation.origin().id())
        || holdable.stream().anyMatch(each -> hasLapsed(draft, hold, each, holdable))) {
      Set<String> ids = holdable.stream().map(RouteInstance::id).collect(Collectors.toSet());
      setHold(draft, new RouteHold(operation.origin().id(), draft.now(), ids, false));
      draft.note(
          operation.origin(),
          Event.PROGRESS,
          null,
          "holding clients at "
              + holdable.stream()
                  .map(each -> each.route().name().value())
                  .collect(Collectors.joining(", ")));
      return StepResult.WAITING;
    }
    boolean waiting = false;
    for (RouteInstance instance : holdable) {
      RouteReport report = draft.state().routing().reports().get(instance.id());
      waiting |=
          hold.routes().contains(instance.id())
              && (report == null || !report.hasTried(hold))
              && draft.isLive(instance.node())
              && !draft.timedOut(
                  hold.since(), instance.route().target().timeout().plus(REPORT_WAIT));
    }
    return waiting ? StepResult.WAITING : StepResult.DONE;
  }

  /** One route's slow hold can outlast another's limit, and holding again would not help that. */
  private static boolean hasLapsed(
      Draft draft, RouteHold hold, RouteInstance route, List<RouteInstance> all) {
    Duration age = draft.age(hold.since());
    return age.compareTo(route.route().holdLimit()) >= 0
        && all.stream()
            .allMatch(
                each ->
                    age.compareTo(each.route().target().timeout().plus(REPORT_WAIT.multipliedBy(2)))
                        > 0);
  }

  @Override
  public void apply(Draft draft) {
    RoutingState routing = draft.state().routing();
    if (routing.equals(RoutingState.NONE)) {
      return;
    }
    Map<String, RouteReport> reports = new TreeMap<>(routing.reports());
    Set<String> defined =
        RouteInstance.of(draft.plan()).stream().map(RouteInstance::id).collect(Collectors.toSet());
    reports.keySet().retainAll(defined);
    RouteHold hold = routing.hold();
    if (hold != null) {
      RouteHold asked = hold;
      Set<String> held = new TreeSet<>(hold.routes());
      held.retainAll(defined);
      held.removeIf(
          id ->
              Optional.ofNullable(reports.get(id))
                  .filter(report -> report.hasTried(asked) && !report.held())
                  .isPresent());
      boolean ended = hold.ended() || !isNeeded(draft);
      hold = ended && held.isEmpty() ? null : hold.withRoutes(held).withEnded(ended);
    }
    RoutingState after = new RoutingState(hold, reports);
    if (!after.equals(routing)) {
      draft.update(state -> state.withRouting(after));
    }
  }

  /**
   * Clients go on waiting while a switchover goes back to the old owner, or is replaced by a
   * failover, since some site is then about to take writes.
   */
  private static boolean isNeeded(PlanContext context) {
    Operation operation = context.state().operation();
    return operation != null
        && !operation.isPreparing()
        && operation.obstacles().isEmpty()
        && context.state().isEnforced();
  }

  /**
   * Takes a route's report into the state, and tells the history what an operator would ask about.
   */
  public static void record(Draft draft, DeviceCall call, RouteReport report) {
    String id = RouteInstance.id(call.target(), call.site());
    RouteReport before = draft.state().routing().reports().get(id);
    if (RouteInstance.of(draft.plan()).stream().noneMatch(each -> each.id().equals(id))
        || (before != null
            && report.generation().isBelow(before.generation())
            && !draft.state().generation().isBelow(before.generation()))) {
      return;
    }
    draft.update(state -> state.withRouting(state.routing().withReport(id, report)));
    Operation operation = draft.state().operation();
    Origin origin = operation == null ? null : operation.origin();
    SiteName site = call.site().equals(RouteInstance.NO_SITE) ? null : call.site();
    SiteName pointsAt = report.pointsAt();
    if (report.problem() != null && (before == null || before.problem() == null)) {
      draft.note(
          origin,
          Event.ROUTE_FAILED,
          site,
          "the route " + call.target() + " failed: " + report.problem());
    } else if (report.problem() == null
        && pointsAt != null
        && (before == null || before.problem() != null || !pointsAt.equals(before.pointsAt()))) {
      draft.note(
          origin,
          Event.ROUTE_POINTED,
          pointsAt,
          "the route " + call.target() + " points at " + pointsAt);
    }
  }

  private static void setHold(Draft draft, RouteHold hold) {
    draft.update(state -> state.withRouting(state.routing().withHold(hold)));
  }
}
