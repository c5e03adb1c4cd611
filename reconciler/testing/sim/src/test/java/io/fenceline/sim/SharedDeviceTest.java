package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.Node;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Reply;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Phase;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading and switching off a host that several plans share. */
class SharedDeviceTest extends SharedHostFixture {
  @Test
  void automaticPlansLeaveADeadHostOnOnePowerOff() {
    start("automatic=true", "name=crm automatic=true detect=9", "name=wiki automatic=true");
    assertThat(status(ERP).canFailOver()).isTrue();

    hang(DC1);
    await(() -> allActiveAt(DC2));
    runSeconds(120);

    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
    assertThat(calls(DC2, Action.UNFENCE)).isZero();
    for (PlanName plan : plans()) {
      assertThat(events(plan)).contains(HistoryEntry.Event.FENCED);
      assertThat(events(plan)).doesNotContain(HistoryEntry.Event.BLOCKED);
      assertThat(state(plan).site(DC1).exposure().debt()).isNull();
    }
  }

  @Test
  void aPlanThatIsNotAutomaticIsNamedBeforehandAndKeepsAllInPlace() {
    start("automatic=true", "name=crm");
    assertThat(status(CRM).canFailOver()).isTrue();
    assertThat(status(ERP).canFailOver()).isFalse();
    assertThat(status(ERP).cannotFailOver())
        .singleElement()
        .satisfies(gap -> assertThat(gap.message()).endsWith("crm is not automatic"));

    hang(DC1);
    runSeconds(15);

    assertThat(allActiveAt(DC1)).isTrue();
    assertThat(calls(DC1, Action.FENCE)).isZero();
    assertThat(sharedFinding(ERP).message()).contains("dc1 owns crm");
    assertThat(sharedFinding(ERP).next())
        .startsWith("to move all of its plans together: fenceline evacuate dc1");

    submit(CRM, Command.Failover.to(DC2));
    await(() -> allActiveAt(DC2));
    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
  }

  @Test
  void aPauseOfOnePlanShowsInTheOthers() {
    start("automatic=true", "name=crm automatic=true");
    submit(CRM, Command.Pause.UNTIL_RESUMED);
    assertThat(status(ERP).cannotFailOver())
        .singleElement()
        .satisfies(gap -> assertThat(gap.message()).endsWith("crm is paused"));
  }

  @Test
  void aFailoverWaitsForTheOtherOwnersAndNamesThem() {
    Command failover = Command.Failover.to(DC2).withAcceptUnknownLoss(true);
    start("", "name=crm", "name=wiki");
    hang(DC1);
    runSeconds(5);
    submit(ERP, failover);
    await(() -> status(ERP).state() == Phase.BLOCKED);
    assertThat(sharedFinding(ERP).message()).contains("dc1 owns crm, wiki");

    submit(CRM, failover);
    runSeconds(30);
    assertThat(sharedFinding(ERP).message()).contains("dc1 owns wiki");
    assertThat(calls(DC1, Action.FENCE)).isZero();

    submit(WIKI, failover);
    await(() -> allActiveAt(DC2));
    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
  }

  @Test
  void onePlansConsentToALossIsNotAnothers() {
    start("", "name=crm");
    hang(DC1);
    runSeconds(5);
    submit(ERP, Command.Failover.to(DC2));
    runSeconds(40);

    submit(CRM, Command.Failover.to(DC2).withAcceptUnknownLoss(true));
    await(() -> isActiveAt(CRM, DC2));
    runSeconds(10);

    assertThat(status(ERP).attention())
        .extracting(Finding::code)
        .containsExactly(Finding.Code.UNKNOWN_LOSS);
  }

  @Test
  void aHostThatIsOffAlreadyIsProofWhoeverOwnsIt() {
    start("", "name=crm");
    host(DC1).setPower(false, true);
    runSeconds(5);
    submit(ERP, Command.Failover.to(DC2));
    await(() -> isActiveAt(ERP, DC2));
    assertThat(calls(DC1, Action.FENCE)).isZero();
  }

  @Test
  void aFenceByHandIsRefusedByName() {
    start("", "name=crm initial_owner=dc2");
    Reply reply = submit(ERP, new Command.FenceSite(DC2, 3));
    assertThat(reply.kind()).isEqualTo(Reply.Kind.REFUSED);
    assertThat(reply.message())
        .isEqualTo("dc2/host is shared, and must not cut the power while dc2 owns crm");
  }

  /** Both are decided before either commit is seen, and at each step in turn a node dies. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFenceThatRacesAnotherPlansArrivalNeverStopsIt(boolean fenceFirst) {
    List<CrashInjector.CrashPoint> fates = List.of(CrashInjector.CrashPoint.values());
    for (int step = 1; step <= 30; step++) {
      templates.clear();
      start("", "name=crm");
      sim.crashInjector()
          .arm(
              step,
              fates.get(step % fates.size()),
              victim ->
                  sim.timeline()
                      .after(Duration.ofSeconds(5), () -> sim.simNodes().forEach(SimNode::start)));
      Node node = sim.simNode(DC1).node().orElseThrow();
      List<Runnable> both =
          List.of(
              () -> {
                var unused = sim.submit(node, ERP, new Command.FenceSite(DC2, 3));
              },
              () -> {
                var unused =
                    sim.submit(node, CRM, Command.Failover.to(DC2).withAcceptDataLoss(true));
              });
      both.get(fenceFirst ? 0 : 1).run();
      sim.timeline().run(Duration.ofMillis(fenceFirst ? 0 : step));
      both.get(fenceFirst ? 1 : 0).run();
      runSeconds(25);

      assertThat(host(DC2).isUp() || !isActiveAt(CRM, DC2)).as("step %d", step).isTrue();
    }
  }

  @Test
  void aDebtIsNotCollectedFromAnotherPlansOwner() {
    start("", "name=crm");
    sim.world().at(ERP, DC1).setBehavior(PlanTemplate.DATABASE, DeviceBehavior.DARK);
    sim.world().at(ERP, DC1).database().setRunning(false);
    submit(
        ERP,
        Command.Failover.to(DC2).withAcceptDataLoss(true).withAttestation(List.of(DC1), "stopped"));
    await(() -> isActiveAt(ERP, DC2));
    runSeconds(200);

    assertThat(calls(DC1, Action.FENCE)).isZero();
    assertThat(sharedFinding(ERP).message()).contains("dc1 owns crm");

    submit(CRM, Command.Failover.to(DC2).withPlanned(true));
    await(() -> state(ERP).site(DC1).exposure().debt() == null);
    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
  }

  @Test
  void theDebtsOfADarkHostAreOneStandingCall() {
    start("", "name=crm", "name=wiki");
    host(DC1).cutMains();
    runSeconds(5);
    for (PlanName plan : plans()) {
      submit(plan, Command.Failover.to(DC2).withAttestation(List.of(DC1), "dark"));
    }
    await(() -> allActiveAt(DC2));
    runSeconds(130);
    long writes = sim.writesExceptHeartbeats();
    callsBefore = sim.monitor().calls().size();
    runSeconds(100);

    assertThat(sim.writesExceptHeartbeats()).isEqualTo(writes);
    assertThat(calls(DC1, Action.FENCE)).isBetween(19L, 21L);

    host(DC1).restoreMains();
    await(() -> plans().stream().allMatch(plan -> state(plan).site(DC1).exposure().debt() == null));
  }

  @Test
  void aChangeOfAddressThatOnlyOnePlanHasStillProtectsIt() {
    start("", "name=crm initial_owner=dc2");
    templates.set(1, templates.get(1).with(List.of("dc2.bmc=renamed")));
    commit();
    runSeconds(10);
    assertThat(submit(ERP, new Command.FenceSite(DC2, 3)).message()).contains("dc2 owns crm");
  }

  @Test
  void aPlanThatDoesNotShareTheDeviceIsNotAdopted() {
    start("");
    sim.deploy(CRM, DC1);
    templates.add(PlanTemplate.DEFAULT.with(List.of("name=crm")));
    commit();
    runSeconds(20);
    assertThat(state(CRM).phase()).isEqualTo(Phase.PENDING);
  }

  @Test
  void plansShareTheReadingsOfTheirDevice() {
    shareReadingsAndAPowerOff(8);
  }

  @Test
  @Tag("long")
  void theMaximumNumberOfPlansShareTheReadingsOfTheirDevice() {
    shareReadingsAndAPowerOff(100);
  }

  private void shareReadingsAndAPowerOff(int plans) {
    start(
        IntStream.range(0, plans)
            .mapToObj(n -> (n == 0 ? "" : "name=db" + n + " ") + "automatic=true")
            .toArray(String[]::new));
    runSeconds(20);
    callsBefore = sim.monitor().calls().size();
    runSeconds(18);
    assertThat(calls(DC1, Action.CHECK)).isBetween(1L, 3L);

    hang(DC1);
    await(() -> allActiveAt(DC2));
    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
  }
}
