package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.command.Command;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Switching on a host that several plans share. */
class SharedPowerOnTest extends SharedHostFixture {
  @Test
  void aReturnToStandbyPutsEveryPlanOnGuard() {
    leaveDc1Off();
    submit(ERP, standby());
    await(() -> calls(DC1, Action.UNFENCE) > 0);
    for (PlanName plan : plans()) {
      assertThat(state(plan).site(DC1).exposure().debt()).isNotNull();
      assertThat(sim.world().at(plan, DC2).isShieldUp()).isTrue();
    }

    await(() -> status(ERP).sites().get(DC1).standbyReady());
    runSeconds(200);
    assertThat(host(DC1).isUp()).isTrue();
    assertThat(calls(DC1, Action.UNFENCE)).isEqualTo(1);
    for (PlanName plan : plans()) {
      assertThat(state(plan).site(DC1).exposure().debt()).isNull();
      assertThat(sim.world().at(plan, DC1).acceptsWrites()).isFalse();
    }
  }

  @ParameterizedTest
  @ValueSource(ints = {0, 2})
  void everyPlanReturnsOnOnePowerOn(int secondsApart) {
    leaveDc1Off();
    for (PlanName plan : plans()) {
      assertThat(submit(plan, standby()).kind()).isEqualTo(Reply.Kind.ACCEPTED);
      runSeconds(secondsApart);
    }
    await(() -> plans().stream().allMatch(plan -> status(plan).sites().get(DC1).standbyReady()));
    assertThat(calls(DC1, Action.UNFENCE)).isEqualTo(1);
    assertThat(calls(DC1, Action.FENCE)).isZero();
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void noPlanTakesOffAsProofWhileAPowerOnIsPending(boolean hostBoots) {
    leaveDc1Off();
    sim.world().at(ERP, DC1).setBehavior(PlanTemplate.BMC, DeviceBehavior.DEAF);
    submit(ERP, standby());
    await(() -> calls(DC1, Action.UNFENCE) > 0);
    runSeconds(2);
    sim.world().at(ERP, DC1).setBehavior(PlanTemplate.BMC, DeviceBehavior.WORKING);
    runSeconds(45);
    assertThat(host(DC1).isUp()).isFalse();
    assertThat(plans()).allMatch(plan -> state(plan).site(DC1).exposure().debt() != null);

    if (hostBoots) {
      host(DC1).setPower(true, true);
    }
    await(() -> plans().stream().allMatch(plan -> state(plan).site(DC1).exposure().debt() == null));
    runSeconds(60);
    assertThat(plans()).noneMatch(plan -> sim.world().at(plan, DC1).acceptsWrites());
  }

  @Test
  void aShieldThatWillNotRiseKeepsTheHostOff() {
    leaveDc1Off();
    sim.world().at(WIKI, DC2).setBehavior(PlanTemplate.SHIELD, DeviceBehavior.REFUSING);
    submit(ERP, standby());
    await(() -> state(ERP).site(DC1).task() == null);

    assertThat(host(DC1).isUp()).isFalse();
    assertThat(sim.monitor().history(ERP))
        .filteredOn(entry -> entry.event() == HistoryEntry.Event.FAILED)
        .singleElement()
        .satisfies(
            entry ->
                assertThat(entry.message())
                    .contains("protected against the host's return", "status wiki"));
    await(() -> plans().stream().allMatch(plan -> state(plan).site(DC1).exposure().debt() == null));
  }

  @Test
  void aPlanThatCannotBeHeldAsAStandbyGetsTheHostSwitchedOffAgain() {
    leaveDc1Off();
    sim.world().at(WIKI, DC1).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.REFUSING);
    submit(ERP, standby());
    runSeconds(50);
    assertThat(host(DC1).isUp()).isTrue();

    await(() -> !host(DC1).isUp());
    assertThat(sim.monitor().history(ERP))
        .anySatisfy(entry -> assertThat(entry.message()).contains("still owes a fence to wiki"));
  }

  @Test
  void aPromotionThatNeedsPowerPutsTheOthersOnGuard() {
    start("", "name=crm");
    hang(DC1);
    runSeconds(5);
    sim.world().at(ERP, DC2).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.REFUSING);
    submit(ERP, Command.Failover.to(DC2).withAcceptDataLoss(true));
    submit(CRM, Command.Failover.to(DC2));
    await(() -> isActiveAt(CRM, DC2) && state(ERP).phase() == Phase.PROMOTING);
    sim.world().at(ERP, DC2).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.WORKING);

    // dc1 is off, so it cannot catch up.
    submit(ERP, Command.Abort.ACCEPTING_DATA_LOSS);
    await(() -> isActiveAt(ERP, DC1));
    assertThat(events(CRM)).contains(HistoryEntry.Event.DEBT_RECORDED);
    await(() -> state(CRM).site(DC1).exposure().debt() == null);
    assertThat(host(DC1).isUp()).isTrue();
  }

  @Test
  void aReturnThatWaitsForAnObservedPlanOwesNothingMeanwhile() {
    leaveDc1Off();
    templates.set(2, templates.get(2).with(List.of("enforcement=observe")));
    commit();
    await(() -> state(WIKI).plan().observesOnly());
    int before = events(ERP).size();

    submit(ERP, standby());
    await(() -> state(ERP).site(DC1).task() == null);

    assertThat(host(DC1).isUp()).isFalse();
    assertThat(events(ERP).stream().skip(before))
        .contains(HistoryEntry.Event.FAILED)
        .doesNotContain(HistoryEntry.Event.DEBT_RECORDED);
  }

  @Test
  void aShieldThatIsComingDownIsRaisedAgainBeforeItsPlanIsOwedAFence() {
    failOverFromDc1();
    sim.world().at(CRM, DC2).setBehavior(PlanTemplate.SHIELD, DeviceBehavior.SLOW);
    await(() -> !state(CRM).guard().needed());
    sim.timeline().run(Duration.ofMillis(100));
    int before = events(CRM).size();

    submit(ERP, standby());
    await(() -> host(DC1).isUp());

    assertThat(events(CRM).stream().skip(before))
        .containsSubsequence(
            HistoryEntry.Event.SHIELD_LOWERED,
            HistoryEntry.Event.SHIELD_RAISED,
            HistoryEntry.Event.DEBT_RECORDED);
  }

  private void failOverFromDc1() {
    start("automatic=true", "name=crm automatic=true", "name=wiki automatic=true");
    hang(DC1);
    await(() -> allActiveAt(DC2));
  }

  private void leaveDc1Off() {
    failOverFromDc1();
    await(() -> plans().stream().noneMatch(plan -> sim.world().at(plan, DC2).isShieldUp()));
    callsBefore = sim.monitor().calls().size();
  }

  private static Command standby() {
    return Command.ReturnToStandby.at(DC1)
        .withDiscardDiverged(true)
        .withTimeout(Duration.ofSeconds(60));
  }
}
