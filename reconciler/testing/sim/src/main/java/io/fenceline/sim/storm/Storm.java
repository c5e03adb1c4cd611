package io.fenceline.sim.storm;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.plan.PlanName;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.Blueprint;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.SplittableRandom;

/** The acts of one seed, and the faults that still stand. */
public final class Storm {
  private static final List<Duration> GAPS =
      List.of(
          Duration.ofMillis(100),
          Duration.ofSeconds(1),
          Duration.ofSeconds(3),
          Duration.ofSeconds(10));

  private final Simulation sim;
  private final List<Blueprint> original;
  private final Map<PlanName, Blueprint> committed = new LinkedHashMap<>();
  private final List<Runnable> mends = new ArrayList<>();
  private final List<MemoryStore.Snapshot> snapshots = new ArrayList<>();
  private final Map<OperationId, PlanName> accepted = new LinkedHashMap<>();
  private int outages;
  private boolean storeLost;
  private boolean over;

  /** The first plan has the hosts' BMCs and dead-man switches. */
  public Storm(Simulation sim, List<Blueprint> plans) {
    this.sim = sim;
    this.original = plans;
    plans.forEach(plan -> committed.put(plan.name(), plan));
  }

  /**
   * Plays some acts. Each has dice of its own, so that leaving one out changes little else.
   *
   * @param skipped the numbers of the acts to leave out
   */
  public void rage(SplittableRandom dice, int acts, boolean pastLimits, Set<Integer> skipped) {
    List<Act> mix = mix(dice, pastLimits);
    for (int number = 0; number < acts; number++) {
      Turn turn = new Turn(this, sim, dice.split());
      Duration gap = turn.upTo(turn.pick(GAPS));
      if (!skipped.contains(number)) {
        snapshots.add(sim.store().snapshot());
        Act act = turn.pick(mix);
        sim.chronicle().coverage().reached(act.name());
        act.play().accept(turn);
        turn.askForLeases();
        sim.timeline().run(gap);
      }
    }
  }

  /** Mends every fault, and commits the plans as they first were. */
  public void end() {
    over = true;
    sim.tripwire().disarm();
    List.copyOf(mends).forEach(this::mend);
    sim.repository().commit(original.stream().map(Blueprint::plan).toList());
  }

  /** The operations that operators were told had begun, and that the store has not lost. */
  public Map<OperationId, PlanName> accepted() {
    return Collections.unmodifiableMap(accepted);
  }

  // Each seed has a mix of its own, so that rare faults are common in some.
  private static List<Act> mix(SplittableRandom dice, boolean pastLimits) {
    List<Act> mix = new ArrayList<>();
    for (Act act : Act.WITHIN_LIMITS) {
      mix.addAll(Collections.nCopies(dice.nextInt(3) == 0 ? dice.nextInt(1, 4) : 0, act));
    }
    mix.addAll(Collections.nCopies(1 + mix.size() / 4, Orders.FAILOVER));
    if (pastLimits) {
      mix.addAll(
          Collections.nCopies(
              mix.size() / 4, Act.PAST_LIMITS.get(dice.nextInt(Act.PAST_LIMITS.size()))));
    }
    return mix;
  }

  boolean isOver() {
    return over;
  }

  List<Blueprint> plans() {
    return List.copyOf(committed.values());
  }

  void commit(Blueprint changed) {
    committed.put(changed.name(), changed);
    sim.repository().commit(plans().stream().map(Blueprint::plan).toList());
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

  void mendAfter(Duration length, Runnable mend) {
    mends.add(mend);
    sim.timeline().after(length, () -> mend(mend));
  }

  private void mend(Runnable mend) {
    if (mends.remove(mend)) {
      mend.run();
    }
  }
}
