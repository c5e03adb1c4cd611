package io.fenceline.sim.faults;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.world.SimRoutes;
import java.time.Duration;
import java.util.List;
import java.util.function.Consumer;

/**
 * What goes wrong with a plan's routes. Most of it matters during a hold, so each also asks for a
 * switchover.
 */
final class RouteFaults {
  static final List<Disturbance> ALL =
      List.of(
          duringSwitchover("a switchover with routes", context -> {}),
          duringSwitchover("a pooler that is down", RouteFaults::poolerDown),
          duringSwitchover("a transaction that will not end", RouteFaults::openTransaction),
          duringSwitchover("a leader that is killed during a hold", RouteFaults::killLeader),
          new Disturbance(
              "a pooler that is reset", context -> routes(context).resetPooler(context.anySite())),
          new Disturbance(
              "an address that is removed", context -> routes(context).dropAddress(context.site())),
          RandomCommits.setting(
              "a change of routes",
              "routes=",
              "routes=pool",
              "routes=vip",
              "routes=pool,vip",
              "pool.node=",
              "pool.node=witness"));

  private RouteFaults() {}

  private static Disturbance duringSwitchover(String name, Consumer<FaultContext> fault) {
    return new Disturbance(
        name,
        context -> {
          SiteName to = context.siteOtherThan(context.owner().orElse(context.site()));
          context.submit(Command.Failover.to(to).withPlanned(true));
          if (context.oneIn(2)) {
            context
                .sim()
                .timeline()
                .runUntil(() -> routes(context).heldSince() != null, Duration.ofSeconds(5));
          }
          fault.accept(context);
        });
  }

  private static void poolerDown(FaultContext context) {
    SimRoutes routes = routes(context);
    context.fault(
        "the pooler is down", () -> routes.setPoolerDown(true), () -> routes.setPoolerDown(false));
  }

  private static void openTransaction(FaultContext context) {
    SimRoutes routes = routes(context);
    context.fault(
        "a transaction stays open",
        () -> routes.setTransactionOpen(true),
        () -> routes.setTransactionOpen(false));
  }

  private static void killLeader(FaultContext context) {
    context
        .sim()
        .leader()
        .map(context.sim()::simNode)
        .ifPresent(
            node -> context.fault("node " + node.name() + " is killed", node::kill, node::start));
  }

  private static SimRoutes routes(FaultContext context) {
    return context.sim().world().routes(context.plan().name());
  }
}
