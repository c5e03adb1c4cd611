package io.fenceline.lab.sites;

import static io.fenceline.lab.sites.Lab.PLAN;
import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.site;
import static io.fenceline.lab.support.Statuses.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.lab.support.Api;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.testkit.netns.IpmiSim;
import io.fenceline.testkit.postgres.WritingClient;
import java.time.Duration;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** What the routine checks find while nothing has failed over. */
@Tag("long")
class StandbyChecksTest extends LabTestBase {
  private static final Duration RECHECK = Duration.ofSeconds(1);

  @BeforeAll
  void start() {
    start(2, "fencing: {recheck_seconds: 1, retry_seconds: 1, on_drift: fence}\n");
  }

  @Test
  @Order(1)
  void brokenReplicationShowsAndRefusesAFailover() {
    dc2.db().query("alter system set primary_conninfo = ''");
    dc2.db().query("select pg_reload_conf()");
    PlanStatus status =
        await("dc2 not ready", now -> codes(now.cannotFailOver(), "dc2").contains(Code.NOT_READY));
    assertThat(status.canFailOver()).isFalse();
    local.awaitWrites(dc1.db(), 20);

    Api.Answer refusal = post("failover", Map.of("to", "dc2")).expect(409);
    assertThat(refusal.body())
        .containsPattern("[1-9]\\d* bytes behind")
        .contains("fenceline failover erp-db --to dc2 --accept-data-loss");
    Api.Answer overridden =
        post("failover", Map.of("to", "dc2", "accept_data_loss", true, "dry_run", true));
    assertThat(overridden.expect(200).json().findValue("allowed").asBoolean()).isTrue();
    assertThat(status().generation().value()).isEqualTo(1);
    assertWritersInTurn(dc1);

    complete("sites/dc2/standby", Map.of());
    awaitReady(dc1, 1);
  }

  @Test
  @Order(2)
  void aWrongBmcPasswordAndADarkBmcReadDifferently() {
    lab.workspace.secret("dc1-bmc", "mistyped");
    PlanStatus refused =
        await("a refusal", now -> codes(now.cannotFailOver(), "dc1").contains(Code.DEVICE_FAILING));
    assertThat(target(refused, "dc1", "host").detail())
        .contains("refused the login")
        .doesNotContain("mistyped");
    lab.workspace.secret("dc1-bmc", IpmiSim.PASSWORD);
    awaitReady(dc1, 1);

    Network.Fault dark = lab.network.isolate(dc1.bmcAddress());
    PlanStatus silent =
        await("silence", now -> codes(now.cannotFailOver(), "dc1").contains(Code.DEVICE_SILENT));
    assertThat(target(silent, "dc1", "host").detail()).startsWith("no answer from");
    dark.heal();
    awaitReady(dc1, 1);
  }

  @Test
  @Order(3)
  void aStandbyThatSomeonePromotesIsFencedAgain() {
    dc2.db().query("select pg_promote(false)");
    nodes.awaitEntry(PLAN, "drift", entry -> entry.event() == Event.DRIFT);
    assertFencedAgain();
    returnToStandby(dc2);
    awaitReady(dc1, 1);
    assertThat(local.missingFrom(dc1.db())).noneMatch(write -> write.server() == dc1.db());
  }

  @Test
  @Order(4)
  void oneThatIsBeingPreparedIsLeftAloneBehindTheShieldUntilTheMarkEnds() {
    nodes.await("no shield at rest", () -> !dc1.isShielded());
    int drifts = history(Event.DRIFT).size();
    post("sites/dc2/prepare", Map.of("seconds", 600, "reason", "an upgrade test")).expect(202);
    await("the mark", status -> site(status, "dc2").preparing());
    dc2.db().promote();
    await("dc2 seen running", status -> site(status, "dc2").verdict() == FenceState.NOT_FENCED);
    nodes.await("the owner's shield", dc1::isShielded);
    try (WritingClient stray = lab.write(dc2, dc1)) {
      keepsWriting(dc2, RECHECK.multipliedBy(3));
      assertThat(stray.acknowledged().size()).isZero();
    }
    assertThat(history(Event.DRIFT)).hasSize(drifts);
    assertThat(codes(status().attention(), "dc2")).containsExactly(Code.PREPARING);

    post("sites/dc2/prepare", Map.of("seconds", 0, "reason", "done")).expect(202);
    assertFencedAgain();
    assertThat(history(Event.DRIFT)).hasSize(drifts + 1);
  }

  /** Rechecks are further apart than a silent one is long, as they are in production. */
  @Test
  @Order(5)
  void aBmcThatAnswersEveryOtherCheckNeverMakesTheShieldFlap() {
    lab.commit("fencing: {recheck_seconds: 3, retry_seconds: 1}\n");
    nodes.awaitEntry(PLAN, "the new interval", entry -> entry.event() == Event.APPLIED);
    dc2.cutPower();
    await(
        "the BMC to be the only proof",
        status ->
            target(status, "dc2", "db").state() == FenceState.UNKNOWN
                && target(status, "dc2", "host").state() == FenceState.FENCED
                && target(status, "dc1", "edge").state() == FenceState.NOT_FENCED);
    lab.network.answerEveryOther(dc2.bmcAddress());
    await("the shield", status -> target(status, "dc1", "edge").state() == FenceState.FENCED);
    int lowered = history(Event.SHIELD_LOWERED).size();
    String rules = dc1.firewall();
    long answered = dc2.powerReadings();
    try (WritingClient stale = lab.write(dc2, dc1)) {
      nodes.await("four more answers", () -> dc2.powerReadings() >= answered + 4);
      assertThat(stale.acknowledged().size()).isZero();
    }
    assertThat(dc1.firewall()).contains("reject").isEqualTo(rules);
    assertThat(history(Event.SHIELD_LOWERED)).hasSize(lowered);
  }

  private void assertFencedAgain() {
    await(
        "dc2 fenced",
        status ->
            site(status, "dc2").durable() && status.fencingHealth() == PlanStatus.Health.HEALTHY);
    long fenced = System.nanoTime();
    assertThat(dc2.db().isStandby()).isTrue();
    keepsWriting(dc1, RECHECK);
    assertThat(local.acknowledged())
        .noneMatch(write -> write.server() == dc2.db() && write.sentNanos() - fenced > 0);
    assertThat(dc2.powerOffs()).isZero();
  }
}
