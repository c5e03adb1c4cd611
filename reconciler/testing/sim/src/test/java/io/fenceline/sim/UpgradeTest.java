package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.Node;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.StoreRecord;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import org.junit.jupiter.api.Test;

/**
 * Upgraded nodes beside one of the release before. That one is played by its reports, on a store
 * whose first leader wrote format 1.
 */
class UpgradeTest {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");
  private static final NodeName OWNERS_NODE = new NodeName("dc1");
  private static final String OLD_REPORT =
      """
      {"format":1,"value":{"incarnation":"old","sent":%d,"may_lead":true,"reads":1,\
      "remembered":{},"checks_late":0,"halted":{},"awaited":[]}}""";

  private final Simulation sim = new Simulation(1, PlanTemplate.DEFAULT.sites());
  private long upgradeBegan;
  private boolean oldNodeReports = true;

  @Test
  void anUpgradedOwnerStaysArmedAndWritesNothingThatTheOldNodeCannotRead() {
    upgradeAllBut(Simulation.WITNESS, "after=4");
    pass(60);

    assertThat(sim.leader()).isEmpty();
    assertThat(arming().stage()).isEqualTo(ArmingRecord.Stage.ARMED);
    assertThat(node(DC1).cluster().upgradeWaitsFor()).containsExactly(Simulation.WITNESS);
    CompletableFuture<Reply> refused = sim.submit(node(DC1), Command.Failover.to(DC2));
    pass(10);
    assertThatThrownBy(() -> refused.getNow(null))
        .hasMessageContainingAll("upgraded", "witness", "Nothing was done");

    var unused = sim.simNode(DC1).stop();
    pass(20);
    sim.simNode(DC1).start();
    pass(10);
    assertThat(sim.store().entries())
        .filteredOn(entry -> entry.revision() > upgradeBegan)
        .isNotEmpty()
        .allSatisfy(entry -> assertThat(entry.value()).startsWith("{\"format\":1,"));

    oldNodeReports = false;
    sim.simNode(Simulation.WITNESS).start();
    pass(3);
    assertThat(sim.leader()).isPresent();
    assertThat(node(DC1).cluster().format()).isEqualTo(RecordCodec.FORMAT);
    assertThat(sim.world().at(PlanTemplate.PLAN, DC1).acceptsWrites()).isTrue();
    assertThat(sim.monitor().calls())
        .noneMatch(
            call ->
                call.site().equals(DC1)
                    && call.action() == Action.FENCE
                    && call.target().isFence());
  }

  @Test
  void aSilentOldNodeIsWaitedForOnceAndThenMeetsARecordThatItRefuses() {
    upgradeAllBut(Simulation.WITNESS, "after=40");
    String storeId = storeRecord().id();
    oldNodeReports = false;
    pass(12);
    assertThat(sim.leader()).isEmpty();
    pass(6);
    assertThat(sim.leader()).isPresent();
    assertThat(storeRecord()).isEqualTo(new StoreRecord(storeId, RecordCodec.FORMAT));
    assertThat(sim.store().entry(StoreKeys.STORE).orElseThrow().value())
        .startsWith("{\"format\":" + RecordCodec.FORMAT);

    stopAll();
    oldNodeReports = true;
    sim.simNode(DC1).start();
    pass(3);
    assertThat(sim.leader()).contains(OWNERS_NODE);
    assertThat(node(DC1).cluster().upgradeWaitsFor()).isEmpty();
  }

  @Test
  void aSilentOldOwnerIsWaitedForUntilItWouldHaveFencedItself() {
    upgradeAllBut(OWNERS_NODE, "after=40");
    oldNodeReports = false;
    pass(50);
    assertThat(sim.leader()).isEmpty();
    pass(8);
    assertThat(sim.leader()).isPresent();
  }

  private void upgradeAllBut(NodeName old, String selfFenceAfter) {
    PlanTemplate plan = PlanTemplate.DEFAULT.with(List.of("self_fence=backed", selfFenceAfter));
    sim.repository().commit(List.of(plan.plan()));
    sim.simNodes().forEach(SimNode::start);
    pass(15);
    assertThat(arming().stage()).isEqualTo(ArmingRecord.Stage.ARMED);
    stopAll();

    write(StoreKeys.STORE, "{\"format\":1,\"value\":{\"id\":\"" + storeRecord().id() + "\"}}");
    upgradeBegan = sim.store().revision();
    sim.timeline()
        .every(
            Heartbeat.INTERVAL,
            () -> {
              if (oldNodeReports) {
                write(StoreKeys.heartbeat(old), OLD_REPORT.formatted(sim.store().revision()));
              }
            });
    pass(1);
    sim.simNodes().stream().filter(simNode -> !simNode.name().equals(old)).forEach(SimNode::start);
    pass(2);
  }

  private void stopAll() {
    for (SimNode simNode : sim.simNodes()) {
      assertThat(sim.timeline().runUntil(simNode.stop()::isDone, Node.STOP_TIMEOUT)).isTrue();
    }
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

  private void pass(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }
}
