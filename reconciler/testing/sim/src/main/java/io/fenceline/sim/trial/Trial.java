package io.fenceline.sim.trial;

import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Phase;
import io.fenceline.sim.Climate;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.Seat;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.promises.BrokenPromiseException;
import io.fenceline.sim.promises.Promise;
import io.fenceline.sim.store.Line;
import io.fenceline.sim.storm.Storm;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.SimDevices;
import java.time.Duration;
import java.util.List;
import java.util.Set;
import java.util.SplittableRandom;
import java.util.function.Consumer;
import java.util.function.Function;

/** One seed: random sites and plans, a storm, and then calm. */
public final class Trial {
  /**
   * The most acts of a storm. Most have far fewer, since many short storms find more than a few
   * long ones.
   */
  static final int MOST_ACTS = 60;

  /** Either way, so that two clocks differ by nearly the 5 % that the promises allow. */
  private static final double DRIFT = 0.024;

  private static final Duration ADOPTION = Duration.ofSeconds(20);
  private static final Duration LATE_BY = Estate.TIMEOUT.plusSeconds(4);

  private final SplittableRandom dice;
  private final Estate estate;
  private final Simulation sim;

  public Trial(long seed) {
    dice = new SplittableRandom(seed).split();
    estate = Estate.of(dice, seed % 5 == 0);
    sim = new Simulation(seed, estate.sites());
    estate.plans().stream().skip(1).forEach(plan -> sim.deploy(plan.name(), plan.initialOwner()));
    estate.plans().forEach(plan -> sim.world().setQuorum(plan.name(), plan.quorum()));
    sim.world().hosts().forEach(host -> host.setPolicyFixed(dice.nextInt(4) == 0));
  }

  public Trial tracingTo(Consumer<String> trace) {
    sim.chronicle().traceTo(trace);
    estate.plans().forEach(plan -> sim.chronicle().trace(() -> "plan " + plan.settings()));
    return this;
  }

  Trial reportingEvery(Function<NodeName, Duration> interval) {
    sim.setReportEvery(interval);
    return this;
  }

  /** Returns what it reached, or throws {@link BrokenPromiseException}. */
  public Coverage run() {
    return runWithout(Set.of());
  }

  Coverage runWithout(Set<Integer> acts) {
    List<PlanName> plans = estate.plans().stream().map(Blueprint::name).toList();
    SimDevices.Pace pace = new SimDevices.Pace(Duration.ofMillis(dice.nextInt(10, 600)), LATE_BY);
    sim.setClimate(
        new Climate(
            new Line.Weather(Duration.ofMillis(dice.nextInt(2, 60)), dice.nextBoolean() ? 0 : 0.02),
            pace,
            DRIFT));
    sim.repository().commit(estate.plans().stream().map(Blueprint::plan).toList());
    sim.seats().forEach(Seat::start);
    if (dice.nextInt(20) > 0) {
      sim.timeline()
          .runUntil(
              () -> sim.state().filter(state -> state.phase() == Phase.ACTIVE).isPresent(),
              ADOPTION);
      sim.timeline().run(Duration.ofSeconds(1));
    }

    boolean pastLimits = dice.nextInt(5) == 0;
    Storm storm = new Storm(sim, estate.plans());
    storm.rage(dice, dice.nextInt(200) == 0 ? MOST_ACTS : dice.nextInt(2, 9), pastLimits, acts);
    sim.chronicle().trace(() -> "the storm ends");
    sim.setClimate(Climate.FAIR);
    storm.end();

    new Calm(sim, plans).awaitRest(pastLimits ? Estate.TIMEOUT.plus(LATE_BY) : Duration.ZERO);
    storm
        .accepted()
        .forEach(
            (operation, plan) ->
                Promise.AN_OPERATION_ENDS_ONCE.require(
                    sim.chronicle().promises(plan).hasEnded(operation),
                    () -> operation + " of " + plan + " never ended"));
    return sim.chronicle().coverage();
  }

  public Simulation simulation() {
    return sim;
  }

  Duration elapsed() {
    return sim.timeline().now();
  }
}
