package io.fenceline.sim.storm;

import io.fenceline.core.command.Command;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.plan.TargetName;
import io.fenceline.sim.Seat;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Database;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Instance;
import io.fenceline.sim.world.World;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Consumer;

/** Faults of power, networks, devices and databases. */
final class SiteFaults {
  static final List<Act> ALL =
      List.of(
          new Act(
              "a blackout",
              turn ->
                  turn.fault(
                      "blackout of " + turn.site(),
                      turn.host()::cutMains,
                      turn.host()::restoreMains)),
          new Act(
              "a partition",
              turn ->
                  turn.fault(
                      "partition of " + turn.site(),
                      () -> turn.host().setPartitioned(true),
                      () -> turn.host().setPartitioned(false))),
          new Act("a short power cut", SiteFaults::shortPowerCut),
          new Act("a host switched on by hand", SiteFaults::switchedOnByHand),
          new Act("a standby that falls behind another", SiteFaults::unevenStandbys),
          new Act("an owner that is cut off and writes on", SiteFaults::longPartition),
          new Act("a one-way partition", SiteFaults::oneWay),
          new Act("a broken link", SiteFaults::brokenLink),
          new Act(
              "a flushed firewall",
              turn -> {
                turn.note("firewall flush of " + turn.instance());
                turn.instance().flushFirewall();
              }),
          new Act("a sick device", SiteFaults::sickDevice),
          new Act(
              "a site of sick devices", turn -> sickDevices(turn, turn.instance(), turn.aWhile())),
          new Act("a crashed database", SiteFaults::crashedDatabase),
          new Act("broken replication", SiteFaults::brokenReplication),
          new Act("a dark site that returns", SiteFaults::darkSite),
          new Act("an owner that is cut off and cannot stop", SiteFaults::siege),
          new Act("a revoked plan that cannot stop, on a host that reports", SiteFaults::holdout));

  private static final List<Health> SICKNESSES =
      List.of(
          Health.DARK,
          Health.REFUSING,
          Health.DEAF,
          Health.SLOW,
          Health.TARDY,
          Health.MUTE,
          Health.FLAKY);
  private static final List<TargetName> FENCES =
      List.of(Blueprint.DATABASE, Blueprint.BMC, Blueprint.PORT, Blueprint.DISK);

  private SiteFaults() {}

  /** The owner reads as off when a failover is accepted, and may be running again by the revoke. */
  private static void shortPowerCut(Turn turn) {
    Host host = turn.sim().world().host(turn.owner().orElse(turn.site()));
    SiteName to = turn.siteOtherThan(host.name());
    turn.fault(
        "power cut of " + host.name(),
        turn.upTo(Duration.ofSeconds(2)),
        () -> host.setPower(false, false),
        host::followRestorePolicy);
    if (turn.oneIn(2)) {
      turn.sicken(
          turn.sim().world().at(turn.plan().name(), to),
          Blueprint.SHIELD,
          Health.TARDY,
          turn.aWhile());
    }
    turn.submit(new Command.Failover(to, false, false, null, true, List.of(), ""));
    turn.sim().timeline().run(turn.upTo(Duration.ofSeconds(10)));
  }

  /** The owner is powered off for a failover, and someone switches it on again. */
  private static void switchedOnByHand(Turn turn) {
    SiteName owner = turn.owner().orElse(turn.site());
    Seat seat = turn.sim().seat(owner);
    Host host = turn.sim().world().host(owner);
    turn.fault("a killed node: " + owner, Duration.ofSeconds(8), seat::kill, seat::start);
    turn.later(
        Duration.ofSeconds(3),
        () -> turn.submit(Command.Failover.unplanned(turn.siteOtherThan(owner))));
    turn.later(
        turn.upTo(Duration.ofSeconds(8)).plusSeconds(3),
        () -> {
          turn.note(owner + " is switched on by hand");
          host.setPower(true, false);
        });
    turn.sim().timeline().run(turn.upTo(Duration.ofSeconds(20)));
  }

  /** The owner dies just after one standby has stopped receiving, and that one is promoted. */
  private static void unevenStandbys(Turn turn) {
    SiteName owner = turn.owner().orElse(turn.site());
    SiteName to = turn.siteOtherThan(owner);
    Database behind = turn.sim().world().at(turn.plan().name(), to).database();
    Host host = turn.sim().world().host(owner);
    turn.fault(
        "broken replication of " + to,
        Duration.ofSeconds(1),
        () -> behind.setReplicationBroken(true),
        () -> behind.setReplicationBroken(false));
    turn.sim().timeline().run(Duration.ofMillis(900));
    turn.fault(
        "power cut of " + owner, () -> host.setPower(false, false), host::followRestorePolicy);
    if (turn.oneIn(2)) {
      turn.plan().sites().stream()
          .filter(site -> !site.equals(owner) && !site.equals(to))
          .map(turn.sim()::seat)
          .forEach(
              third ->
                  turn.fault(
                      "a killed node: " + third.name(),
                      Duration.ofSeconds(15),
                      third::kill,
                      third::start));
    }
    turn.later(turn.upTo(Duration.ofSeconds(5)), () -> turn.submit(Command.Failover.unplanned(to)));
  }

  /** Its BMC answers again before anything else does. */
  private static void longPartition(Turn turn) {
    SiteName owner = turn.owner().orElse(turn.site());
    World world = turn.sim().world();
    Seat seat = turn.sim().seat(owner);
    Duration dark = turn.upTo(Duration.ofSeconds(40));
    Duration length = dark.plusSeconds(8);
    turn.fault(
        "a node cut off from the store: " + owner,
        length,
        () -> seat.setCutOff(true),
        () -> seat.setCutOff(false));
    for (Host other : world.hosts()) {
      if (!other.name().equals(owner)) {
        turn.fault(
            "broken link between " + owner + " and " + other.name(),
            length,
            () -> world.setLinkBroken(owner, other.name(), true),
            () -> world.setLinkBroken(owner, other.name(), false));
      }
    }
    Instance instance = world.at(turn.plan().name(), owner);
    turn.sicken(instance, Target.PROBE, Health.DARK, length);
    turn.sicken(instance, Blueprint.BMC, Health.DARK, dark);
    turn.later(
        turn.upTo(length),
        () ->
            turn.submit(
                turn.plan().name(),
                turn.sim().seat(Simulation.WITNESS),
                Command.Failover.unplanned(turn.siteOtherThan(owner))));
    turn.sim().timeline().run(length);
  }

  private static void oneWay(Turn turn) {
    boolean outward = turn.oneIn(2);
    Consumer<Boolean> direction = outward ? turn.host()::setSends : turn.host()::setReceives;
    turn.fault(
        "nothing " + (outward ? "leaves " : "reaches ") + turn.site(),
        () -> direction.accept(false),
        () -> direction.accept(true));
  }

  private static void brokenLink(Turn turn) {
    SiteName other = turn.siteOtherThan(turn.site());
    World world = turn.sim().world();
    turn.fault(
        "broken link between " + turn.site() + " and " + other,
        () -> world.setLinkBroken(turn.site(), other, true),
        () -> world.setLinkBroken(turn.site(), other, false));
  }

  private static void sickDevice(Turn turn) {
    List<TargetName> targets = new ArrayList<>(List.of(Target.PROBE));
    targets.addAll(turn.plan().targets(turn.site()));
    turn.sicken(turn.instance(), turn.pick(targets), turn.pick(SICKNESSES), turn.aWhile());
  }

  private static void sickDevices(Turn turn, Instance instance, Duration length) {
    Health health = turn.pick(List.of(Health.DARK, Health.REFUSING, Health.DEAF));
    FENCES.forEach(target -> turn.sicken(instance, target, health, length));
  }

  private static void crashedDatabase(Turn turn) {
    Database database = turn.instance().database();
    turn.fault(
        "crash of " + turn.instance(),
        () -> database.setRunning(false),
        turn.instance()::startIfPermitted);
  }

  private static void brokenReplication(Turn turn) {
    Database database = turn.instance().database();
    turn.fault(
        "broken replication of " + turn.instance(),
        () -> database.setReplicationBroken(true),
        () -> database.setReplicationBroken(false));
    if (turn.oneIn(2)) {
      turn.later(
          turn.upTo(Duration.ofSeconds(1)),
          () ->
              turn.submit(
                  new Command.Failover(turn.site(), true, false, null, false, List.of(), "")));
    }
  }

  /** The owner goes dark, is given up, and comes back with its primary running. */
  private static void darkSite(Turn turn) {
    Host host = turn.sim().world().host(turn.owner().orElse(turn.site()));
    turn.fault(
        "blackout of " + host.name(),
        turn.upTo(Duration.ofSeconds(15)).plusSeconds(4),
        host::cutMains,
        host::restoreMains);
    SiteName to = turn.siteOtherThan(host.name());
    turn.later(
        turn.upTo(Duration.ofSeconds(4)),
        () ->
            turn.submit(
                turn.plan().name(),
                turn.sim().seat(Simulation.WITNESS),
                new Command.Failover(
                    to,
                    false,
                    false,
                    null,
                    true,
                    host.isUp() ? List.of() : List.of(host.name()),
                    "it is dark")));
    if (turn.plan().sites().size() > 2 && turn.oneIn(2)) {
      turn.later(turn.upTo(Duration.ofSeconds(10)), () -> Commits.dropSite(turn, host.name(), to));
      if (turn.oneIn(2)) {
        turn.later(turn.upTo(Duration.ofSeconds(8)), () -> Orders.decommissionIfDown(turn, host));
      }
    }
  }

  /** The other plans on its switch could go on renewing that for ever. */
  private static void holdout(Turn turn) {
    SiteName owner = turn.owner().orElse(turn.site());
    Instance instance = turn.sim().world().at(turn.plan().name(), owner);
    Duration length = turn.upTo(Duration.ofSeconds(30)).plusSeconds(10);
    sickDevices(turn, instance, length);
    turn.sicken(instance, Target.PROBE, Health.DARK, length);
    SiteName to = turn.siteOtherThan(owner);
    // A planned failover lets go of a shared switch, so what replaces it must not wait for that.
    if (turn.oneIn(3)) {
      turn.submit(new Command.Failover(to, true, false, null, false, List.of(), ""));
      turn.sim().timeline().run(turn.upTo(Duration.ofSeconds(4)));
    }
    turn.submit(new Command.Failover(to, false, false, null, true, List.of(), ""));
    turn.sim().timeline().run(turn.upTo(length));
  }

  /** Only the dead-man switch, if there is one, can end this. */
  static void siege(Turn turn) {
    Blueprint plan = turn.storm().plans().get(0);
    SiteName owner = turn.sim().state().map(state -> state.ownership().owner()).orElse(turn.site());
    Instance instance = turn.sim().world().at(plan.name(), owner);
    Duration length = turn.upTo(Duration.ofSeconds(30)).plusSeconds(20);
    turn.fault(
        "partition of " + owner,
        length,
        () -> instance.host().setPartitioned(true),
        () -> instance.host().setPartitioned(false));
    sickDevices(turn, instance, length);
    // The later it slows down, the longer its last renewal keeps the host running.
    Duration after =
        turn.sim()
            .state()
            .map(state -> state.plan().fencing().selfFence().after())
            .orElse(Duration.ZERO);
    if (!turn.oneIn(4)) {
      Duration delay = after.minus(turn.upTo(Duration.ofSeconds(3)));
      turn.later(
          delay.isNegative() ? Duration.ZERO : delay,
          () -> turn.sicken(instance, Blueprint.SWITCH, Health.SLOW, length));
    }
    if (turn.oneIn(2)) {
      turn.commit(plan, "after=4", "expires=3");
    }
    turn.submit(
        plan.name(),
        turn.sim().seat(Simulation.WITNESS),
        new Command.Failover(turn.siteOtherThan(owner), false, false, null, true, List.of(), ""));
    turn.sim().timeline().run(turn.upTo(length));
  }
}
