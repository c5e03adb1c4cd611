package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.status.Lease;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.store.SharedDeviceChange;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.EvacuationOrder;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimWorld;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Receives every event of one plan, and throws {@link BrokenPromiseException} at the first that
 * breaks a promise.
 */
public final class PlanPromises {
  private static final Duration SPIN_WINDOW = Duration.ofSeconds(10);
  private static final int MAX_DECISIONS_IN_WINDOW = 150;

  private final GroundTruth truth;
  private final StatePromises states;
  private final DevicePromises devices;
  private final SharedHostPromises hosts;
  private final DeadmanPromises deadmen;
  private final WritePromises writes;
  private final CommitPromises commits;
  private final OutagePromises outages;
  private final RoutePromises routes;
  private final SlidingWindowCounter decisions = new SlidingWindowCounter(SPIN_WINDOW);

  public PlanPromises(
      PlanName plan,
      List<SimInstance> instances,
      SimWorld world,
      Timeline timeline,
      Coverage coverage) {
    truth = new GroundTruth(plan, instances, timeline, coverage);
    deadmen = new DeadmanPromises(truth);
    writes = new WritePromises(truth, world);
    commits = new CommitPromises(truth, world);
    outages = new OutagePromises(truth);
    routes = new RoutePromises(truth, world.routes(plan));
    states = new StatePromises(truth, deadmen, writes, commits);
    devices = new DevicePromises(truth);
    hosts = new SharedHostPromises(truth);
  }

  /** The last state that the store held, even if it has since lost that. */
  public Optional<PlanState> state() {
    return Optional.ofNullable(truth.state);
  }

  public void afterStep() {
    truth.observe();
    commits.afterStep();
  }

  /** Records the current faults. It is called a few times a second. */
  public void sample(Predicate<SiteName> nodeIsHealthy, boolean networkIsHealthy) {
    truth.sampleGates(site -> networkIsHealthy && nodeIsHealthy.test(site));
    writes.sample(nodeIsHealthy);
    outages.sample(nodeIsHealthy, networkIsHealthy);
  }

  /** See {@link CommitPromises#sample}. */
  public void sampleCommits(Predicate<SiteName> nodeIsHealthy, @Nullable Duration reactionTime) {
    commits.sample(nodeIsHealthy, reactionTime);
  }

  /** See {@link RoutePromises#sample}. */
  public void sampleRoutes(Predicate<@Nullable NodeName> canRunRoute) {
    routes.sample(canRunRoute);
  }

  public void selfFencing(SiteName site, @Nullable Duration cutOff) {
    outages.selfFencing(site, cutOff);
  }

  /** A host's dead-man switch is about to fire. Any plan on the host may have given it cause. */
  public static void deadmanFiring(List<PlanPromises> plans, SiteName site) {
    if (plans.stream().noneMatch(plan -> plan.outages.explainsDeadmanFiring(site))) {
      plans.forEach(plan -> plan.outages.deadmanFiringWithoutCause(site));
    }
  }

  public void stored(PlanState state) {
    int recent = decisions.add(truth.now());
    Promise.NOTHING_SPINS.require(
        recent <= MAX_DECISIONS_IN_WINDOW,
        () -> truth.plan + " had " + recent + " decisions in " + SecondsText.format(SPIN_WINDOW));
    states.stored(state);
    hosts.stored(state);
    commits.stored(state);
    routes.stored(state);
  }

  public void recorded(HistoryEntry entry) {
    states.recorded(entry);
    outages.recorded(entry);
  }

  public boolean hasEnded(OperationId operation) {
    return states.hasEnded(operation);
  }

  /**
   * The store has gone back in time.
   *
   * @param journaledByAll whether every node had journalled what it lost; if not, no promise covers
   *     what follows
   */
  public void storeLost(boolean journaledByAll) {
    states.storeLost(journaledByAll);
    hosts.storeLost();
    outages.storeLost();
    deadmen.storeLost();
    if (!journaledByAll) {
      writes.storeLostUnseen();
      commits.storeLostUnseen();
    }
  }

  public void armed(ArmingRecord record) {
    deadmen.armed(record);
    writes.armed(record);
  }

  public void heartbeatStored(NodeName node, String incarnation) {
    deadmen.heartbeatStored(node, incarnation);
  }

  /** A node calls a dead-man switch, for this plan or another. */
  public void deadmanCalled(Devices.Task task) {
    truth.observe();
    deadmen.sent(task);
  }

  public void read(Devices.Task task, Reading reading) {
    states.read(task, reading);
  }

  public void changing(Devices.Task task, boolean late) {
    if (task.target().role() == Target.Role.ROUTE) {
      routes.changing(task);
    } else {
      devices.changing(task, late);
    }
  }

  /** A call to a shared device has reached the store. */
  public void issued(String key, SharedDeviceChange sharedDeviceChange) {
    hosts.issued(key, sharedDeviceChange);
  }

  /** Another plan is about to switch a shared host off or on. */
  public void changingHost(Devices.Task task, boolean late) {
    hosts.changing(task, late);
  }

  /** An operator has given a command, and means any attestation in it. */
  public void commanded(Command command) {
    if (command instanceof Command.Failover failover) {
      failover.attested().forEach(site -> truth.at(site).unusedAttestations++);
    } else if (command instanceof Command.Attest attest) {
      truth.at(attest.site()).unusedAttestations++;
    }
    devices.commanded();
    decisions.clear();
  }

  public void evacuating(EvacuationOrder order) {
    order.attested().forEach(site -> truth.at(site).unusedAttestations++);
    devices.commanded();
    decisions.clear();
  }

  public void replied(Reply reply) {
    for (Finding blocker :
        reply.dryRun() == null ? List.<Finding>of() : reply.dryRun().blockers()) {
      Promise.NOTHING_HALTS.require(blocker.code() != Finding.Code.HALTED, blocker::message);
    }
    for (Finding refusal : reply.refusals()) {
      Promise.A_REMEDY_IS_NAMED.require(!refusal.next().isBlank(), refusal::message);
    }
  }

  /** Returns the check of the answer to a lease request that begins now. */
  public Consumer<Lease> leaseRequested() {
    truth.observe();
    long asked = truth.now();
    Generation least = state().map(PlanState::generation).orElse(Generation.NONE);
    return lease -> {
      truth.observe();
      if (lease.active() && !truth.at(lease.site()).instance.isAssumptionWaived()) {
        Promise.NO_STALE_LEASE.require(
            truth.at(lease.site()).lastLeased >= asked
                && !requireNonNull(lease.generation()).isBelow(least),
            () ->
                lease.answeredBy()
                    + " said that "
                    + lease.site()
                    + " holds "
                    + truth.plan
                    + " at generation "
                    + lease.generation());
      }
    };
  }
}
