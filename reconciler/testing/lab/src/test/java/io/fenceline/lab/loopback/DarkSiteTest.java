package io.fenceline.lab.loopback;

import static io.fenceline.lab.support.Statuses.activeAt;
import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.site;
import static io.fenceline.lab.support.Statuses.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.lab.support.NodeProcess;
import io.fenceline.lab.support.Workspace;
import io.fenceline.model.command.Finding;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.standins.redfish.StandInRestorePolicy;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.WritingClient;
import java.time.Duration;
import java.time.Instant;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * The story of docs/guides/walkthrough.md: there and back by commit, then a site that goes dark.
 */
@Tag("long")
class DarkSiteTest extends LoopbackTestBase {
  private static final String PLAN = "erp-db";
  private static final Duration RECHECK = Duration.ofSeconds(2);
  private static final String REASON = "the building has no power";

  @AutoClose private final PostgresPair pair = PostgresPair.start();
  @AutoClose private LoopbackHost dc1;
  @AutoClose private LoopbackHost dc2;
  @AutoClose private WritingClient client;

  @Test
  void movesByCommitThenAttestsShieldsAndFencesADarkSite() {
    adopt();
    moveByCommit("dc2", dc2, 1);
    moveByCommit("dc1", dc1, 2);
    failOverFromADarkSite();
    attest();
    changeLeader();
    collectTheDebt();
    lowerTheShield();
  }

  private void adopt() {
    startEtcd(3);
    dc1 = new LoopbackHost(lab, "dc1", 0, pair.dc1());
    dc2 = new LoopbackHost(lab, "dc2", 1, pair.dc2());
    client = pair.startWriting();
    String started = pair.dc1().query("select pg_postmaster_start_time()");
    commit("");

    lab.start("dc1", THREE_NODES);

    awaitReadyToFailOver(PLAN, "dc1", 1);
    assertLeases(PLAN, "dc1", 1);
    client.awaitWrites(pair.dc1(), 20);
    assertThat(pair.dc1().query("select pg_postmaster_start_time()")).isEqualTo(started);
  }

  private void moveByCommit(String site, LoopbackHost to, long from) {
    String commit = commit("move: {to: " + site + ", from_generation: " + from + "}");

    awaitReadyToFailOver(PLAN, site, from + 1);
    client.awaitWrites(to.postgres, 20);

    assertThat(client.missingFrom(to.postgres)).isEmpty();
    assertLeases(PLAN, site, from + 1);
    assertThat(entry(from + 1, Event.GRANTED).commit()).isEqualTo(commit);
    assertThat(dc1.bmc.resets() + dc2.bmc.resets()).as("power cuts").isZero();
  }

  private void failOverFromADarkSite() {
    nodes.await("dc2's shield to come down after the move", () -> !dc2.shield.isFenced());
    dc1.bmc.goDark();
    dc1.powerOff();
    nodes.awaitLeader();
    assertLeases(PLAN, "dc1", 3);

    failOverToDc2(PLAN);

    PlanStatus blocked = nodes.awaitStatus(PLAN, "BLOCKED", s -> s.state() == Phase.BLOCKED);
    assertThat(blocked.attention())
        .filteredOn(finding -> finding.code() == Finding.Code.SITE_DOWN)
        .singleElement()
        .satisfies(finding -> assertThat(finding.next()).contains("fenceline attest"));
    assertLeases(PLAN, null, 4);
    assertThat(pair.dc2().isStandby()).isTrue();
  }

  private void attest() {
    nodes.api().post(PLAN, "sites/dc1/attest", Map.of("reason", REASON)).expect(202);

    PlanStatus status = nodes.awaitStatus(PLAN, "dc2 active", activeAt("dc2", 4));
    client.awaitWrites(pair.dc2(), 20);

    assertOwesBehindAShield(status);
    assertThat(entry(4, Event.ATTESTED).who()).isEqualTo(Workspace.OPERATOR);
    assertThat(entry(4, Event.ATTESTED).why()).isEqualTo(REASON);
    assertThat(dc2.shield.done("fence").get(dc2.shield.done("fence").size() - 1).ended())
        .isBefore(entry(4, Event.GRANTED).at());
  }

  private void changeLeader() {
    Instant owedSince = site(nodes.api().status(PLAN), "dc1").owesSince();

    NodeProcess killed = killLeader();
    assertLeases(PLAN, "dc2", 4);
    killed.start();
    nodes.awaitLeader();

    PlanStatus status =
        nodes.awaitStatus(
            PLAN, "the shield read", s -> target(s, "dc2", "edge").state() == FenceState.FENCED);
    assertOwesBehindAShield(status);
    assertThat(site(status, "dc1").owesSince()).isNotNull().isEqualTo(owedSince);
  }

  private void collectTheDebt() {
    dc1.powerOn();
    assertThat(pair.dc1().isRunning()).as("the old primary, which has no permit").isFalse();
    assertOwesBehindAShield(nodes.api().status(PLAN));

    dc1.bmc.comeBack();

    PlanStatus status = nodes.awaitStatus(PLAN, "no debt", s -> !site(s, "dc1").owesFence());
    assertThat(dc1.isOn()).isFalse();
    assertThat(pair.dc1().isRunning()).isFalse();
    assertThat(dc1.bmc.restorePolicy()).isEqualTo(StandInRestorePolicy.ALWAYS_OFF);
    assertThat(site(status, "dc1").verdict()).isEqualTo(FenceState.FENCED);
    assertThat(site(status, "dc1").durable()).isTrue();
    assertLeases(PLAN, "dc2", 4);
  }

  private void lowerTheShield() {
    PlanStatus status =
        nodes.awaitStatus(
            PLAN, "no shield", s -> target(s, "dc2", "edge").state() == FenceState.NOT_FENCED);

    assertThat(dc2.shield.isFenced()).isFalse();
    assertThat(status.fencingHealth()).isEqualTo(PlanStatus.Health.HEALTHY);
    Instant cleared = entry(4, Event.DEBT_CLEARED).at();
    assertThat(dc2.shield.done("unfence"))
        .filteredOn(call -> call.generation() == 4)
        .singleElement()
        .satisfies(call -> assertThat(call.began()).isAfter(cleared.plus(RECHECK.multipliedBy(2))));
    assertThat(historyAt(PLAN, 4))
        .map(HistoryEntry::message)
        .filteredOn(message -> message.startsWith("recheck "))
        .hasSize(2);
    assertLeases(PLAN, "dc2", 4);
    assertThat(dc2.bmc.resets()).as("power cuts at the owner").isZero();
    assertThat(client.writersInTurn())
        .containsExactly(pair.dc1(), pair.dc2(), pair.dc1(), pair.dc2());
  }

  private void assertOwesBehindAShield(PlanStatus status) {
    assertThat(site(status, "dc1").owesFence()).isTrue();
    assertThat(site(status, "dc1").verdict()).isEqualTo(FenceState.UNKNOWN);
    assertThat(status.fencingHealth()).isEqualTo(PlanStatus.Health.DEGRADED);
    assertThat(codes(status.attention(), "dc1")).contains(Finding.Code.OWES_FENCE);
    assertThat(dc2.shield.isFenced()).isTrue();
    assertLeases(PLAN, "dc2", 4);
  }

  private HistoryEntry entry(long generation, Event event) {
    List<HistoryEntry> found =
        historyAt(PLAN, generation).stream().filter(entry -> entry.event() == event).toList();
    assertThat(found).as("%s at generation %d", event, generation).hasSize(1);
    return found.get(0);
  }

  private String commit(String move) {
    String yaml =
        """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: %s
        initial_owner: dc1
        sites:
          dc1: %s
          dc2: %s
        fencing: {recheck_seconds: %d, retry_seconds: 0.5}
        %s
        """
            .formatted(PLAN, dc1.yaml(), dc2.yaml(), RECHECK.toSeconds(), move);
    return workspace.repository().commit(PLAN, yaml);
  }
}
