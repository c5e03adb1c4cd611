package io.fenceline.sim.scenario;

import io.fenceline.engine.Node;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.sim.SimLocalRelax;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimCopy;
import io.fenceline.sim.world.SimHost;
import io.fenceline.sim.world.SimInstance;
import io.fenceline.sim.world.SimRoutes;
import java.util.Locale;

/** The steps that change the world behind the nodes' backs. */
final class FaultSteps {
  private FaultSteps() {}

  static void apply(Simulation sim, StepWords words) {
    switch (words.verb()) {
      case "node" -> node(sim, words);
      case "store" -> store(sim, words);
      case "git" -> sim.repository().setReachable(words.at(1).equals("up"));
      case "device" ->
          sim.world()
              .at(PlanTemplate.PLAN, words.site())
              .setBehavior(
                  new TargetName(words.at(2)),
                  DeviceBehavior.valueOf(words.at(3).toUpperCase(Locale.ROOT)));
      case "bmc" ->
          sim.world().host(words.site()).setBmcOf(sim.world().host(new SiteName(words.at(2))));
      case "relax-locally" ->
          SimLocalRelax.begin(
              sim,
              sim.world().at(PlanTemplate.PLAN, words.site()),
              words.seconds("for").orElseThrow());
      case "copy" -> copy(sim.world().at(PlanTemplate.PLAN, words.site()).copy(), words);
      case "pooler" -> pooler(sim.world().routes(PlanTemplate.PLAN), words);
      case "site" -> site(sim.world().at(PlanTemplate.PLAN, words.site()), words.at(2));
      default -> throw unknown(words.verb());
    }
  }

  private static void node(Simulation sim, StepWords words) {
    SimNode simNode =
        sim.simNode(
            words.at(1).equals("leader") ? sim.leader().orElseThrow() : new NodeName(words.at(1)));
    switch (words.at(2)) {
      case "starts" -> simNode.start();
      case "dies" -> simNode.kill();
      case "stops" -> sim.timeline().runUntil(simNode.stop()::isDone, Node.STOP_TIMEOUT);
      case "freezes" -> simNode.setFrozen(true);
      case "thaws" -> simNode.setFrozen(false);
      case "loses-store" -> simNode.setCutOff(true);
      case "regains-store" -> simNode.setCutOff(false);
      case "cannot-write" -> simNode.setWritesBlocked(true);
      case "fills-disk" -> simNode.setDiskFull(true);
      case "frees-disk" -> simNode.setDiskFull(false);
      case "loses-journal" -> simNode.loseJournal();
      case "steps-clock" -> simNode.stepWallClock(words.seconds("by").orElseThrow());
      case "is-duplicated" -> sim.duplicateNode(simNode.name()).start();
      default -> throw unknown(words.at(2));
    }
  }

  /** Sets how one call of a drill behaves, as in {@code copy dc2 MAKE_COPY fails}. */
  private static void copy(SimCopy copy, StepWords words) {
    Action call = Action.valueOf(words.at(2));
    switch (words.at(3)) {
      case "fails" -> copy.setFailing(call, true);
      case "is-slow" -> copy.setSlow(call, true);
      case "works" -> {
        copy.setFailing(call, false);
        copy.setSlow(call, false);
      }
      default -> throw unknown(words.at(3));
    }
  }

  private static void pooler(SimRoutes routes, StepWords words) {
    switch (words.at(1)) {
      case "stops" -> routes.setPoolerDown(true);
      case "starts" -> routes.setPoolerDown(false);
      case "has-open-transaction" -> routes.setTransactionOpen(true);
      case "is-reset-to" -> routes.resetPooler(new SiteName(words.at(2)));
      default -> throw unknown(words.at(1));
    }
  }

  private static void store(Simulation sim, StepWords words) {
    switch (words.at(1)) {
      case "down" -> sim.setQuorum(false);
      case "up" -> sim.setQuorum(true);
      case "fills-up" -> sim.simNodes().forEach(simNode -> simNode.setWritesBlocked(true));
      case "has-room" -> sim.simNodes().forEach(simNode -> simNode.setWritesBlocked(false));
      case "wiped" -> sim.wipeStore();
      case "wiped-unnoticed" -> sim.restoreStore(MemoryStore.Snapshot.EMPTY, false);
      case "overwritten" -> sim.corrupt(words.at(2), words.at(3));
      default -> throw unknown(words.at(1));
    }
  }

  private static void site(SimInstance instance, String event) {
    SimHost host = instance.host();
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
      case "has-dead-switch" -> host.setDeadmanBroken(true);
      case "has-dirty-cache" -> instance.switchover().setCallsToFlush(12);
      case "replays-a-backlog" -> instance.switchover().setReplayLag(4_000_000, 100_000);
      case "stays-behind" -> instance.switchover().setReplayLag(4_000_000, 0);
      case "stops-slowly" -> instance.switchover().setCallsToStop(12);
      case "has-unlogged-table" -> instance.switchover().setUnreplicatedData(true);
      case "stops-archiving" -> instance.switchover().setArchiveStuck(true);
      case "resumes-archiving" -> instance.switchover().setArchiveStuck(false);
      case "is-miswired" -> host.setMiswired(true);
      case "gets-empty-disk" -> instance.database().erase();
      case "gets-older-data" -> {
        instance.waiveForBrokenAssumption();
        instance.database().restoreOlderCopy();
      }
      case "gets-bad-configuration" -> instance.restarts().setBadConfiguration(true);
      case "will-not-restart" -> instance.restarts().setFailsToStart(true);
      case "raises-connections" -> instance.restarts().configureConnections(200);
      case "lowers-connections" -> instance.restarts().configureConnections(50);
      case "stops-database" -> instance.database().setRunning(false);
      case "starts-database" -> instance.startIfPermitted();
      case "cannot-start-as-standby" -> instance.database().setStandbyStartBroken(true);
      case "can-start-as-standby" -> instance.database().setStandbyStartBroken(false);
      case "refuses-logins" -> instance.database().setRefusingLogins(true);
      case "accepts-logins" -> instance.database().setRefusingLogins(false);
      case "fills-disk" -> instance.database().setDiskFull(true);
      case "frees-disk" -> instance.database().setDiskFull(false);
      case "lags" -> instance.database().setLag(6);
      case "keeps-up" -> instance.database().setLag(0);
      case "reloads-slowly" -> instance.database().commits().setReloadsSlowly(true);
      case "has-setting-cleared" -> instance.database().commits().clearByHand();
      case "stops-replicating" -> instance.database().setReplicationBroken(true);
      case "resumes-replicating" -> instance.database().setReplicationBroken(false);
      default -> throw unknown(event);
    }
  }

  private static IllegalArgumentException unknown(String word) {
    return new IllegalArgumentException("no such step: " + word);
  }
}
