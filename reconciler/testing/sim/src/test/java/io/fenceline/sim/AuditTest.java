package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.OperationReport;
import io.fenceline.core.status.OperationReport.Outcome;
import io.fenceline.core.status.Outage;
import io.fenceline.core.status.PlanReport;
import io.fenceline.core.status.PlanReport.Gap;
import io.fenceline.core.status.PlanReportBuilder;
import io.fenceline.core.status.ReportScope;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.DataAtRisk.Basis;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.sim.world.DeviceBehavior;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimDatabase;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import org.junit.jupiter.api.Test;

/** What a report makes of the history that whole nodes wrote. */
class AuditTest extends AdoptedPlanFixture {
  private static final ReportScope EVERYTHING = new ReportScope(null, null, null, null);

  @Test
  void aPlannedFailoverIsTimedOnOneClockAndRisksNothing() {
    OperationReport report = of(failover(true, false));

    assertThat(report.outcome()).isEqualTo(Outcome.COMPLETED);
    assertThat(report.dataAtRisk().basis()).isEqualTo(Basis.CAUGHT_UP);
    assertThat(report.dataAtRisk().position()).isNotEmpty();
    Outage.Span granted = report.outage().untilGranted();
    assertThat(granted.clock()).isEqualTo(Outage.Clock.MONOTONIC);
    assertThat(granted.doubts()).isEmpty();
    assertThat(granted.seconds())
        .isPositive()
        .isEqualTo(Duration.between(at(Event.REVOKED), at(Event.GRANTED)))
        .isLessThan(report.outage().untilActive().seconds());
    assertThat(report.proofs()).extracting("event").containsExactly(Event.FENCED, Event.GRANTED);
  }

  @Test
  void aDarkSiteLeavesTheLagOfItsTimeAndADebtThatIsClearedLater() {
    database().setReplicationBroken(true);
    runSeconds(25);
    sim.world().host(DC1).cutMains();
    runSeconds(5);
    long lag = node().status(PlanTemplate.PLAN).orElseThrow().sites().get(DC2).lagBytes();
    OperationId id =
        submit(
                Command.Failover.to(DC2)
                    .withAcceptDataLoss(true)
                    .withAttestation(List.of(DC1), "a fire"))
            .operation();
    runSeconds(30);

    OperationReport report = of(id);
    assertThat(report.dataAtRisk().basis()).isEqualTo(Basis.UNCONFIRMED);
    assertThat(report.dataAtRisk().lagBytes()).isPositive().isEqualTo(lag);
    assertThat(report.dataAtRisk().lossAccepted()).isTrue();
    assertThat(report.attestations()).extracting("why").containsExactly("a fire");
    assertThat(report.debts()).singleElement().extracting("cleared").isNull();

    sim.world().host(DC1).restoreMains();
    runSeconds(90);
    assertThat(of(id).debts().get(0).cleared().readings())
        .anyMatch(line -> line.contains("durable"));
  }

  @Test
  void aPositionThatWasNotReachedIsNeverCalledSafe() {
    OperationId id = breakReplicationUnderAFailover(false);
    assertThat(of(id).outcome()).isEqualTo(Outcome.UNFINISHED);
    assertThat(of(id).outage().untilGranted()).isNull();

    assertThat(failover(false, true)).isEqualTo(id);

    assertThat(of(id).dataAtRisk().basis()).isEqualTo(Basis.BEHIND);
    assertThat(of(id).lossAcceptances()).hasSize(1);
  }

  @Test
  void theTimeWithoutAnOwnerRunsOnThroughAnAbortAndIsDoubtfulAcrossLeaders() {
    OperationId blocked = breakReplicationUnderAFailover(false);
    Instant revoked = at(Event.REVOKED);
    SimNode leader = sim.simNode(sim.leader().orElseThrow());
    leader.kill();
    runSeconds(10);
    leader.start();
    runSeconds(10);
    OperationId abort = submit(Command.Abort.WITHOUT_DATA_LOSS).operation();
    runSeconds(30);

    assertThat(of(blocked).outcome()).isEqualTo(Outcome.FAILED);
    assertThat(of(abort).dataAtRisk().basis()).isEqualTo(Basis.SAME_OWNER);
    Outage outage = of(abort).outage();
    assertThat(outage).isEqualTo(of(blocked).outage());
    assertThat(outage.revoked()).isEqualTo(revoked);
    assertThat(outage.untilGranted().seconds())
        .isEqualTo(Duration.between(revoked, at(Event.GRANTED)));
    assertThat(outage.untilGranted().clock()).isEqualTo(Outage.Clock.WALL);
    assertThat(outage.untilGranted().doubts())
        .singleElement()
        .asString()
        .contains("leader changed");
  }

  @Test
  void aPlannedFailoverThatTurnsBackHasFailedAndStillEndsItsOutage() {
    OperationReport report = of(breakReplicationUnderAFailover(true));

    assertThat(report.outcome()).isEqualTo(Outcome.FAILED);
    assertThat(report.grantedTo()).isEqualTo(DC1);
    assertThat(report.outage().untilActive()).isNotNull();
  }

  @Test
  void aStepOfTheWallClockIsFlaggedAndDoesNotChangeTheFigure() {
    OperationId id = failover(true, false);
    Duration truth = of(id).outage().untilGranted().seconds();
    List<HistoryEntry> stepped =
        history().stream().map(e -> e.event() == Event.REVOKED ? anHourLater(e) : e).toList();

    Outage.Span span =
        audit(new ReportScope(id, null, null, null), stepped)
            .operations()
            .get(0)
            .outage()
            .untilGranted();

    assertThat(span.seconds()).isEqualTo(truth);
    assertThat(span.doubts()).singleElement().asString().contains("wall clock moved");
  }

  @Test
  void aPeriodHasTheOperationsThatTouchIt() {
    OperationId id = failover(true, false);
    Instant during = at(Event.GRANTED);

    assertThat(
            audit(new ReportScope(null, null, during, during.plusNanos(1)), history()).operations())
        .extracting("id")
        .containsExactly(id);
    assertThat(audit(new ReportScope(null, null, null, at(Event.STARTED)), history()).operations())
        .extracting("why")
        .containsExactly("a new plan");
    assertThat(
            audit(new ReportScope(null, null, during.plusSeconds(20), null), history())
                .operations())
        .isEmpty();
  }

  @Test
  void aHistoryThatIsCutAnywhereSaysSo() {
    failover(true, false);
    List<HistoryEntry> whole = history();
    assertThat(audit(EVERYTHING, whole).gaps()).isEmpty();

    for (int cut = 1; cut < whole.size(); cut++) {
      List<HistoryEntry> left = whole.subList(cut, whole.size());
      PlanReport report = audit(EVERYTHING, left);
      assertThat(report.gaps()).extracting("kind").containsExactly(Gap.Kind.TRIMMED);
      assertThat(report.operations())
          .allMatch(each -> each.fromItsStart() == each.what().startsWith("planned failover"));
    }
    ReportScope later = new ReportScope(null, null, at(Event.STARTED), null);
    assertThat(audit(later, whole.subList(1, whole.size())).gaps()).isEmpty();
  }

  @Test
  void aLostStoreIsAGapThoughItsNewHistoryHasABeginning() {
    failover(true, false);
    wipe();

    assertThat(audit(EVERYTHING, history()).gaps())
        .extracting("kind")
        .contains(Gap.Kind.STORE_LOST);
  }

  private OperationId failover(boolean planned, boolean acceptLoss) {
    OperationId id =
        submit(Command.Failover.to(DC2).withPlanned(planned).withAcceptDataLoss(acceptLoss))
            .operation();
    runSeconds(30);
    return id;
  }

  private OperationId breakReplicationUnderAFailover(boolean planned) {
    sim.world().at(PlanTemplate.PLAN, DC2).setBehavior(new TargetName("edge"), DeviceBehavior.SLOW);
    OperationId id = submit(Command.Failover.to(DC2).withPlanned(planned)).operation();
    database().setReplicationBroken(true);
    runSeconds(30);
    return id;
  }

  private SimDatabase database() {
    return sim.world().at(PlanTemplate.PLAN, DC2).database();
  }

  /** Of the latest such event. */
  private Instant at(Event event) {
    return history().stream()
        .filter(e -> e.event() == event)
        .reduce((a, b) -> b)
        .orElseThrow()
        .at();
  }

  private OperationReport of(OperationId id) {
    PlanReport report = audit(new ReportScope(id, null, null, null), history());
    assertThat(report.operations()).hasSize(1);
    return report.operations().get(0);
  }

  private static PlanReport audit(ReportScope scope, List<HistoryEntry> oldestFirst) {
    List<HistoryEntry> newestFirst = new ArrayList<>(oldestFirst);
    Collections.reverse(newestFirst);
    PlanReportBuilder builder = new PlanReportBuilder(PlanTemplate.PLAN, scope);
    builder.addOlder(newestFirst);
    return builder.build();
  }

  private static HistoryEntry anHourLater(HistoryEntry e) {
    return new HistoryEntry(
        e.tick(),
        e.at().plusSeconds(3600),
        e.event(),
        e.message(),
        e.site(),
        e.who(),
        e.why(),
        e.operation(),
        e.tag(),
        e.commit(),
        e.generation(),
        e.evidence(),
        e.milestone(),
        null,
        null);
  }
}
