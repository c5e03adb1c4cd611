package io.fenceline.sim.faults;

import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/** Causes one seed's random faults, commits and commands, and repairs the faults at the end. */
public final class FaultInjector {
  private static final List<Duration> GAPS =
      List.of(
          Duration.ofMillis(100),
          Duration.ofSeconds(1),
          Duration.ofSeconds(3),
          Duration.ofSeconds(10));

  private final Simulation sim;
  private final List<PlanTemplate> original;
  private final Map<PlanName, PlanTemplate> committed = new LinkedHashMap<>();
  private final List<Runnable> repairs = new ArrayList<>();
  private final List<MemoryStore.Snapshot> snapshots = new ArrayList<>();
  private final Map<OperationId, PlanName> accepted = new LinkedHashMap<>();
  private int outages;
  private boolean storeLost;
  private boolean over;

  /** The first plan has the hosts' BMCs and dead-man switches. */
  public FaultInjector(Simulation sim, List<PlanTemplate> plans) {
    this.sim = sim;
    this.original = plans;
    plans.forEach(plan -> committed.put(plan.name(), plan));
  }

  /**
   * Causes some disturbances. Each has its own random generator, so that {@code --explain} can
   * leave one out without changing the rest.
   *
   * @param skipped the numbers of the disturbances to leave out
   */
  public void run(
      SplittableRandom random, int count, boolean breakAssumptions, Set<Integer> skipped) {
    List<Disturbance> mix = mix(random, breakAssumptions);
    for (int number = 0; number < count; number++) {
      FaultContext context = new FaultContext(this, sim, random.split());
      Duration gap = context.upTo(context.pick(GAPS));
      if (!skipped.contains(number)) {
        snapshots.add(sim.store().snapshot());
        Disturbance disturbance = context.pick(mix);
        sim.monitor().coverage().reached(disturbance.name());
        disturbance.play().accept(context);
        context.askForLeases();
        sim.timeline().run(gap);
      }
    }
  }

  /** Repairs every fault, and commits the plans as they first were. */
  public void end() {
    over = true;
    sim.crashInjector().disarm();
    List.copyOf(repairs).forEach(this::repair);
    sim.repository().commit(original.stream().map(PlanTemplate::plan).toList());
  }

  /** The operations that operators were told had begun, and that the store has not lost. */
  public Map<OperationId, PlanName> accepted() {
    return Collections.unmodifiableMap(accepted);
  }

  // Each seed has a mix of its own, so that rare faults are common in some.
  private List<Disturbance> mix(SplittableRandom random, boolean breakAssumptions) {
    List<Disturbance> mix = new ArrayList<>();
    for (Disturbance disturbance : Disturbance.WITHIN_ASSUMPTIONS) {
      mix.addAll(
          Collections.nCopies(random.nextInt(3) == 0 ? random.nextInt(1, 4) : 0, disturbance));
    }
    if (original.stream().anyMatch(PlanTemplate::hasSynchronousCommit)) {
      for (Disturbance disturbance : Disturbance.OF_SYNCHRONOUS_COMMITS) {
        mix.addAll(
            Collections.nCopies(random.nextBoolean() ? random.nextInt(1, 10) : 0, disturbance));
      }
    }
    if (original.stream().anyMatch(PlanTemplate::hasRoutes)) {
      Disturbance.OF_ROUTES.forEach(
          fault -> mix.addAll(Collections.nCopies(random.nextInt(6), fault)));
    }
    if (original.stream().anyMatch(PlanTemplate::hasDrills)) {
      Disturbance.OF_DRILLS.forEach(
          fault -> mix.addAll(Collections.nCopies(random.nextInt(8), fault)));
    }
    mix.addAll(Collections.nCopies(1 + mix.size() / 4, RandomCommands.FAILOVER));
    if (breakAssumptions) {
      mix.addAll(
          Collections.nCopies(
              mix.size() / 4,
              Disturbance.BREAKING_ASSUMPTIONS.get(
                  random.nextInt(Disturbance.BREAKING_ASSUMPTIONS.size()))));
    }
    return mix;
  }

  boolean isOver() {
    return over;
  }

  List<PlanTemplate> plans() {
    return List.copyOf(committed.values());
  }

  void commit(PlanTemplate changed) {
    committed.put(changed.name(), changed);
    sim.repository().commit(plans().stream().map(PlanTemplate::plan).toList());
  }

  List<MemoryStore.Snapshot> snapshots() {
    return snapshots;
  }

  void accepted(PlanName plan, OperationId operation) {
    if (!storeLost) {
      accepted.put(operation, plan);
    }
  }

  boolean hasLostStore() {
    return storeLost;
  }

  void loseStore() {
    storeLost = true;
    accepted.clear();
  }

  /** Outages can overlap. */
  void addOutages(int count) {
    outages += count;
    sim.setQuorum(outages == 0);
  }

  void repairAfter(Duration length, Runnable repair) {
    repairs.add(repair);
    sim.timeline().after(length, () -> repair(repair));
  }

  private void repair(Runnable repair) {
    if (repairs.remove(repair)) {
      repair.run();
    }
  }
}
