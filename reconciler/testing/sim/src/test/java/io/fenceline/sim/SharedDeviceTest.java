package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.command.Command;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Reply;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.Phase;
import io.fenceline.engine.Node;
import io.fenceline.sim.time.Tripwire;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Health;
import java.time.Duration;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Reading and switching off a host that several plans share. */
class SharedDeviceTest extends OnASharedHost {
  @Test
  void automaticPlansLeaveADeadHostOnOnePowerOff() {
    start("automatic=true", "name=crm automatic=true detect=9", "name=wiki automatic=true");
    assertThat(status(ERP).canFailOver()).isTrue();

    hang(DC1);
    await(() -> allActiveAt(DC2));
    pass(120);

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
    pass(15);

    assertThat(allActiveAt(DC1)).isTrue();
    assertThat(calls(DC1, Action.FENCE)).isZero();
    assertThat(sharedFinding(ERP).message()).contains("dc1 owns crm");
    assertThat(sharedFinding(ERP).next()).startsWith("fenceline evacuate dc1");

    submit(CRM, Command.Failover.unplanned(DC2));
    await(() -> allActiveAt(DC2));
    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
  }

  @Test
  void aPauseOfOnePlanShowsInTheOthers() {
    start("automatic=true", "name=crm automatic=true");
    submit(CRM, new Command.Pause(null));
    assertThat(status(ERP).cannotFailOver())
        .singleElement()
        .satisfies(gap -> assertThat(gap.message()).endsWith("crm is paused"));
  }

  @Test
  void aFailoverWaitsForTheOtherOwnersAndNamesThem() {
    Command failover = Command.Failover.unplanned(DC2).withAcceptUnknownLoss(true);
    start("", "name=crm", "name=wiki");
    hang(DC1);
    pass(5);
    submit(ERP, failover);
    await(() -> status(ERP).state() == Phase.BLOCKED);
    assertThat(sharedFinding(ERP).message()).contains("dc1 owns crm, wiki");

    submit(CRM, failover);
    pass(30);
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
    pass(5);
    submit(ERP, Command.Failover.unplanned(DC2));
    pass(40);

    submit(CRM, Command.Failover.unplanned(DC2).withAcceptUnknownLoss(true));
    await(() -> isActiveAt(CRM, DC2));
    pass(10);

    assertThat(status(ERP).attention())
        .extracting(Finding::code)
        .containsExactly(Finding.Code.UNKNOWN_LOSS);
  }

  @Test
  void aHostThatIsOffAlreadyIsProofWhoeverOwnsIt() {
    start("", "name=crm");
    host(DC1).setPower(false, true);
    pass(5);
    submit(ERP, Command.Failover.unplanned(DC2));
    await(() -> isActiveAt(ERP, DC2));
    assertThat(calls(DC1, Action.FENCE)).isZero();
  }

  @Test
  void aFenceByHandIsRefusedByName() {
    start("", "name=crm initial_owner=dc2");
    Reply reply = submit(ERP, new Command.FenceSite(DC2, 3));
    assertThat(reply.kind()).isEqualTo(Reply.Kind.REFUSED);
    assertThat(reply.message())
        .isEqualTo("dc2/host is shared, and may not fire while dc2 owns crm");
  }

  /** Both are decided before either commit is seen, and at each step in turn a node dies. */
  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void aFenceThatRacesAnotherPlansArrivalNeverStopsIt(boolean fenceFirst) {
    List<Tripwire.Fate> fates = List.of(Tripwire.Fate.values());
    for (int step = 1; step <= 30; step++) {
      blueprints.clear();
      start("", "name=crm");
      sim.tripwire()
          .arm(
              step,
              fates.get(step % fates.size()),
              victim ->
                  sim.timeline()
                      .after(Duration.ofSeconds(5), () -> sim.seats().forEach(Seat::start)));
      Node node = sim.seat(DC1).node().orElseThrow();
      List<Runnable> both =
          List.of(
              () -> {
                var unused = sim.submit(node, ERP, new Command.FenceSite(DC2, 3));
              },
              () -> {
                var unused =
                    sim.submit(
                        node,
                        CRM,
                        new Command.Failover(DC2, false, false, null, true, List.of(), ""));
              });
      both.get(fenceFirst ? 0 : 1).run();
      sim.timeline().run(Duration.ofMillis(fenceFirst ? 0 : step));
      both.get(fenceFirst ? 1 : 0).run();
      pass(25);

      assertThat(host(DC2).isUp() || !isActiveAt(CRM, DC2)).as("step %d", step).isTrue();
    }
  }

  @Test
  void aDebtIsNotCollectedFromAnotherPlansOwner() {
    start("", "name=crm");
    sim.world().at(ERP, DC1).setHealth(Blueprint.DATABASE, Health.DARK);
    sim.world().at(ERP, DC1).database().setRunning(false);
    submit(ERP, new Command.Failover(DC2, false, false, null, true, List.of(DC1), "stopped"));
    await(() -> isActiveAt(ERP, DC2));
    pass(200);

    assertThat(calls(DC1, Action.FENCE)).isZero();
    assertThat(sharedFinding(ERP).message()).contains("dc1 owns crm");

    submit(CRM, new Command.Failover(DC2, true, false, null, false, List.of(), ""));
    await(() -> state(ERP).site(DC1).exposure().debt() == null);
    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
  }

  @Test
  void theDebtsOfADarkHostAreOneStandingCall() {
    start("", "name=crm", "name=wiki");
    host(DC1).cutMains();
    pass(5);
    for (PlanName plan : plans()) {
      submit(plan, new Command.Failover(DC2, false, false, null, false, List.of(DC1), "dark"));
    }
    await(() -> allActiveAt(DC2));
    pass(130);
    long writes = sim.writesBesideReports();
    callsBefore = sim.chronicle().calls().size();
    pass(100);

    assertThat(sim.writesBesideReports()).isEqualTo(writes);
    assertThat(calls(DC1, Action.FENCE)).isBetween(19L, 21L);

    host(DC1).restoreMains();
    await(() -> plans().stream().allMatch(plan -> state(plan).site(DC1).exposure().debt() == null));
  }

  @Test
  void aChangeOfAddressThatOnlyOnePlanHasStillProtectsIt() {
    start("", "name=crm initial_owner=dc2");
    blueprints.set(1, blueprints.get(1).with(List.of("dc2.bmc=renamed")));
    commit();
    pass(10);
    assertThat(submit(ERP, new Command.FenceSite(DC2, 3)).message()).contains("dc2 owns crm");
  }

  @Test
  void aPlanThatDoesNotShareTheDeviceIsNotAdopted() {
    start("");
    sim.deploy(CRM, DC1);
    blueprints.add(Blueprint.DEFAULT.with(List.of("name=crm")));
    commit();
    pass(20);
    assertThat(state(CRM).phase()).isEqualTo(Phase.PENDING);
  }

  @Test
  void plansShareTheReadingsOfTheirDevice() {
    shareReadingsAndAPowerOff(8);
  }

  @Test
  @Tag("long")
  void soDoTheMostThatADeviceMayHave() {
    shareReadingsAndAPowerOff(100);
  }

  private void shareReadingsAndAPowerOff(int plans) {
    start(
        IntStream.range(0, plans)
            .mapToObj(n -> (n == 0 ? "" : "name=db" + n + " ") + "automatic=true")
            .toArray(String[]::new));
    pass(20);
    callsBefore = sim.chronicle().calls().size();
    pass(18);
    assertThat(calls(DC1, Action.CHECK)).isBetween(1L, 3L);

    hang(DC1);
    await(() -> allActiveAt(DC2));
    assertThat(calls(DC1, Action.FENCE)).isEqualTo(1);
  }
}
