package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.EvacuationOrder;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Reply;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.view.Lease;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.records.Firing;
import io.fenceline.sim.Coverage;
import io.fenceline.sim.time.Timeline;
import io.fenceline.sim.world.Instance;
import io.fenceline.sim.world.World;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * Hears everything that happens to one plan, and throws {@link BrokenPromiseException} at the first
 * thing that must not.
 */
public final class Promises {
  private static final Duration SPIN = Duration.ofSeconds(10);
  private static final int MOST_DECISIONS = 150;

  private final Truth truth;
  private final StatePromises states;
  private final DevicePromises devices;
  private final HostPromises hosts;
  private final SwitchPromises switches;
  private final WritePromises writes;
  private final OutagePromises outages;
  private final Burst decisions = new Burst(SPIN);

  public Promises(
      PlanName plan, List<Instance> instances, World world, Timeline timeline, Coverage coverage) {
    truth = new Truth(plan, instances, timeline, coverage);
    switches = new SwitchPromises(truth);
    writes = new WritePromises(truth, world);
    outages = new OutagePromises(truth);
    states = new StatePromises(truth, switches, writes);
    devices = new DevicePromises(truth);
    hosts = new HostPromises(truth);
  }

  /** The last state that the store held, even if it has since lost that. */
  public Optional<PlanState> state() {
    return Optional.ofNullable(truth.state);
  }

  public void afterStep() {
    truth.observe();
  }

  /** Takes note, a few times a second, of the faults that stand. */
  public void sample(Predicate<SiteName> nodeIsWell, boolean networkIsWhole) {
    truth.sampleGates(site -> networkIsWhole && nodeIsWell.test(site));
    writes.sample(nodeIsWell);
    outages.sample(nodeIsWell, networkIsWhole);
  }

  public void selfFencing(SiteName site, @Nullable Duration cutOff) {
    outages.selfFencing(site, cutOff);
  }

  /** A host's dead-man switch is about to fire. Any plan on the host may have given it cause. */
  public static void switchFiring(List<Promises> plans, SiteName site) {
    if (plans.stream().noneMatch(plan -> plan.outages.explainsSwitch(site))) {
      plans.forEach(plan -> plan.outages.switchFiringWithoutCause(site));
    }
  }

  public void stored(PlanState state) {
    int recent = decisions.add(truth.now());
    Promise.NOTHING_SPINS.require(
        recent <= MOST_DECISIONS,
        () -> truth.plan + " had " + recent + " decisions in " + Seconds.of(SPIN));
    states.stored(state);
    hosts.stored(state);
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
   * @param witnessed whether every node had journalled what it lost; if not, no promise covers what
   *     follows
   */
  public void storeLost(boolean witnessed) {
    states.storeLost(witnessed);
    hosts.storeLost();
    outages.storeLost();
    switches.storeLost();
    if (!witnessed) {
      writes.storeLostUnseen();
    }
  }

  public void armed(Arming record) {
    switches.armed(record);
    writes.armed(record);
  }

  public void reported(NodeName node, String incarnation) {
    switches.reported(node, incarnation);
  }

  /** A node calls a dead-man switch, for this plan or another. */
  public void switchCalled(Devices.Task task) {
    truth.observe();
    switches.sent(task);
  }

  public void read(Devices.Task task, Reading reading) {
    states.read(task, reading);
  }

  public void changing(Devices.Task task, boolean late) {
    devices.changing(task, late);
  }

  /** A call to a shared device has reached the store. */
  public void issued(String key, Firing firing) {
    hosts.issued(key, firing);
  }

  /** Another plan is about to switch a shared host off or on. */
  public void changingHost(Devices.Task task, boolean late) {
    hosts.changing(task, late);
  }

  /** An operator has given a command, and means any attestation in it. */
  public void commanded(Command command) {
    if (command instanceof Command.Failover failover) {
      failover.attested().forEach(site -> truth.at(site).offered++);
    } else if (command instanceof Command.Attest attest) {
      truth.at(attest.site()).offered++;
    }
    devices.commanded();
    decisions.clear();
  }

  public void evacuating(EvacuationOrder order) {
    order.attested().forEach(site -> truth.at(site).offered++);
    devices.commanded();
    decisions.clear();
  }

  public void replied(Reply reply) {
    for (Finding refusal : reply.refusals()) {
      Promise.A_WAY_OUT_IS_NAMED.require(!refusal.next().isBlank(), refusal::message);
    }
  }

  /** Returns the check of the answer to a lease request that begins now. */
  public Consumer<Lease> asking() {
    truth.observe();
    long asked = truth.now();
    Generation least = state().map(PlanState::generation).orElse(Generation.NONE);
    return lease -> {
      truth.observe();
      if (lease.active() && !truth.at(lease.site()).instance.isExcused()) {
        Promise.NO_STALE_LEASE.require(
            truth.at(lease.site()).leased >= asked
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
