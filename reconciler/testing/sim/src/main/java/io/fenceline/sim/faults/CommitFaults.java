package io.fenceline.sim.faults;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.SimLocalRelax;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.SimCommits;
import io.fenceline.sim.world.SimDatabase;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import java.time.Duration;
import java.util.List;

/** What disturbs synchronous replication. Only seeds whose databases can have it get these. */
final class CommitFaults {
  static final List<Disturbance> ALL =
      List.of(
          new Disturbance("a standby that lags", CommitFaults::laggingStandby),
          new Disturbance("a standby that comes and goes", CommitFaults::flappingStandby),
          new Disturbance("an owner lost while a standby stalls", CommitFaults::stallAndCrash),
          new Disturbance("a setting that is slow to take effect", CommitFaults::slowReload),
          new Disturbance("a setting cleared by hand", CommitFaults::clearedByHand),
          new Disturbance("a false attestation with no consent", CommitFaults::falseAttestation),
          new Disturbance("a relax", CommitFaults::relax),
          new Disturbance("a relax on the owner's host", CommitFaults::localRelax),
          new Disturbance("a snapshot from before a stall", CommitFaults::restoredSet),
          RandomCommits.setting(
              "a change of replication",
              "replication=manual",
              "replication=sync",
              "replication=strict",
              "standbys=1",
              "standbys=2",
              "degrade=1",
              "degrade=4"),
          new Disturbance(
              "a change of zone or priority",
              context ->
                  context.commit(
                      context.plan(),
                      context.site()
                          + context.pick(
                              List.of(".zone=east", ".zone=", ".priority=2", ".priority=")))));

  private CommitFaults() {}

  private static void laggingStandby(FaultContext context) {
    SimDatabase database = standby(context).database();
    int writes = context.upTo(12);
    context.fault(
        "a lag of " + writes + " writes at a standby of " + context.plan().name(),
        () -> database.setLag(writes),
        () -> database.setLag(0));
  }

  /** It stalls again while it is being added. */
  private static void flappingStandby(FaultContext context) {
    SimInstance standby = standby(context);
    for (int round = context.upTo(3); round >= 0; round--) {
      Duration length = context.upTo(Duration.ofSeconds(5)).plusMillis(200);
      stall(context, standby, length);
      context.sim().timeline().run(length.plus(context.upTo(Duration.ofSeconds(2))));
    }
  }

  /** The failover races with the shrink of the set. */
  private static void stallAndCrash(FaultContext context) {
    SimInstance standby = standby(context);
    SimHost host = owner(context).host();
    stall(context, standby, context.upTo(Duration.ofSeconds(12)).plusSeconds(2));
    context.sim().timeline().run(context.upTo(Duration.ofSeconds(5)));
    if (context.oneIn(2)) {
      context.fault(
          "power cut of " + host.name(),
          () -> host.setPower(false, false),
          host::followRestorePolicy);
    }
    context.submit(
        Command.Failover.to(
            context.oneIn(2) ? standby.site() : context.siteOtherThan(host.name())));
  }

  private static void slowReload(FaultContext context) {
    SimCommits commits = owner(context).database().commits();
    context.fault(
        "slow reloads of " + owner(context),
        Duration.ofSeconds(20),
        () -> commits.setReloadsSlowly(true),
        () -> commits.setReloadsSlowly(false));
    flappingStandby(context);
  }

  private static void clearedByHand(FaultContext context) {
    if (context.oneIn(2)) {
      stall(context, standby(context), context.randomDuration());
    }
    context.trace("the setting of " + owner(context) + " is cleared by hand");
    owner(context).database().commits().clearByHand();
  }

  /**
   * The leader cannot reach the owner, which goes on running. Half of the time its standbys still
   * can.
   */
  private static void falseAttestation(FaultContext context) {
    SimInstance owner = owner(context);
    SimHost host = owner.host();
    Duration length = context.upTo(Duration.ofSeconds(20)).plusSeconds(8);
    owner.waiveForFalseAttestation();
    if (context.oneIn(2)) {
      context.fault(
          "partition of " + host.name(),
          length,
          () -> host.setPartitioned(true),
          () -> host.setPartitioned(false));
    } else {
      SiteFaults.hideFromLeader(context, owner, length);
    }
    context.sim().timeline().run(context.upTo(Duration.ofSeconds(5)));
    context.submit(
        context.plan().name(),
        context.sim().simNode(Simulation.WITNESS),
        Command.Failover.to(standby(context).site())
            .withAttestation(List.of(host.name()), "it looks down"));
    context.sim().timeline().run(context.upTo(length));
  }

  private static void relax(FaultContext context) {
    if (context.oneIn(2)) {
      stall(context, standby(context), context.randomDuration());
    }
    context.submit(
        new Command.Relax(context.oneIn(5) ? Duration.ZERO : context.randomDuration(), false));
  }

  /** Its usual occasion is a stalled standby, while the owner's node cannot reach the store. */
  private static void localRelax(FaultContext context) {
    stall(context, standby(context), context.randomDuration());
    if (context.oneIn(2)) {
      SimNode simNode = context.sim().simNode(owner(context).site());
      context.fault(
          "node " + simNode.name() + " is cut off from the store",
          () -> simNode.setCutOff(true),
          () -> simNode.setCutOff(false));
    }
    context.sim().timeline().run(context.upTo(Duration.ofSeconds(2)));
    if (context.owner().isPresent()) {
      SimLocalRelax.begin(context.sim(), owner(context), context.randomDuration());
    }
  }

  /** The snapshot has a site in the set that may have left it since. */
  private static void restoredSet(FaultContext context) {
    MemoryStore.Snapshot snapshot = context.sim().store().snapshot();
    stall(context, standby(context), context.upTo(Duration.ofSeconds(20)).plusSeconds(5));
    context.later(
        context.upTo(Duration.ofSeconds(6)),
        () -> StoreFaults.loseOnceJournaled(context, snapshot, 50));
  }

  private static void stall(FaultContext context, SimInstance standby, Duration length) {
    context.fault(
        "broken replication of " + standby,
        length,
        () -> standby.database().setReplicationBroken(true),
        () -> standby.database().setReplicationBroken(false));
  }

  private static SimInstance owner(FaultContext context) {
    return at(context, context.owner().orElse(context.site()));
  }

  private static SimInstance standby(FaultContext context) {
    return at(context, context.siteOtherThan(owner(context).site()));
  }

  private static SimInstance at(FaultContext context, SiteName site) {
    return context.sim().world().at(context.plan().name(), site);
  }
}
