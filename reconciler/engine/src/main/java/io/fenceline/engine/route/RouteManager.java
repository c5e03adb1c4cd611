package io.fenceline.engine.route;

import io.fenceline.core.route.RouteTargets;
import io.fenceline.driver.RouteDestination;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.journal.NodeJournal;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.TreeMap;
import java.util.stream.Collectors;

/** Keeps a {@link RouteRunner} for each route that this node runs, or has something to undo at. */
public final class RouteManager {
  /** What every runner of a node uses. */
  record Context(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices) {}

  private final Context context;
  private final boolean mayLead;
  private final Map<PlanName, List<RouteRunner>> runners = new TreeMap<>();
  private boolean stopping;

  public RouteManager(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices,
      boolean mayLead) {
    this.context = new Context(self, store, loop, mirror, journal, devices);
    this.mayLead = mayLead;
    devices.beforeEachFence(this::siteIsBeingFenced);
  }

  /** Releases what an earlier process has left held, which needs no store. */
  public void resumeFromJournal() {
    context
        .journal()
        .routesAtStart()
        .forEach(
            (plan, routes) ->
                routes.forEach(
                    route -> add(plan, route.instance(), route.destination()).resume(route)));
  }

  public void sync(PlanEntry entry) {
    PlanState state = context.journal().trustedState(entry).orElse(null);
    if (stopping
        || state == null
        || (state.plan().routes().isEmpty() && !runners.containsKey(entry.name()))) {
      return;
    }
    boolean leading = context.self().leads(context.mirror().members().leader());
    List<RouteRunner> unwanted = new ArrayList<>(runners.getOrDefault(entry.name(), List.of()));
    for (RouteInstance instance :
        state.phase() == Phase.RETIRED
            ? List.<RouteInstance>of()
            : RouteInstance.of(state.plan())) {
      boolean mine =
          instance.node() == null ? leading : context.self().name().equals(instance.node());
      if (mine || (instance.node() == null && mayLead && instance.route().canHold())) {
        RouteRunner runner =
            unwanted.stream()
                .filter(each -> each.runs(instance))
                .findFirst()
                .orElseGet(
                    () -> add(entry.name(), instance, RouteTargets.destination(state, instance)));
        unwanted.remove(runner);
        runner.update(instance, mine ? RouteRunner.Duty.RUN : RouteRunner.Duty.STAND_BY);
      }
    }
    unwanted.forEach(RouteRunner::retire);
  }

  /** Releases every hold, and then calls back. It changes nothing else, so no session ends. */
  public void shutDown(Runnable then) {
    stopping = true;
    List<RouteRunner> busy =
        runners.values().stream()
            .flatMap(List::stream)
            .collect(Collectors.toCollection(ArrayList::new));
    if (busy.isEmpty()) {
      then.run();
    }
    for (RouteRunner runner : List.copyOf(busy)) {
      runner.shutDown(
          () -> {
            if (busy.remove(runner) && busy.isEmpty()) {
              then.run();
            }
          });
    }
  }

  private void siteIsBeingFenced(Devices.Task fence) {
    List.copyOf(runners.getOrDefault(fence.plan(), List.of()))
        .forEach(runner -> runner.siteIsBeingFenced(fence.site(), fence.generation()));
  }

  private RouteRunner add(PlanName plan, RouteInstance instance, RouteDestination destination) {
    RouteRunner runner =
        new RouteRunner(
            context,
            plan,
            instance,
            destination,
            ended ->
                runners.computeIfPresent(
                    plan,
                    (same, list) -> {
                      list.remove(ended);
                      return list.isEmpty() ? null : list;
                    }));
    runners.computeIfAbsent(plan, name -> new ArrayList<>()).add(runner);
    return runner;
  }
}
