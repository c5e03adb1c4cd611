package io.fenceline.sim.faults;

import io.fenceline.engine.support.Loop;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/**
 * What one disturbance works with: its random generator, and the plan and site that it has picked.
 */
public final class FaultContext {
  private static final List<Duration> LENGTHS =
      List.of(Duration.ofSeconds(2), Duration.ofSeconds(10), Duration.ofSeconds(40));

  private final FaultInjector injector;
  private final Simulation sim;
  private final SplittableRandom random;
  private final PlanTemplate plan;
  private final SiteName site;

  FaultContext(FaultInjector injector, Simulation sim, SplittableRandom random) {
    this.injector = injector;
    this.sim = sim;
    this.random = random;
    this.plan = oneIn(2) ? injector.plans().get(0) : pick(injector.plans());
    SiteName any = anySite();
    this.site = oneIn(3) ? owner().orElse(any) : any;
  }

  FaultInjector injector() {
    return injector;
  }

  Simulation sim() {
    return sim;
  }

  PlanTemplate plan() {
    return plan;
  }

  SiteName site() {
    return site;
  }

  SimHost host() {
    return sim.world().host(site);
  }

  SimInstance instance() {
    return sim.world().at(plan.name(), site);
  }

  Optional<SiteName> owner() {
    return sim.state(plan.name()).map(state -> state.ownership().owner());
  }

  SiteName anySite() {
    return pick(sim.world().hosts()).name();
  }

  SiteName siteOtherThan(SiteName other) {
    return pick(
        sim.world().hosts().stream()
            .map(SimHost::name)
            .filter(name -> !name.equals(other))
            .toList());
  }

  /** A random node. Half of the time it is the leader. */
  SimNode simNode() {
    SimNode any = pick(sim.simNodes());
    return oneIn(2) ? sim.leader().map(sim::simNode).orElse(any) : any;
  }

  boolean oneIn(int chances) {
    return random.nextInt(chances) == 0;
  }

  int upTo(int most) {
    return random.nextInt(1, most + 1);
  }

  Duration upTo(Duration most) {
    return Duration.ofNanos(random.nextLong(most.toNanos()));
  }

  <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }

  void trace(String line) {
    sim.monitor().trace(() -> line);
  }

  void fault(String name, Runnable cause, Runnable undo) {
    fault(name, upTo(pick(LENGTHS)).plusMillis(200), cause, undo);
  }

  void fault(String name, Duration length, Runnable cause, Runnable undo) {
    trace(name);
    cause.run();
    injector.repairAfter(
        length,
        () -> {
          trace("end of: " + name);
          undo.run();
        });
  }

  void breakDevice(
      SimInstance instance, TargetName target, DeviceBehavior behavior, Duration length) {
    fault(
        target + " of " + instance + " is " + behavior,
        length,
        () -> instance.setBehavior(target, behavior),
        () -> instance.setBehavior(target, DeviceBehavior.WORKING));
  }

  Duration randomDuration() {
    return upTo(pick(LENGTHS)).plusMillis(200);
  }

  /** Does something later, unless fault injection has ended by then. */
  void later(Duration delay, Runnable task) {
    sim.timeline()
        .after(
            delay,
            () -> {
              if (!injector.isOver()) {
                task.run();
              }
            });
  }

  void commit(PlanTemplate changed, String... settings) {
    trace("commit to " + changed.name() + ": " + String.join(" ", settings));
    injector.commit(changed.with(List.of(settings)));
  }

  void submit(Command command) {
    submit(plan.name(), pick(sim.simNodes()), command);
  }

  void submit(PlanName name, SimNode simNode, Command command) {
    simNode
        .node()
        .ifPresent(
            node -> {
              sim.monitor()
                  .trace(() -> "at node " + simNode.name() + ", for " + name + ": " + command);
              when(
                  sim.submit(node, name, command),
                  reply -> {
                    trace("  " + name + ": " + reply.kind() + " " + reply.message());
                    Optional.ofNullable(reply.operation())
                        .ifPresent(operation -> injector.accepted(name, operation));
                  });
            });
  }

  void submitEvacuation(Command command, Consumer<OperationId> accepted) {
    SimNode simNode = pick(sim.simNodes());
    simNode
        .node()
        .ifPresent(
            node -> {
              sim.monitor().trace(() -> "at node " + simNode.name() + ": " + command);
              when(
                  sim.submitEvacuation(node, command),
                  reply -> {
                    trace("  " + reply.kind() + " " + reply.message());
                    Optional.ofNullable(reply.operation()).ifPresent(accepted);
                  });
            });
  }

  /** Asks for a lease now, and twice more while the disturbance is likely to have its effect. */
  void askForLeases() {
    for (Duration delay :
        List.of(Duration.ZERO, upTo(Duration.ofSeconds(1)), upTo(Duration.ofSeconds(5)))) {
      SimNode simNode = pick(sim.simNodes());
      SiteName asking = owner().orElse(site);
      later(
          delay,
          () ->
              simNode
                  .node()
                  .ifPresent(node -> when(sim.lease(node, plan.name(), asking), lease -> {})));
    }
  }

  <T> void when(CompletableFuture<T> answer, Consumer<T> then) {
    new Loop(new SimProcess(sim.timeline(), 1))
        .when(answer, then, cause -> trace("  failed: " + cause));
  }
}
