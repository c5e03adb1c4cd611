package io.fenceline.sim.storm;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.engine.support.Loop;
import io.fenceline.sim.Seat;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.time.SimProcess;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Instance;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Consumer;

/** What one act plays with: its dice, and the plan and the site that they chose. */
public final class Turn {
  private static final List<Duration> LENGTHS =
      List.of(Duration.ofSeconds(2), Duration.ofSeconds(10), Duration.ofSeconds(40));

  private final Storm storm;
  private final Simulation sim;
  private final SplittableRandom dice;
  private final Blueprint plan;
  private final SiteName site;

  Turn(Storm storm, Simulation sim, SplittableRandom dice) {
    this.storm = storm;
    this.sim = sim;
    this.dice = dice;
    this.plan = oneIn(2) ? storm.plans().get(0) : pick(storm.plans());
    SiteName any = anySite();
    this.site = oneIn(3) ? owner().orElse(any) : any;
  }

  Storm storm() {
    return storm;
  }

  Simulation sim() {
    return sim;
  }

  Blueprint plan() {
    return plan;
  }

  SiteName site() {
    return site;
  }

  Host host() {
    return sim.world().host(site);
  }

  Instance instance() {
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
        sim.world().hosts().stream().map(Host::name).filter(name -> !name.equals(other)).toList());
  }

  /** The leader's as often as not. */
  Seat seat() {
    Seat any = pick(sim.seats());
    return oneIn(2) ? sim.leader().map(sim::seat).orElse(any) : any;
  }

  boolean oneIn(int chances) {
    return dice.nextInt(chances) == 0;
  }

  int upTo(int most) {
    return dice.nextInt(1, most + 1);
  }

  Duration upTo(Duration most) {
    return Duration.ofNanos(dice.nextLong(most.toNanos()));
  }

  <T> T pick(List<T> choices) {
    return choices.get(dice.nextInt(choices.size()));
  }

  void note(String line) {
    sim.chronicle().trace(() -> line);
  }

  void fault(String name, Runnable cause, Runnable undo) {
    fault(name, upTo(pick(LENGTHS)).plusMillis(200), cause, undo);
  }

  void fault(String name, Duration length, Runnable cause, Runnable undo) {
    note(name);
    cause.run();
    storm.mendAfter(
        length,
        () -> {
          note("end of: " + name);
          undo.run();
        });
  }

  void sicken(Instance instance, TargetName target, Health health, Duration length) {
    fault(
        target + " of " + instance + " is " + health,
        length,
        () -> instance.setHealth(target, health),
        () -> instance.setHealth(target, Health.WORKING));
  }

  Duration aWhile() {
    return upTo(pick(LENGTHS)).plusMillis(200);
  }

  /** Does something later, unless the storm has ended by then. */
  void later(Duration delay, Runnable act) {
    sim.timeline()
        .after(
            delay,
            () -> {
              if (!storm.isOver()) {
                act.run();
              }
            });
  }

  void commit(Blueprint changed, String... settings) {
    note("commit to " + changed.name() + ": " + String.join(" ", settings));
    storm.commit(changed.with(List.of(settings)));
  }

  void submit(Command command) {
    submit(plan.name(), pick(sim.seats()), command);
  }

  void submit(PlanName name, Seat seat, Command command) {
    seat.node()
        .ifPresent(
            node -> {
              sim.chronicle()
                  .trace(() -> "at node " + seat.name() + ", for " + name + ": " + command);
              when(
                  sim.submit(node, name, command),
                  reply -> {
                    note("  " + name + ": " + reply.kind() + " " + reply.message());
                    Optional.ofNullable(reply.operation())
                        .ifPresent(operation -> storm.accepted(name, operation));
                  });
            });
  }

  void submitEvacuation(Command command, Consumer<OperationId> accepted) {
    Seat seat = pick(sim.seats());
    seat.node()
        .ifPresent(
            node -> {
              sim.chronicle().trace(() -> "at node " + seat.name() + ": " + command);
              when(
                  sim.submitEvacuation(node, command),
                  reply -> {
                    note("  " + reply.kind() + " " + reply.message());
                    Optional.ofNullable(reply.operation()).ifPresent(accepted);
                  });
            });
  }

  /** Asks a node now, and others soon, when the act is likely to be having its effect. */
  void askForLeases() {
    for (Duration delay :
        List.of(Duration.ZERO, upTo(Duration.ofSeconds(1)), upTo(Duration.ofSeconds(5)))) {
      Seat seat = pick(sim.seats());
      SiteName asking = owner().orElse(site);
      later(
          delay,
          () ->
              seat.node()
                  .ifPresent(node -> when(sim.lease(node, plan.name(), asking), lease -> {})));
    }
  }

  <T> void when(CompletableFuture<T> answer, Consumer<T> then) {
    new Loop(new SimProcess(sim.timeline(), 1))
        .when(answer, then, cause -> note("  failed: " + cause));
  }
}
