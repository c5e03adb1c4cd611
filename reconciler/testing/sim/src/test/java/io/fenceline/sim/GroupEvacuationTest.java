package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** Evacuations of plans that share a host's BMC. */
class GroupEvacuationTest extends EvacuationFixture {
  private static final List<String> HOST =
      List.of(
          "name=erp depends_on=crm shared=true",
          "name=crm shared=true",
          "name=wiki shared=true tier=tin");

  /** Only the BMC can then prove anything. */
  private void loseTheNode() {
    sim.simNode(DC1).kill();
    runSeconds(5);
  }

  @Test
  void theyAreRevokedTogetherAndPromotedOneByOne() {
    adopt(HOST);
    loseTheNode();
    assertThat(results(evacuate("dry-run")))
        .containsExactly("crm READY", "wiki READY", "erp READY");

    assertThat(evacuate("parallel=1").state()).isEqualTo(State.COMPLETED);
    assertThat(eventsInOrder(Event.REVOKED, Event.GRANTED, Event.COMPLETED))
        .hasSize(9)
        .endsWith(
            "crm GRANTED",
            "crm COMPLETED",
            "wiki GRANTED",
            "wiki COMPLETED",
            "erp GRANTED",
            "erp COMPLETED");
    assertThat(sim.world().host(DC1).isUp()).isFalse();
  }

  @Test
  void aPlannedEvacuationRevokesEachInItsTurn() {
    adopt(HOST);
    assertThat(evacuate("planned parallel=1").state()).isEqualTo(State.COMPLETED);
    assertThat(maxConcurrent(Event.REVOKED)).isEqualTo(1);
    assertThat(sim.world().host(DC1).isUp()).isTrue();
  }

  @ParameterizedTest
  @ValueSource(strings = {"selector=!tier", "max-loss=1000000"})
  void noneIsRevokedWhileAnotherWouldKeepTheDeviceFromFiring(String leavingWikiBehind) {
    adopt(HOST);
    sim.world().at(new PlanName("wiki"), DC2).database().setReplicationBroken(true);
    runSeconds(30);
    loseTheNode();
    for (String how : List.of("dry-run ", "")) {
      EvacuationStatus.Row crm = row(evacuate(how + leavingWikiBehind), "crm");
      assertThat(crm.status()).isEqualTo(PlanResult.Status.REFUSED);
      assertThat(crm.findings().get(0).code()).isEqualTo(Code.SHARED_DEVICE);
      assertThat(crm.findings().get(0).message()).contains("wiki");
    }
    assertThat(eventsInOrder(Event.STARTED)).isEmpty();
  }

  @Test
  void aSharerThatStaysIsNoObstacleWhileTheWorkloadsAnswer() {
    adopt(HOST);
    assertThat(results(evacuate("selector=!tier"))).containsExactly("crm MOVED", "erp MOVED");
    assertThat(owner("wiki")).isEqualTo(DC1);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPlanThatCannotBePromotedIsRevokedOnlyIfItsGroupNeedsThat(boolean needed) {
    adopt(
        List.of(
            "name=erp depends_on=auth shared=true tier=a",
            "name=crm shared=true tier=a",
            "name=auth"));
    if (needed) {
      loseTheNode();
    }
    EvacuationStatus status = evacuate("selector=tier");
    assertThat(results(status)).containsExactly("crm MOVED", "erp HELD_BACK");
    assertThat(row(status, "erp").revoked()).isEqualTo(needed);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aPlanThatIsLeftWaitingNamesWaysOutThatWork(boolean byHand) {
    adopt(List.of("name=erp depends_on=crm shared=true", "name=crm shared=true"));
    sim.world()
        .at(new PlanName("crm"), DC2)
        .setBehavior(PlanTemplate.DATABASE, DeviceBehavior.DEAF);
    cancel(evacuate("").operation());
    sim.world()
        .at(new PlanName("crm"), DC2)
        .setBehavior(PlanTemplate.DATABASE, DeviceBehavior.WORKING);
    runSeconds(90);
    assertThat(owner("crm")).isEqualTo(DC2);
    assertThat(owner("erp")).isNull();
    assertThat(node().status(PlanTemplate.PLAN).orElseThrow().attention())
        .filteredOn(finding -> finding.code() == Code.AWAITING_TURN)
        .singleElement()
        .satisfies(
            finding ->
                assertThat(finding.next())
                    .contains("run it again", "failover erp --to dc2", "abort erp"));
    if (byHand) {
      byHand("erp", Command.Failover.to(DC2));
      runSeconds(5);
    } else {
      assertThat(results(evacuate(""))).containsExactly("erp MOVED");
    }
    assertThat(owner("erp")).isEqualTo(DC2);
  }

  @ParameterizedTest
  @CsvSource({"attest, MOVED", "max-loss=0 attest, BLOCKED"})
  void aRefusedRunGivesAWaitingPlanItsTurnUnlessItLimitsTheLoss(String again, String result) {
    adopt(
        List.of(
            "name=erp depends_on=crm shared=true targets=db,host",
            "name=crm shared=true targets=db,host"));
    loseTheSite();
    assertThat(results(evacuate(""))).containsExactly("crm BLOCKED", "erp HELD_BACK");
    EvacuationStatus refused = evacuate(again);
    assertThat(row(refused, "crm").findings()).extracting(Finding::code).contains(Code.NO_SHIELD);

    sim.world().host(DC1).restoreMains();
    runSeconds(120);

    assertThat(results(status(refused.operation()))).containsExactly("crm MOVED", "erp " + result);
  }

  @Test
  void oneAttestationUnblocksThemAllInOrder() {
    adopt(HOST);
    loseTheSite();
    assertThat(results(evacuate("")))
        .containsExactly("crm BLOCKED", "wiki BLOCKED", "erp HELD_BACK");
    byHand("erp", new Command.Attest(DC1));
    runSeconds(5);
    assertThat(owner("erp")).as("an attestation is not its turn").isNull();

    assertThat(evacuate("attest").state()).isEqualTo(State.COMPLETED);
    assertThat(eventsInOrder(Event.GRANTED, Event.COMPLETED))
        .containsSubsequence("crm COMPLETED", "erp GRANTED");
  }
}
