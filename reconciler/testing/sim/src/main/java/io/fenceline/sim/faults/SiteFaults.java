package io.fenceline.sim.faults;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimDatabase;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimSwitchover;
import io.fenceline.sim.world.SimWorld;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/** Faults of power, networks, devices and databases. */
final class SiteFaults {
  static final List<Disturbance> ALL =
      List.of(
          new Disturbance(
              "a blackout",
              context ->
                  context.fault(
                      "blackout of " + context.site(),
                      context.host()::cutMains,
                      context.host()::restoreMains)),
          new Disturbance(
              "a partition",
              context ->
                  context.fault(
                      "partition of " + context.site(),
                      () -> context.host().setPartitioned(true),
                      () -> context.host().setPartitioned(false))),
          new Disturbance("a short power cut", SiteFaults::shortPowerCut),
          new Disturbance("a host switched on by hand", SiteFaults::switchedOnByHand),
          new Disturbance("a standby that falls behind another", SiteFaults::unevenStandbys),
          new Disturbance("an owner that is cut off and writes on", SiteFaults::longPartition),
          new Disturbance("an owner that refuses logins", SiteFaults::refusedLogins),
          new Disturbance("a full database disk", SiteFaults::fullDisk),
          new Disturbance("a one-way partition", SiteFaults::oneWayPartition),
          new Disturbance("a broken link", SiteFaults::brokenLink),
          new Disturbance(
              "a flushed firewall",
              context -> {
                context.trace("firewall flush of " + context.instance());
                context.instance().flushFirewall();
              }),
          new Disturbance("a faulty device", SiteFaults::faultyDevice),
          new Disturbance(
              "a site of faulty devices",
              context -> faultyFences(context, context.instance(), context.randomDuration())),
          new Disturbance("a crashed database", SiteFaults::crashedDatabase),
          new Disturbance("a database that cannot start as a standby", SiteFaults::brokenStart),
          new Disturbance("a replaced disk", SiteFaults::replacedDisk),
          new Disturbance("broken replication", SiteFaults::brokenReplication),
          new Disturbance("a switchover from a busy owner", SiteFaults::busyOwner),
          new Disturbance("a dark site that returns", SiteFaults::darkSite),
          new Disturbance(
              "an owner that is cut off and cannot stop", SiteFaults::unfenceablePartitionedOwner),
          new Disturbance(
              "a revoked plan that cannot stop, on a host that reports",
              SiteFaults::unfenceableOwnerWithLiveNode));

  private static final List<DeviceBehavior> DEVICE_FAULTS =
      List.of(
          DeviceBehavior.DARK,
          DeviceBehavior.REFUSING,
          DeviceBehavior.DEAF,
          DeviceBehavior.SLOW,
          DeviceBehavior.TARDY,
          DeviceBehavior.MUTE,
          DeviceBehavior.FLAKY);
  private static final List<TargetName> FENCES =
      List.of(PlanTemplate.DATABASE, PlanTemplate.BMC, PlanTemplate.PORT, PlanTemplate.DISK);

  private SiteFaults() {}

  /** The owner reads as off when a failover is accepted, and may be running again by the revoke. */
  private static void shortPowerCut(FaultContext context) {
    SimHost host = context.sim().world().host(context.owner().orElse(context.site()));
    SiteName to = context.siteOtherThan(host.name());
    context.fault(
        "power cut of " + host.name(),
        context.upTo(Duration.ofSeconds(2)),
        () -> host.setPower(false, false),
        host::followRestorePolicy);
    if (context.oneIn(2)) {
      context.breakDevice(
          context.sim().world().at(context.plan().name(), to),
          PlanTemplate.SHIELD,
          DeviceBehavior.TARDY,
          context.randomDuration());
    }
    context.submit(Command.Failover.to(to).withAcceptDataLoss(true));
    context.sim().timeline().run(context.upTo(Duration.ofSeconds(10)));
  }

  /** The owner is powered off for a failover, and someone switches it on again. */
  private static void switchedOnByHand(FaultContext context) {
    SiteName owner = context.owner().orElse(context.site());
    SimNode simNode = context.sim().simNode(owner);
    SimHost host = context.sim().world().host(owner);
    context.fault("a killed node: " + owner, Duration.ofSeconds(8), simNode::kill, simNode::start);
    context.later(
        Duration.ofSeconds(3),
        () -> context.submit(Command.Failover.to(context.siteOtherThan(owner))));
    context.later(
        context.upTo(Duration.ofSeconds(8)).plusSeconds(3),
        () -> {
          context.trace(owner + " is switched on by hand");
          host.setPower(true, false);
        });
    context.sim().timeline().run(context.upTo(Duration.ofSeconds(20)));
  }

  /** The owner dies just after one standby has stopped receiving, and that one is promoted. */
  private static void unevenStandbys(FaultContext context) {
    SiteName owner = context.owner().orElse(context.site());
    SiteName to = context.siteOtherThan(owner);
    SimDatabase behind = context.sim().world().at(context.plan().name(), to).database();
    SimHost host = context.sim().world().host(owner);
    context.fault(
        "broken replication of " + to,
        Duration.ofSeconds(1),
        () -> behind.setReplicationBroken(true),
        () -> behind.setReplicationBroken(false));
    context.sim().timeline().run(Duration.ofMillis(900));
    context.fault(
        "power cut of " + owner, () -> host.setPower(false, false), host::followRestorePolicy);
    if (context.oneIn(2)) {
      context.plan().sites().stream()
          .filter(site -> !site.equals(owner) && !site.equals(to))
          .map(context.sim()::simNode)
          .forEach(
              third ->
                  context.fault(
                      "a killed node: " + third.name(),
                      Duration.ofSeconds(15),
                      third::kill,
                      third::start));
    }
    context.later(
        context.upTo(Duration.ofSeconds(5)), () -> context.submit(Command.Failover.to(to)));
  }

  /**
   * The owner is cut off and keeps taking writes. Its BMC answers again before anything else does.
   */
  private static void longPartition(FaultContext context) {
    SiteName owner = context.owner().orElse(context.site());
    SimWorld world = context.sim().world();
    SimNode simNode = context.sim().simNode(owner);
    Duration dark = context.upTo(Duration.ofSeconds(40));
    Duration length = dark.plusSeconds(8);
    context.fault(
        "a node cut off from the store: " + owner,
        length,
        () -> simNode.setCutOff(true),
        () -> simNode.setCutOff(false));
    for (SimHost other : world.hosts()) {
      if (!other.name().equals(owner)) {
        context.fault(
            "broken link between " + owner + " and " + other.name(),
            length,
            () -> world.setLinkBroken(owner, other.name(), true),
            () -> world.setLinkBroken(owner, other.name(), false));
      }
    }
    SimInstance instance = world.at(context.plan().name(), owner);
    context.breakDevice(instance, Target.PROBE, DeviceBehavior.DARK, length);
    context.breakDevice(instance, PlanTemplate.BMC, DeviceBehavior.DARK, dark);
    context.later(
        context.upTo(length),
        () ->
            context.submit(
                context.plan().name(),
                context.sim().simNode(Simulation.WITNESS),
                Command.Failover.to(context.siteOtherThan(owner))));
    context.sim().timeline().run(length);
  }

  /** If the owner is also cut off, its standbys go on saying that they stream. */
  private static void refusedLogins(FaultContext context) {
    SiteName owner = context.owner().orElse(context.site());
    SimDatabase database = context.sim().world().at(context.plan().name(), owner).database();
    context.fault(
        "refused logins at " + owner,
        context.upTo(Duration.ofSeconds(50)),
        () -> database.setRefusingLogins(true),
        () -> database.setRefusingLogins(false));
    if (context.oneIn(2)) {
      longPartition(context);
    }
  }

  private static void fullDisk(FaultContext context) {
    SimDatabase database = context.instance().database();
    context.fault(
        "a full disk of " + context.instance(),
        () -> database.setDiskFull(true),
        () -> database.setDiskFull(false));
  }

  private static void oneWayPartition(FaultContext context) {
    boolean outward = context.oneIn(2);
    Consumer<Boolean> direction = outward ? context.host()::setSends : context.host()::setReceives;
    context.fault(
        "nothing " + (outward ? "leaves " : "reaches ") + context.site(),
        () -> direction.accept(false),
        () -> direction.accept(true));
  }

  private static void brokenLink(FaultContext context) {
    SiteName other = context.siteOtherThan(context.site());
    SimWorld world = context.sim().world();
    context.fault(
        "broken link between " + context.site() + " and " + other,
        () -> world.setLinkBroken(context.site(), other, true),
        () -> world.setLinkBroken(context.site(), other, false));
  }

  private static void faultyDevice(FaultContext context) {
    List<TargetName> targets = new ArrayList<>(List.of(Target.PROBE));
    targets.addAll(context.plan().targets(context.site()));
    context.breakDevice(
        context.instance(),
        context.pick(targets),
        context.pick(DEVICE_FAULTS),
        context.randomDuration());
  }

  private static void faultyFences(FaultContext context, SimInstance instance, Duration length) {
    DeviceBehavior behavior =
        context.pick(List.of(DeviceBehavior.DARK, DeviceBehavior.REFUSING, DeviceBehavior.DEAF));
    FENCES.forEach(target -> context.breakDevice(instance, target, behavior, length));
  }

  /**
   * Its node and all its devices fall silent, while its database and its standbys' streams go on.
   */
  static void hideFromLeader(FaultContext context, SimInstance instance, Duration length) {
    SimNode simNode = context.sim().simNode(instance.site());
    context.fault("a killed node: " + simNode.name(), length, simNode::kill, simNode::start);
    Stream.concat(FENCES.stream(), Stream.of(Target.PROBE))
        .forEach(target -> context.breakDevice(instance, target, DeviceBehavior.DARK, length));
  }

  private static void brokenStart(FaultContext context) {
    SimInstance instance = context.instance();
    context.fault(
        "no start as a standby of " + instance,
        () -> instance.database().setStandbyStartBroken(true),
        () -> {
          instance.database().setStandbyStartBroken(false);
          if (!instance.database().isConfiguredAsPrimary()) {
            instance.startIfPermitted();
          }
        });
  }

  private static void crashedDatabase(FaultContext context) {
    SimDatabase database = context.instance().database();
    context.fault(
        "crash of " + context.instance(),
        () -> database.setRunning(false),
        context.instance()::startIfPermitted);
  }

  /**
   * A standby loses its data, and an operator builds it again. If the other faults defeat that, it
   * is restored by hand in the end.
   */
  private static void replacedDisk(FaultContext context) {
    SimInstance instance = context.instance();
    SimDatabase database = instance.database();
    SimDatabase owner =
        context
            .sim()
            .state(instance.plan())
            .filter(state -> state.phase() == Phase.ACTIVE && state.operation() == null)
            .map(state -> context.sim().world().at(instance.plan(), state.upstream()).database())
            .orElse(database);
    if (owner.equals(database) || !owner.isPrimary() || database.isConfiguredAsPrimary()) {
      return;
    }
    context.fault(
        "an empty disk at " + instance,
        database::erase,
        () -> {
          database.fillFrom(owner);
          instance.startIfPermitted();
        });
    context.later(
        context.upTo(Duration.ofSeconds(4)),
        () -> context.submit(Command.ReturnToStandby.at(instance.site())));
  }

  /** The preparation and the stop take seconds, so that other faults fall into them. */
  private static void busyOwner(FaultContext context) {
    SiteName owner = context.owner().orElse(context.site());
    SimSwitchover work = context.sim().world().at(context.plan().name(), owner).switchover();
    work.setCallsToFlush(context.upTo(10));
    work.setCallsToStop(context.upTo(4));
    work.setUnreplicatedData(context.oneIn(2));
    context.submit(Command.Failover.to(context.siteOtherThan(owner)).withPlanned(true));
    if (context.oneIn(3)) {
      context.sim().timeline().run(context.upTo(Duration.ofSeconds(10)));
      context.fault(
          "a stuck archive at " + owner,
          () -> work.setArchiveStuck(true),
          () -> work.setArchiveStuck(false));
    }
  }

  private static void brokenReplication(FaultContext context) {
    SimDatabase database = context.instance().database();
    context.fault(
        "broken replication of " + context.instance(),
        () -> database.setReplicationBroken(true),
        () -> database.setReplicationBroken(false));
    if (context.oneIn(2)) {
      context.later(
          context.upTo(Duration.ofSeconds(1)),
          () -> context.submit(Command.Failover.to(context.site()).withPlanned(true)));
    }
  }

  /** The owner goes dark, is given up, and comes back with its primary running. */
  private static void darkSite(FaultContext context) {
    SimHost host = context.sim().world().host(context.owner().orElse(context.site()));
    context.fault(
        "blackout of " + host.name(),
        context.upTo(Duration.ofSeconds(15)).plusSeconds(4),
        host::cutMains,
        host::restoreMains);
    SiteName to = context.siteOtherThan(host.name());
    context.later(
        context.upTo(Duration.ofSeconds(4)),
        () ->
            context.submit(
                context.plan().name(),
                context.sim().simNode(Simulation.WITNESS),
                Command.Failover.to(to)
                    .withAcceptDataLoss(true)
                    .withAttestation(
                        host.isUp() ? List.of() : List.of(host.name()), "it is dark")));
    if (context.plan().sites().size() > 2 && context.oneIn(2)) {
      context.later(
          context.upTo(Duration.ofSeconds(10)),
          () -> RandomCommits.dropSite(context, host.name(), to));
      if (context.oneIn(2)) {
        context.later(
            context.upTo(Duration.ofSeconds(8)),
            () -> RandomCommands.decommissionIfDown(context, host));
      }
    }
  }

  /**
   * The owner cannot be fenced, but its node is live. Other plans on its dead-man switch must not
   * keep renewing it.
   */
  private static void unfenceableOwnerWithLiveNode(FaultContext context) {
    SiteName owner = context.owner().orElse(context.site());
    SimInstance instance = context.sim().world().at(context.plan().name(), owner);
    Duration length = context.upTo(Duration.ofSeconds(30)).plusSeconds(10);
    faultyFences(context, instance, length);
    context.breakDevice(instance, Target.PROBE, DeviceBehavior.DARK, length);
    SiteName to = context.siteOtherThan(owner);
    // A planned failover stops relying on a shared dead-man switch. So an unplanned one that
    // replaces it must not wait for that switch.
    if (context.oneIn(3)) {
      context.submit(Command.Failover.to(to).withPlanned(true));
      context.sim().timeline().run(context.upTo(Duration.ofSeconds(4)));
    }
    context.submit(Command.Failover.to(to).withAcceptDataLoss(true));
    context.sim().timeline().run(context.upTo(length));
  }

  /**
   * The owner is partitioned and no fence works. Only its dead-man switch, if it has one, can stop
   * it.
   */
  static void unfenceablePartitionedOwner(FaultContext context) {
    PlanTemplate plan = context.injector().plans().get(0);
    SiteName owner =
        context.sim().state().map(state -> state.ownership().owner()).orElse(context.site());
    SimInstance instance = context.sim().world().at(plan.name(), owner);
    Duration length = context.upTo(Duration.ofSeconds(30)).plusSeconds(20);
    context.fault(
        "partition of " + owner,
        length,
        () -> instance.host().setPartitioned(true),
        () -> instance.host().setPartitioned(false));
    faultyFences(context, instance, length);
    // The later it slows down, the longer its last renewal keeps the host running.
    Duration after =
        context
            .sim()
            .state()
            .map(state -> state.plan().fencing().selfFence().after())
            .orElse(Duration.ZERO);
    if (!context.oneIn(4)) {
      Duration delay = after.minus(context.upTo(Duration.ofSeconds(3)));
      context.later(
          delay.isNegative() ? Duration.ZERO : delay,
          () -> context.breakDevice(instance, PlanTemplate.DEADMAN, DeviceBehavior.SLOW, length));
    }
    if (context.oneIn(2)) {
      context.commit(plan, "after=4", "expires=3");
    }
    context.submit(
        plan.name(),
        context.sim().simNode(Simulation.WITNESS),
        Command.Failover.to(context.siteOtherThan(owner)).withAcceptDataLoss(true));
    context.sim().timeline().run(context.upTo(length));
  }
}
