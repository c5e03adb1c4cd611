package io.fenceline.sim.campaign;

import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.SimConditions;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.faults.FaultInjector;
import io.fenceline.sim.promises.BrokenPromiseException;
import io.fenceline.sim.promises.Promise;
import io.fenceline.sim.store.StoreRoute;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimDevices;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Function;

/** Runs one seed: random sites and plans, random faults, and then the {@link RecoveryPhase}. */
public final class SeedRun {
  /**
   * Most seeds have far fewer disturbances, since many short runs find more than a few long ones.
   */
  static final int MAX_DISTURBANCES = 60;

  /** Either way, so that two clocks differ by nearly the 5 % that the promises allow. */
  private static final double CLOCK_DRIFT = 0.024;

  /** Only one seed in this many ends with a {@link DryRunPhase}, which doubles its length. */
  private static final int DRY_RUNS_ONE_IN = 8;

  private static final Duration ADOPTION_TIMEOUT = Duration.ofSeconds(20);
  private static final Duration LATE_BY = RandomDeployment.TIMEOUT.plusSeconds(4);

  private final SplittableRandom random;
  private final RandomDeployment deployment;
  private final Simulation sim;

  public SeedRun(long seed) {
    random = new SplittableRandom(seed).split();
    RandomDeployment plain = RandomDeployment.of(random, seed % 5 == 0);
    RandomDeployment replicated = seed % 4 == 2 ? plain.withSynchronousCommit(random) : plain;
    RandomDeployment routed = seed % 7 == 3 ? replicated.withRoutes(random) : replicated;
    deployment = seed % 11 == 6 ? routed.withDrills(random) : routed;
    sim = new Simulation(seed, deployment.sites());
    deployment.plans().stream()
        .skip(1)
        .forEach(plan -> sim.deploy(plan.name(), plan.initialOwner()));
    deployment.plans().forEach(plan -> sim.world().setQuorum(plan.name(), plan.quorum()));
    sim.world().hosts().forEach(host -> host.setPolicyFixed(random.nextInt(4) == 0));
  }

  public SeedRun tracingTo(Consumer<String> trace) {
    sim.monitor().traceTo(trace);
    deployment.plans().forEach(plan -> sim.monitor().trace(() -> "plan " + plan.settings()));
    return this;
  }

  SeedRun withHeartbeatInterval(Function<NodeName, Duration> interval) {
    sim.setHeartbeatInterval(interval);
    return this;
  }

  /** Returns what it reached, or throws {@link BrokenPromiseException}. */
  public Coverage run() {
    return runWithout(Set.of());
  }

  Coverage runWithout(Set<Integer> skipped) {
    List<PlanName> plans = deployment.plans().stream().map(PlanTemplate::name).toList();
    SimDevices.Latency latency =
        new SimDevices.Latency(Duration.ofMillis(random.nextInt(10, 600)), LATE_BY);
    sim.setConditions(
        new SimConditions(
            new StoreRoute.Quality(
                Duration.ofMillis(random.nextInt(2, 60)), random.nextBoolean() ? 0 : 0.02),
            latency,
            CLOCK_DRIFT));
    sim.repository().commit(deployment.plans().stream().map(PlanTemplate::plan).toList());
    sim.simNodes().forEach(SimNode::start);
    if (random.nextInt(20) > 0) {
      sim.timeline()
          .runUntil(
              () -> sim.state().filter(state -> state.phase() == Phase.ACTIVE).isPresent(),
              ADOPTION_TIMEOUT);
      sim.timeline().run(Duration.ofSeconds(1));
    }

    boolean breakAssumptions = random.nextInt(5) == 0;
    FaultInjector injector = new FaultInjector(sim, deployment.plans());
    injector.run(
        random,
        random.nextInt(200) == 0 ? MAX_DISTURBANCES : random.nextInt(2, 9),
        breakAssumptions,
        skipped);
    sim.monitor().trace(() -> "the faults end");
    sim.setConditions(SimConditions.IDEAL);
    injector.end();

    new RecoveryPhase(sim, plans)
        .awaitHealthy(breakAssumptions ? RandomDeployment.TIMEOUT.plus(LATE_BY) : Duration.ZERO);
    injector
        .accepted()
        .forEach(
            (operation, plan) ->
                Promise.AN_OPERATION_ENDS_ONCE.require(
                    sim.monitor().promises(plan).hasEnded(operation),
                    () -> operation + " of " + plan + " never ended"));
    if (random.nextInt(DRY_RUNS_ONE_IN) == 0) {
      new DryRunPhase(sim, deployment.plans(), random).run();
    }
    return sim.monitor().coverage();
  }

  public Simulation simulation() {
    return sim;
  }

  Duration elapsed() {
    return sim.timeline().now();
  }
}
