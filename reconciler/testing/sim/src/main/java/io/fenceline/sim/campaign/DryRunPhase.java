package io.fenceline.sim.campaign;

import io.fenceline.model.command.Command;
import io.fenceline.model.command.DryRun;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.promises.DryRunPromise;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.SplittableRandom;
import java.util.concurrent.CompletableFuture;
import java.util.function.Function;

/**
 * Checks that the dry run tells the truth, at the end of some seeds. It starts from healthy plans,
 * causes faults that then stay as they are, and gives a few commands, each first as a dry run.
 */
final class DryRunPhase {
  /** What is counted, for each kind of real run that was compared with its dry run. */
  enum Compared {
    PLANNED_FAILOVER,
    UNPLANNED_FAILOVER,
    GOING_BACK,
    RETURN_TO_STANDBY
  }

  /** Long enough for a fault to show in the readings, and for what it sets off to end. */
  private static final Duration SETTLE_TIME = Duration.ofSeconds(25);

  private static final Duration FOLLOW_UP_TIME = Duration.ofSeconds(1);
  private static final Duration RUN_TIMEOUT = Duration.ofSeconds(90);
  private static final Duration STANDBY_TIMEOUT = Duration.ofSeconds(30);

  private final Simulation sim;
  private final PlanTemplate plan;
  private final SplittableRandom random;

  DryRunPhase(Simulation sim, List<PlanTemplate> plans, SplittableRandom random) {
    this.sim = sim;
    this.random = random;
    this.plan = pick(plans);
  }

  void run() {
    SiteName firstOwner = state().upstream();
    if (random.nextInt(3) == 0) {
      // This comes first, because once the owner is down no reading shows whether a standby
      // replicates.
      causeFault(otherThan(firstOwner));
      sim.timeline().run(RandomDeployment.RECHECK.plus(RandomDeployment.TIMEOUT));
    }
    for (int faults = random.nextInt(3); faults > 0; faults--) {
      causeFault(firstOwner);
    }

    sim.timeline().run(Duration.ofSeconds(random.nextInt(7, 20)));
    failover(otherThan(state().upstream()));
    if (state().operation() != null || random.nextInt(3) == 0) {
      sim.timeline().run(SETTLE_TIME);
      failover(random.nextBoolean() ? firstOwner : otherThan(firstOwner));
    }
    sim.timeline().run(SETTLE_TIME);
    SiteName site = state().isOwner(firstOwner) ? otherThan(firstOwner) : firstOwner;

    boolean discard = random.nextBoolean();
    compare(
        Compared.RETURN_TO_STANDBY,
        dryRun ->
            Command.ReturnToStandby.at(site)
                .withDryRun(dryRun)
                .withDiscardDiverged(discard)
                .withTimeout(STANDBY_TIMEOUT));
  }

  /**
   * Only faults that a reading shows. One that shows in a change is a fault during the real run.
   */
  private void causeFault(SiteName site) {
    SimInstance instance = sim.world().at(plan.name(), site);
    SimHost host = instance.host();
    Map<String, Runnable> faults = new LinkedHashMap<>();
    faults.put("blackout", host::cutMains);
    faults.put("power cut", () -> host.setPower(false, false));
    faults.put("partition", () -> host.setPartitioned(true));
    faults.put("killed node", sim.simNode(site)::kill);
    faults.put("crashed database", () -> instance.database().setRunning(false));
    faults.put(
        "crashed database that cannot start",
        () -> {
          instance.database().setRunning(false);
          instance.setBehavior(PlanTemplate.DATABASE, DeviceBehavior.REFUSING);
        });
    faults.put("broken replication", () -> instance.database().setReplicationBroken(true));
    TargetName target =
        pick(
            plan.targets(site).stream()
                .filter(name -> !name.equals(PlanTemplate.DEADMAN))
                .toList());
    DeviceBehavior behavior = pick(List.of(DeviceBehavior.DARK, DeviceBehavior.REFUSING));
    faults.put(target + " " + behavior, () -> instance.setBehavior(target, behavior));
    String name = pick(List.copyOf(faults.keySet()));
    sim.monitor().trace(() -> "before the dry runs, at " + instance + ": " + name);
    Objects.requireNonNull(faults.get(name)).run();
  }

  private void failover(SiteName to) {
    boolean planned = random.nextInt(3) == 0;
    boolean acceptDataLoss = random.nextInt(4) == 0;
    List<SiteName> attested =
        planned || random.nextBoolean()
            ? List.of()
            : plan.sites().stream()
                .filter(site -> !site.equals(to) && !sim.world().host(site).isUp())
                .toList();
    compare(
        to.equals(state().ownership().lastOwner())
            ? Compared.GOING_BACK
            : planned ? Compared.PLANNED_FAILOVER : Compared.UNPLANNED_FAILOVER,
        dryRun ->
            Command.Failover.to(to)
                .withPlanned(planned)
                .withDryRun(dryRun)
                .withAcceptDataLoss(acceptDataLoss)
                .withAttestation(attested, "it is down"));
  }

  private void compare(Compared kind, Function<Boolean, Command> command) {
    // An earlier failover may still be counting down to lower its shields.
    sim.timeline().runUntil(() -> state().guard().mark() == null, SETTLE_TIME);
    repairHostsThatAreOff();
    DryRun dryRun = Objects.requireNonNull(submit(command.apply(true)).dryRun());
    DryRunPromise promise = new DryRunPromise(sim, plan.name(), dryRun);
    Reply reply = submit(command.apply(false));
    sim.timeline().run(FOLLOW_UP_TIME);
    sim.timeline()
        .runUntil(
            () ->
                reply.operation() == null
                    || (promise.hasStopped(reply) && !promise.showsOnlyOldObstacles()),
            RUN_TIMEOUT);
    sim.timeline().run(FOLLOW_UP_TIME);
    promise.checkNothingUnforeseen(reply);
    // A debt is still collected after the grant, one level after another.
    for (int second = 0;
        second < SETTLE_TIME.toSeconds() && !promise.missingChanges(reply).isEmpty();
        second++) {
      sim.timeline().run(Duration.ofSeconds(1));
    }
    promise.checkNothingMissing(reply);
    if (reply.operation() != null) {
      sim.monitor().coverage().reached(kind);
    }
  }

  /** No reading shows a fault on a host that is off. Once it is on, that would be a new fault. */
  private void repairHostsThatAreOff() {
    for (SiteName site : plan.sites()) {
      SimInstance instance = sim.world().at(plan.name(), site);
      if (!instance.host().isUp()) {
        instance.setBehavior(PlanTemplate.DATABASE, DeviceBehavior.WORKING);
        instance.setBehavior(PlanTemplate.SHIELD, DeviceBehavior.WORKING);
      }
    }
  }

  private Reply submit(Command command) {
    sim.monitor().trace(() -> "for " + plan.name() + ": " + command);
    CompletableFuture<Reply> reply =
        sim.submit(sim.simNode(Simulation.WITNESS).node().orElseThrow(), plan.name(), command);
    sim.timeline().runUntil(reply::isDone, RUN_TIMEOUT);
    sim.monitor().trace(() -> "  " + plan.name() + ": " + reply.join().message());
    return reply.join();
  }

  /** From the store, because after a lost store the checks know no state until the next write. */
  private PlanState state() {
    return sim.store().planState(plan.name());
  }

  private SiteName otherThan(SiteName site) {
    return pick(plan.sites().stream().filter(other -> !other.equals(site)).toList());
  }

  private <T> T pick(List<T> choices) {
    return choices.get(random.nextInt(choices.size()));
  }
}
