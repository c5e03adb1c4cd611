package io.fenceline.sim.scenario;

import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.engine.Node;
import io.fenceline.sim.Seat;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import io.fenceline.sim.world.Host;
import io.fenceline.sim.world.Instance;
import java.util.Locale;

/** The steps that change the world behind the nodes' backs. */
final class Happenings {
  private Happenings() {}

  static void cause(Simulation sim, Words words) {
    switch (words.verb()) {
      case "node" -> node(sim, words);
      case "store" -> store(sim, words);
      case "git" -> sim.repository().setReachable(words.at(1).equals("up"));
      case "device" ->
          sim.world()
              .at(Blueprint.PLAN, words.site())
              .setHealth(
                  new TargetName(words.at(2)),
                  Health.valueOf(words.at(3).toUpperCase(Locale.ROOT)));
      case "bmc" ->
          sim.world().host(words.site()).setBmcOf(sim.world().host(new SiteName(words.at(2))));
      case "site" -> site(sim.world().at(Blueprint.PLAN, words.site()), words.at(2));
      default -> throw unknown(words.verb());
    }
  }

  private static void node(Simulation sim, Words words) {
    Seat seat =
        sim.seat(
            words.at(1).equals("leader") ? sim.leader().orElseThrow() : new NodeName(words.at(1)));
    switch (words.at(2)) {
      case "starts" -> seat.start();
      case "dies" -> seat.kill();
      case "stops" -> sim.timeline().runUntil(seat.stop()::isDone, Node.LONGEST_STOP);
      case "freezes" -> seat.setFrozen(true);
      case "thaws" -> seat.setFrozen(false);
      case "loses-store" -> seat.setCutOff(true);
      case "regains-store" -> seat.setCutOff(false);
      case "cannot-write" -> seat.setMute(true);
      case "loses-journal" -> seat.loseJournal();
      case "is-duplicated" -> sim.impostor(seat.name()).start();
      default -> throw unknown(words.at(2));
    }
  }

  private static void store(Simulation sim, Words words) {
    switch (words.at(1)) {
      case "down" -> sim.setQuorum(false);
      case "up" -> sim.setQuorum(true);
      case "fills-up" -> sim.seats().forEach(seat -> seat.setMute(true));
      case "has-room" -> sim.seats().forEach(seat -> seat.setMute(false));
      case "wiped" -> sim.wipeStore();
      case "overwritten" -> sim.damage(words.at(2), words.at(3));
      default -> throw unknown(words.at(1));
    }
  }

  private static void site(Instance instance, String event) {
    Host host = instance.host();
    switch (event) {
      case "loses-mains" -> host.cutMains();
      case "regains-mains" -> host.restoreMains();
      case "crashes" -> host.setPower(false, false);
      case "is-switched-on" -> host.setPower(true, false);
      case "is-cut-off" -> host.setPartitioned(true);
      case "is-reconnected" -> host.setPartitioned(false);
      case "is-promoted-by-hand" -> instance.promoteByHand();
      case "is-demoted-by-hand" -> instance.demoteByHand();
      case "has-port-shut" -> instance.setPortShut(true);
      case "is-flushed" -> instance.flushFirewall();
      case "has-fixed-policy" -> host.setPolicyFixed(true);
      case "has-dead-switch" -> host.setSwitchDead(true);
      case "is-miswired" -> host.setMiswired(true);
      case "stops-database" -> instance.database().setRunning(false);
      case "starts-database" -> instance.startIfPermitted();
      case "stops-replicating" -> instance.database().setReplicationBroken(true);
      case "resumes-replicating" -> instance.database().setReplicationBroken(false);
      default -> throw unknown(event);
    }
  }

  private static IllegalArgumentException unknown(String word) {
    return new IllegalArgumentException("no such step: " + word);
  }
}
