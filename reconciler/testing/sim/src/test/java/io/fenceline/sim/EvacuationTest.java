package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.evacuation.PlanResult.Status;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.sim.store.MemoryStore;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Evacuations of dc1 on whole nodes, with every promise checked. */
class EvacuationTest extends EvacuationFixture {
  private static final List<String> CHAIN =
      List.of("name=erp depends_on=crm", "name=crm depends_on=auth", "name=auth", "name=wiki");

  @Test
  void plansMoveInTheOrderOfTheirDependenciesUnderOneOperationId() {
    adopt(CHAIN);
    EvacuationStatus done = evacuate("planned parallel=1");

    assertThat(done.state()).isEqualTo(State.COMPLETED);
    assertThat(done.plans().stream().map(row -> row.wave() + " " + row.plan()))
        .containsExactly("1 auth", "1 wiki", "2 crm", "3 erp");
    assertThat(eventsInOrder(Event.STARTED, Event.COMPLETED))
        .containsExactly(
            "auth STARTED",
            "auth COMPLETED",
            "wiki STARTED",
            "wiki COMPLETED",
            "crm STARTED",
            "crm COMPLETED",
            "erp STARTED",
            "erp COMPLETED");
    assertThat(sim.monitor().history(new PlanName("erp")))
        .filteredOn(entry -> entry.event() == Event.REVOKED)
        .extracting(HistoryEntry::operation)
        .containsExactly(done.operation());
    assertThat(evacuate("").total()).as("run again").isZero();
  }

  @Test
  void noMorePlansMoveAtOnceThanParallelAllows() {
    adopt(Stream.of("erp", "a", "b", "c", "d", "e", "f").map(name -> "name=" + name).toList());
    assertThat(evacuate("parallel=3").state()).isEqualTo(State.COMPLETED);
    assertThat(maxConcurrent(Event.STARTED)).isEqualTo(3);
  }

  @Test
  void aBlockedPlanFreesItsSlotAndHoldsBackOnlyItsDependents() {
    adopt(CHAIN);
    database("auth", DeviceBehavior.DARK);
    assertThat(results(evacuate("dry-run")))
        .containsExactly("auth BLOCKED", "wiki READY", "crm HELD_BACK", "erp HELD_BACK");
    assertThat(eventsInOrder(Event.STARTED)).isEmpty();

    EvacuationStatus blocked = evacuate("parallel=1");
    assertThat(blocked.state()).isEqualTo(State.BLOCKED);
    assertThat(results(blocked))
        .containsExactly("auth BLOCKED", "wiki MOVED", "crm HELD_BACK", "erp HELD_BACK");
    assertThat(owner("crm")).isEqualTo(DC1);

    database("auth", DeviceBehavior.WORKING);
    assertThat(ended(blocked.operation()).state()).isEqualTo(State.COMPLETED);
  }

  @Test
  void runningItAgainAttestsForThePlansThatAreBlocked() {
    adopt(CHAIN);
    loseTheSite();
    EvacuationStatus first = evacuate("");
    assertThat(results(first))
        .containsExactly("auth BLOCKED", "wiki BLOCKED", "crm HELD_BACK", "erp HELD_BACK");

    EvacuationStatus second = evacuate("attest");
    assertThat(second.counts()).isEqualTo(Map.of(Status.MOVED, 4));
    assertThat(status(first.operation()).state()).isEqualTo(State.SUPERSEDED);
    assertThat(eventsInOrder(Event.REVOKED)).hasSize(4);
    assertThat(sim.monitor().history(new PlanName("auth")))
        .extracting(HistoryEntry::operation)
        .contains(first.operation(), second.operation());
  }

  @Test
  void aDryRunSaysThatACrashedOwnerMayNeedConsent() {
    adopt(CHAIN);
    sim.world().at(new PlanName("wiki"), DC1).database().setRunning(false);
    database("wiki", DeviceBehavior.REFUSING);
    runSeconds(40);

    EvacuationStatus dryRun = evacuate("dry-run");
    assertThat(results(dryRun)).contains("auth READY", "wiki BLOCKED");
    assertThat(row(dryRun, "wiki").findings())
        .anyMatch(
            finding ->
                finding.code() == Finding.Code.UNKNOWN_LOSS
                    && finding.message().startsWith("if dc1/db fails: "));
    assertThat(row(evacuate(""), "wiki").findings())
        .anyMatch(finding -> finding.code() == Finding.Code.UNKNOWN_LOSS);
  }

  @Test
  void theLimitOnLossRefusesALagThatIsOverItOrUnknown() {
    adopt(CHAIN);
    sim.world().at(new PlanName("crm"), DC2).database().setReplicationBroken(true);
    runSeconds(30);
    assertThat(results(evacuate("dry-run max-loss=1000000")))
        .containsExactly("auth READY", "wiki READY", "crm REFUSED", "erp HELD_BACK");
    EvacuationStatus limited = evacuate("max-loss=1000000");
    assertThat(limited.state()).isEqualTo(State.INCOMPLETE);
    assertThat(results(limited))
        .containsExactly("auth MOVED", "wiki MOVED", "crm REFUSED", "erp HELD_BACK");
    assertThat(row(limited, "crm").findings().get(0).message()).contains("limit of 1000000");

    assertThat(results(evacuate("accept-data-loss"))).containsExactly("crm MOVED", "erp MOVED");
  }

  @Test
  void theLimitOnLossReplacesReadinessAndIsNoConsentToSkipACatchUp() {
    adopt(CHAIN);
    PlanName wiki = new PlanName("wiki");
    sim.world().at(wiki, DC2).database().setReplicationBroken(true);
    runSeconds(2);

    assertThat(results(evacuate("max-loss=100000000"))).contains("wiki BLOCKED");
    assertThat(sim.state(wiki).orElseThrow().operation().obstacles())
        .extracting(Finding::code)
        .containsExactly(Finding.Code.CATCH_UP_FAILED);
  }

  @Test
  void aDependencyThatTheSelectionLeavesBehindHoldsBack() {
    adopt(List.of("name=erp depends_on=auth tier=gold", "name=crm tier=gold", "name=auth"));
    EvacuationStatus gold = evacuate("selector=tier=gold");
    assertThat(results(gold)).containsExactly("crm MOVED", "erp HELD_BACK");
    assertThat(row(gold, "erp").findings().get(0).message()).contains("auth, which is neither");

    assertThat(results(evacuate("selector=!tier"))).containsExactly("auth MOVED");
    runSeconds(30);
    assertThat(owner("erp")).as("the first has ended").isEqualTo(DC1);
    assertThat(results(evacuate("selector=tier=gold"))).containsExactly("erp MOVED");
  }

  @Test
  void aFailoverThatFailsSaysWhy() {
    adopt(CHAIN);
    sim.world().at(new PlanName("wiki"), DC2).setBehavior(PlanTemplate.SHIELD, DeviceBehavior.DEAF);
    EvacuationStatus.Row wiki = row(evacuate(""), "wiki");
    assertThat(wiki.status()).isEqualTo(Status.FAILED);
    assertThat(wiki.findings().get(0).message()).contains("shield is not up");
  }

  @Test
  void anEmptySelectionOrAnUnknownSiteIsNamed() {
    adopt(CHAIN);
    assertThat(submit("selector=tier=tin").message())
        .isEqualTo("dc1 owns no plan that matches tier=tin");
    assertThat(submit("to=dc9").message()).isEqualTo("no plan has a site or zone named dc9");
    assertThat(node().evacuations()).isEmpty();
  }

  @Test
  void aZoneIsEvacuatedToTheBestSiteOfAnother() {
    String zones = " sites=dc1,dc2,dc3,dc4 dc1.zone=east dc2.zone=east dc3.zone=west dc4.zone=west";
    adopt(List.of("name=erp dc4.priority=2" + zones, "name=crm dc3.priority=2" + zones));
    assertThat(results(evacuate("planned"))).containsExactly("crm MOVED", "erp MOVED");
    assertThat(owner("erp")).isEqualTo(DC2);
    runSeconds(10);

    assertThat(evacuate("from=east to=west planned").state()).isEqualTo(State.COMPLETED);

    assertThat(owner("erp").value()).isEqualTo("dc4");
    assertThat(owner("crm").value()).isEqualTo("dc3");
  }

  @Test
  void anOverlappingEvacuationIsRefusedAndADisjointOneIsNot() {
    adopt(List.of("name=erp tier=gold", "name=crm"));
    database("erp", DeviceBehavior.DARK);
    OperationId first = evacuate("selector=tier=gold").operation();
    assertThat(submit("").refusals())
        .singleElement()
        .satisfies(busy -> assertThat(busy.next()).contains(first + " --cancel"));
    assertThat(results(evacuate("selector=!tier"))).containsExactly("crm MOVED");
  }

  @Test
  void aPlanThatWasMovedByHandIsLeftAlone() {
    adopt(CHAIN);
    database("auth", DeviceBehavior.DARK);
    OperationId id = evacuate("").operation();
    for (SiteName site : List.of(DC2, DC1)) {
      byHand("erp", Command.Failover.to(site).withPlanned(true));
      runSeconds(10);
      assertThat(owner("erp")).isEqualTo(site);
    }
    database("auth", DeviceBehavior.WORKING);
    ended(id);
    assertThat(List.of(owner("crm"), owner("erp"))).containsExactly(DC2, DC1);
  }

  @ParameterizedTest
  @ValueSource(strings = {"cancelled", "outwaited", "snapshot", "restored"})
  void onceItIsOverItMovesNothing(String how) {
    adopt(CHAIN);
    database("auth", DeviceBehavior.DARK);
    OperationId id = evacuate("").operation();
    MemoryStore.Snapshot whileOpen = sim.store().snapshot();
    switch (how) {
      case "cancelled" -> cancel(id);
      case "outwaited" -> runSeconds(610);
      case "snapshot" -> {
        cancel(id);
        sim.restoreStore(whileOpen, true);
      }
      default -> {
        List<String> backup = result(node().backup().all());
        result(node().restore(() -> BackupLines.of(backup), AdoptedPlanFixture.FORCED));
      }
    }
    database("auth", DeviceBehavior.WORKING);
    runSeconds(90);
    assertThat(eventsInOrder(Event.STARTED)).containsExactly("auth STARTED", "wiki STARTED");
    assertThat(node().evacuations()).noneMatch(each -> each.state().isOpen());
  }

  @Test
  @Tag("long")
  void nodesThatComeBackADayLaterMoveNothing() {
    adopt(CHAIN);
    database("auth", DeviceBehavior.DARK);
    OperationId id = evacuate("").operation();
    sim.simNodes().forEach(SimNode::kill);
    // Longer than the simulated nodes' clocks differ by.
    sim.timeline().run(Duration.ofHours(25));
    database("auth", DeviceBehavior.WORKING);
    sim.simNodes().forEach(SimNode::start);
    assertThat(ended(id).state()).isEqualTo(State.EXPIRED);
    assertThat(eventsInOrder(Event.STARTED)).containsExactly("auth STARTED", "wiki STARTED");
  }

  @Test
  void finishedRecordsAreSwept() {
    adopt(CHAIN);
    evacuate("dry-run");
    assertThat(sim.store().scan(StoreKeys.EVACUATION_RESULTS, null, 10, 0).join().entries())
        .hasSize(4);
    runSeconds(630);
    assertThat(sim.store().scan(StoreKeys.LIVE, null, 100, 0).join().entries())
        .noneMatch(entry -> StoreKeys.isEvacuationKey(entry.key()));
  }

  @Test
  void itSurvivesACrashAfterEveryWriteAndCall() {
    crashAtEveryStep(CrashInjector.CrashPoint.DIES_AFTER);
  }

  @Test
  @Tag("long")
  void itSurvivesACrashBeforeEveryWriteAndCall() {
    crashAtEveryStep(CrashInjector.CrashPoint.DIES_BEFORE);
  }

  private void crashAtEveryStep(CrashInjector.CrashPoint crashPoint) {
    int step = 0;
    do {
      adopt(List.of("name=erp depends_on=crm shared=true", "name=crm shared=true"));
      OperationId id = submit("parallel=1").operation();
      sim.crashInjector()
          .arm(
              ++step,
              crashPoint,
              victim ->
                  sim.timeline()
                      .after(
                          Duration.ofMillis(2500), () -> sim.simNodes().forEach(SimNode::start)));
      EvacuationStatus status = ended(id);
      if (status.state() != State.COMPLETED) {
        // A plan is refused while its destination's node is down.
        assertThat(
                status.plans().stream().flatMap(row -> row.findings().stream()).map(Finding::code))
            .as("step %d", step)
            .containsAnyOf(Code.NODE_SILENT, Code.WRONG_STATE);
        runSeconds(10);
        status = ended(submit("").operation());
      }
      assertThat(status.state()).as("step %d", step).isEqualTo(State.COMPLETED);
      assertThat(eventsInOrder(Event.GRANTED)).containsExactly("crm GRANTED", "erp GRANTED");
    } while (!sim.crashInjector().isArmed());
    assertThat(step).as("writes and calls").isGreaterThan(40);
  }
}
