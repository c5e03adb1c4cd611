package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.Node;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * New nodes start on a store in format 1. The test makes one by rewriting the records of a stopped
 * cluster, and plays a running older node by writing its heartbeats.
 */
class UpgradeTest {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");
  private static final NodeName OWNERS_NODE = new NodeName("dc1");
  private static final PlanName CRM = new PlanName("crm");
  private static final List<PlanName> PLANS = List.of(PlanTemplate.PLAN, CRM);
  private static final String FORMAT_ONE = "{\"format\":1,";
  private static final String OLD_HEARTBEAT =
      """
      {"format":1,"value":{"incarnation":"old","sent":%d,"may_lead":true,"reads":1,\
      "remembered":{},"checks_late":0,"halted":{},"awaited":[]}}""";

  private Simulation sim;
  private String storeId;
  private List<PlanState> statesBefore;
  private int callsBefore;
  private boolean oldNodeRuns = true;

  @Test
  void stoppingAllNodesAndStartingThemUpgradesAtOnceAndChangesNoDevice() {
    stopAnOlderCluster("after=4");
    runSeconds(120);

    sim.simNodes().forEach(SimNode::start);

    runSeconds(3);
    assertUpgradedWithTheOwnerUntouched();
    assertThat(sim.store().entries())
        .extracting(Store.Entry::key)
        .noneMatch(key -> key.startsWith("live/survey") || key.startsWith("live/exam"));
  }

  @Test
  void theUpgradeIsFinishedAfterEveryNodeHasCrashedAtAnyOfItsWrites() {
    int crashesBetweenPlans = 0;
    boolean finished = false;
    for (int writes = 1; !finished; writes++) {
      stopAnOlderCluster("after=40");
      long crashAt = sim.store().revision() + writes;
      sim.simNodes().forEach(SimNode::start);
      assertThat(
              sim.timeline().runUntil(() -> sim.store().revision() >= crashAt, Node.STOP_TIMEOUT))
          .isTrue();
      sim.simNodes().forEach(SimNode::kill);
      long migrated = PLANS.stream().filter(this::isMigrated).count();
      finished = migrated == PLANS.size();
      crashesBetweenPlans += migrated == 1 ? 1 : 0;

      sim.simNodes().forEach(SimNode::start);

      runSeconds(8);
      assertUpgradedWithTheOwnerUntouched();
    }
    assertThat(crashesBetweenPlans).isPositive();
  }

  @Test
  void newNodesOnlyAnswerLeasesWhileAnOlderNodeRuns() {
    stopAnOlderCluster("after=4");
    startAllButAnOlder(Simulation.WITNESS);
    runSeconds(60);

    assertThat(sim.leader()).isEmpty();
    assertThat(node(DC1).cluster().upgradeWaitsFor()).containsExactly(Simulation.WITNESS);
    assertThat(node(DC1).cluster().storeTrouble()).contains("older Fenceline: witness");
    var lease = sim.lease(node(DC2), DC1);
    CompletableFuture<Reply> refused = sim.submit(node(DC1), Command.Failover.to(DC2));
    runSeconds(10);
    assertThat(lease.getNow(null).active()).isTrue();
    assertThatThrownBy(() -> refused.getNow(null))
        .hasMessageContainingAll("older Fenceline: witness", "Nothing was done");
    assertThat(sim.store().entries())
        .filteredOn(entry -> entry.key().startsWith(StoreKeys.LIVE))
        .allSatisfy(entry -> assertThat(entry.value()).startsWith(FORMAT_ONE));

    oldNodeRuns = false;
    sim.simNode(Simulation.WITNESS).start();
    runSeconds(3);
    assertUpgradedWithTheOwnerUntouched();
    assertThat(node(DC1).cluster().upgradeWaitsFor()).isEmpty();
  }

  @Test
  void aWaitingOwnerIsNotFencedByRestartsOfItsNodeButIsOnceItLosesTheStore() {
    stopAnOlderCluster("after=4");
    startAllButAnOlder(Simulation.WITNESS);
    for (int restart = 0; restart < 5; restart++) {
      assertThat(sim.timeline().runUntil(sim.simNode(DC1).stop()::isDone, Node.STOP_TIMEOUT))
          .isTrue();
      sim.simNode(DC1).start();
      runSeconds(10);
    }
    assertThat(sim.world().at(PlanTemplate.PLAN, DC1).acceptsWrites()).isTrue();

    sim.simNode(DC1).setCutOff(true);
    runSeconds(8);
    assertThat(sim.world().at(PlanTemplate.PLAN, DC1).acceptsWrites()).isFalse();
  }

  @Test
  void aWaitingOwnerThatWasLeftArmedKeepsItsPromiseToFenceItself() {
    startArmedCluster("after=4");
    sim.simNodes().forEach(SimNode::kill);
    rewriteStoreInFormatOne();
    startAllButAnOlder(Simulation.WITNESS);

    runSeconds(4);

    assertThat(sim.monitor().calls().stream().skip(callsBefore))
        .anyMatch(
            call ->
                call.action() == Action.FENCE
                    && call.site().equals(DC1)
                    && call.target().name().equals(PlanTemplate.DATABASE));
  }

  @Test
  void aStoppedOlderNodeIsWaitedForFifteenSecondsInWhichTheStoreIsReachable() {
    stopAnOlderCluster("after=40");
    startAllButAnOlder(Simulation.WITNESS);
    oldNodeRuns = false;
    sim.setQuorum(false);
    runSeconds(30);
    sim.setQuorum(true);

    runSeconds(13);
    assertThat(storeRecord().format()).isEqualTo(1);
    runSeconds(7);
    assertUpgradedWithTheOwnerUntouched();
  }

  @Test
  void anOlderOwnerThatWasLeftArmedIsWaitedForUntilItWouldHaveFencedItself() {
    startArmedCluster("after=40");
    sim.simNodes().forEach(SimNode::kill);
    rewriteStoreInFormatOne();
    startAllButAnOlder(OWNERS_NODE);
    oldNodeRuns = false;

    runSeconds(50);
    assertThat(storeRecord().format()).isEqualTo(1);
    runSeconds(8);
    assertThat(storeRecord().format()).isEqualTo(RecordCodec.FORMAT);
  }

  private void assertUpgradedWithTheOwnerUntouched() {
    assertThat(storeRecord()).isEqualTo(new StoreRecord(storeId, RecordCodec.FORMAT));
    assertThat(PLANS).allMatch(this::isMigrated);
    for (PlanState before : statesBefore) {
      PlanState now = sim.store().planState(before.plan().name());
      assertThat(now.plan()).isEqualTo(before.plan());
      assertThat(now.ownership()).isEqualTo(before.ownership());
      assertThat(sim.world().at(before.plan().name(), DC1).acceptsWrites()).isTrue();
    }
    assertThat(arming().stage()).isEqualTo(ArmingRecord.Stage.ARMED);
    assertThat(sim.monitor().calls().stream().skip(callsBefore))
        .isNotEmpty()
        .noneMatch(call -> call.action() == Action.FENCE || call.action() == Action.UNFENCE);
  }

  private void startArmedCluster(String selfFenceAfter) {
    sim = new Simulation(1, PlanTemplate.DEFAULT.sites());
    sim.deploy(CRM, DC1);
    sim.repository()
        .commit(
            List.of(
                PlanTemplate.DEFAULT
                    .with(List.of("self_fence=backed", "expires=20", selfFenceAfter))
                    .plan(),
                PlanTemplate.DEFAULT
                    .with(List.of("name=crm", "dc1.targets=db,edge", "dc2.targets=db,edge"))
                    .plan()));
    sim.simNodes().forEach(SimNode::start);
    runSeconds(15);
    assertThat(arming().stage()).isEqualTo(ArmingRecord.Stage.ARMED);
    callsBefore = sim.monitor().calls().size();
  }

  private void stopAnOlderCluster(String selfFenceAfter) {
    startArmedCluster(selfFenceAfter);
    for (SimNode simNode : sim.simNodes()) {
      assertThat(sim.timeline().runUntil(simNode.stop()::isDone, Node.STOP_TIMEOUT)).isTrue();
    }
    rewriteStoreInFormatOne();
  }

  private void rewriteStoreInFormatOne() {
    runSeconds(1);
    storeId = storeRecord().id();
    statesBefore = PLANS.stream().map(sim.store()::planState).toList();
    for (PlanState state : statesBefore) {
      write(StoreKeys.planState(state.plan().name()), RecordCodec.encode(state));
      write(StoreKeys.definition(state.plan().name()), null);
    }
    for (Store.Entry entry : sim.store().entries()) {
      if (!entry.key().startsWith("history/")) {
        write(
            entry.key(),
            entry
                .value()
                .replaceFirst("[0-9]+", "1")
                .replaceAll(",\"format\":[0-9]+", "")
                .replaceAll("\"reads\":[0-9]+", "\"reads\":1"));
      }
    }
    for (String kind : List.of("surveys", "survey-results", "exams", "exam-results")) {
      write(StoreKeys.LIVE + kind + "/0123456789abcdef", FORMAT_ONE + "\"value\":{}}");
    }
  }

  private void startAllButAnOlder(NodeName old) {
    sim.timeline()
        .every(
            Heartbeat.INTERVAL,
            () -> {
              if (oldNodeRuns) {
                write(StoreKeys.heartbeat(old), OLD_HEARTBEAT.formatted(sim.store().revision()));
              }
            });
    runSeconds(1);
    sim.simNodes().stream().filter(simNode -> !simNode.name().equals(old)).forEach(SimNode::start);
    runSeconds(2);
  }

  private boolean isMigrated(PlanName plan) {
    String state = sim.store().entry(StoreKeys.planState(plan)).orElseThrow().value();
    return state.startsWith("{\"format\":2,\"value\":{\"plan_hash\":");
  }

  private void write(String key, String value) {
    sim.store()
        .commit(new Transaction(List.of(), List.of(new Transaction.Write(key, value))))
        .join();
  }

  private StoreRecord storeRecord() {
    return RecordCodec.decode(sim.store().entry(StoreKeys.STORE).orElseThrow(), StoreRecord.class)
        .value();
  }

  private ArmingRecord arming() {
    return RecordCodec.decode(
            sim.store().entry(StoreKeys.armed(PlanTemplate.PLAN)).orElseThrow(), ArmingRecord.class)
        .value();
  }

  private Node node(SiteName site) {
    return sim.simNode(site).node().orElseThrow();
  }

  private void runSeconds(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }
}
