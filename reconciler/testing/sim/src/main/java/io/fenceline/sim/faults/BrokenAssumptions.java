package io.fenceline.sim.faults;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.List;

/**
 * The faults that break an assumption of the promises. Each waives the checks only at the site that
 * it affects, or at every site if the store is lost.
 */
final class BrokenAssumptions {
  static final List<Disturbance> ALL =
      List.of(
          new Disturbance(
              "a promotion by hand",
              context -> {
                context.trace("promotion by hand of " + context.instance());
                context.instance().promoteByHand();
              }),
          new Disturbance("a device that lies", BrokenAssumptions::lyingDevice),
          new Disturbance("a call that lands after its deadline", BrokenAssumptions::lateCall),
          new Disturbance("a false attestation", BrokenAssumptions::falseAttestation),
          new Disturbance("a miswired BMC", BrokenAssumptions::miswiring),
          new Disturbance("a switch that never fires", BrokenAssumptions::deadSwitch),
          new Disturbance("a store lost with journals", BrokenAssumptions::storeAndJournalsLost));

  private BrokenAssumptions() {}

  private static void lyingDevice(FaultContext context) {
    context.host().instances().forEach(SimInstance::waiveForBrokenAssumption);
    context.breakDevice(
        context.instance(),
        context.pick(context.plan().targets(context.site())),
        DeviceBehavior.LYING,
        context.randomDuration());
  }

  private static void lateCall(FaultContext context) {
    context.breakDevice(
        context.instance(),
        context.pick(context.plan().targets(context.site())),
        DeviceBehavior.LATE,
        context.randomDuration());
  }

  private static void falseAttestation(FaultContext context) {
    SiteName owner = context.owner().orElse(context.site());
    SimHost host = context.sim().world().host(owner);
    context.sim().world().at(context.plan().name(), owner).waiveForBrokenAssumption();
    context.fault(
        "partition of " + owner, () -> host.setPartitioned(true), () -> host.setPartitioned(false));
    context.submit(
        Command.Failover.to(context.siteOtherThan(owner))
            .withAcceptDataLoss(true)
            .withAttestation(List.of(owner), "it looks down"));
  }

  private static void miswiring(FaultContext context) {
    SimHost host = context.host();
    SimNode simNode = context.sim().simNode(host.name());
    host.instances().forEach(SimInstance::waiveForBrokenAssumption);
    context.fault(
        "the BMC of " + host.name() + " is another host's",
        () -> host.setMiswired(true),
        () -> host.setMiswired(false));
    context.fault("a killed node: " + simNode.name(), simNode::kill, simNode::start);
  }

  private static void deadSwitch(FaultContext context) {
    SimHost host = context.host();
    host.instances().forEach(SimInstance::waiveForBrokenAssumption);
    context.fault(
        "the switch of " + host.name() + " never fires",
        () -> host.setDeadmanBroken(true),
        () -> host.setDeadmanBroken(false));
    SiteFaults.unfenceablePartitionedOwner(context);
  }

  private static void storeAndJournalsLost(FaultContext context) {
    if (context.injector().hasLostStore()) {
      return;
    }
    boolean all = context.oneIn(2);
    for (SimNode simNode : context.sim().simNodes()) {
      if (all || context.oneIn(2)) {
        context.fault(
            "loss of the journal of node " + simNode.name(),
            Duration.ofSeconds(1),
            simNode::loseJournal,
            simNode::start);
      }
    }
    StoreFaults.lose(
        context,
        context.oneIn(2)
            ? MemoryStore.Snapshot.EMPTY
            : context.pick(context.injector().snapshots()),
        false);
  }
}
