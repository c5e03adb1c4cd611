package io.fenceline.lab.sites;

import static io.fenceline.lab.sites.Lab.PLAN;
import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.site;
import static io.fenceline.lab.support.Statuses.target;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.lab.support.Api;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.testkit.postgres.WritingClient;
import java.net.SocketTimeoutException;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** dc1 blacks out, is given up, comes back with no proof, and in the end owns the plan again. */
class ReturningSiteTest extends LabTestBase {
  private static final Duration RECHECK = Duration.ofSeconds(3);
  private static final Duration RETRY = Duration.ofSeconds(1);
  private static final Duration CALL = Duration.ofSeconds(Site.CALL_SECONDS);
  private static final String SETTINGS =
      "fencing: {recheck_seconds: %d, retry_seconds: %d, backoff_seconds: 600}\n"
          .formatted(RECHECK.toSeconds(), RETRY.toSeconds());

  private Site.Blackout blackout;
  private Connection leftOpen;

  @BeforeAll
  void start() {
    start(2, SETTINGS);
  }

  @Test
  @Order(1)
  void aDarkSiteIsPassedOnlyByAttestationAndBehindAShield() throws SQLException {
    nodes.await("no shield at rest", () -> !dc1.isShielded() && !dc2.isShielded());
    leftOpen = DriverManager.getConnection(lab.jdbcUrl(dc1, dc2) + "&socketTimeout=60");
    assertThat(leftOpen.isValid(60)).isTrue();
    // It first takes some writes that dc2 never gets, so that it must be rewound later.
    Network.Fault alone = lab.network.isolate(dc1.subnet());
    local.awaitWrites(dc1.db(), 20);
    blackout = dc1.blackOut();
    alone.heal();
    nodes.awaitLeader();

    post("failover", Map.of("to", "dc2")).expect(202);
    PlanStatus blocked = await("BLOCKED", status -> status.state() == Phase.BLOCKED);
    assertThat(codes(blocked.attention(), "dc1")).contains(Code.SITE_DOWN);
    assertThat(dc2.db().isStandby()).isTrue();

    post("sites/dc1/attest", Map.of("reason", "the building has no power")).expect(202);
    assertThat(site(awaitActive(dc2, 2), "dc1").owesFence()).isTrue();
    assertThat(dc2.isShielded()).isTrue();
    assertWritersInTurn(dc1, dc2);
  }

  @Test
  @Order(2)
  void aFlushedRulesetIsBackWithinARecheck() {
    dc2.host.machine().nft("flush ruleset");
    assertThat(timeUntil(System.nanoTime(), "the shield", dc2::isShielded))
        .isLessThan(RECHECK.plus(CALL));
  }

  @Test
  @Order(3)
  void theOldSiteReturnsAndItsClientsCanWriteAtNeitherSite() throws SQLException {
    blackout.site().heal();
    dc1.powerOnWithoutNode();
    try (WritingClient stale = lab.write(dc1, dc2)) {

      assertThat(dc1.db().isRunning()).as("the old primary, which has no permit").isFalse();
      assertThatThrownBy(() -> leftOpen.createStatement().execute("insert into writes values (-1)"))
          .isInstanceOf(SQLException.class)
          .as("the connection was reset, so nothing is left to send again")
          .satisfies(e -> assertThat(e.getCause()).isNotInstanceOf(SocketTimeoutException.class));
      keepsWriting(dc2, RECHECK.multipliedBy(2));
      assertThat(stale.acknowledged().size()).isZero();
    }
    assertWritersInTurn(dc1, dc2);
    assertThat(site(status(), "dc1").owesFence()).isTrue();
    assertThat(dc2.isShielded()).isTrue();
    assertThat(rowsFromDc1AtDc2()).isEqualTo("0");
  }

  @Test
  @Order(4)
  void itIsFencedWithinARetryAndACallOfItsBmcAnswering() {
    blackout.bmc().heal();
    assertThat(timeUntil(System.nanoTime(), "dc1 off", () -> !dc1.host.isUp()))
        .isLessThan(RETRY.plus(CALL));

    PlanStatus status = await("no debt", now -> !site(now, "dc1").owesFence());
    assertThat(site(status, "dc1").durable()).isTrue();

    nodes.await("the shield to come down", () -> !dc2.isShielded());
    keepsWriting(dc2, RECHECK);
    assertThat(rowsFromDc1AtDc2()).isEqualTo("0");

    // It was only the shield that kept that address out.
    try (WritingClient fresh = lab.write(dc1, dc2)) {
      fresh.awaitWrites(dc2.db(), 1);
    }
    assertThat(rowsFromDc1AtDc2()).isNotEqualTo("0");
  }

  @Test
  @Order(5)
  void theShieldIsRaisedAtBootWithNoQuorum() {
    Network.Fault noBmc = lab.network.isolate(dc1.bmcAddress());
    await("the shield", status -> target(status, "dc2", "edge").state() == FenceState.FENCED);
    Network.Fault noWitness = lab.network.isolate(lab.witness().address());
    dc2.cutPower();
    dc2.powerOnWithoutNode();
    assertThat(dc2.isShielded()).isFalse();
    dc2.host.startNode();
    nodes.await("the shield", dc2::isShielded);

    Api api = dc2.host.node().api();
    Api.Answer lease =
        nodes.await("a lease", () -> api.get(Api.PLANS + PLAN + "/lease?site=dc2"), any -> true);
    assertThat(lease.status()).as("with no quorum").isEqualTo(503);
    assertThat(dc2.db().isRunning()).as("a primary with no lease").isFalse();

    noWitness.heal();
    nodes.awaitLeader();
    awaitActive(dc2, 2);
    local.awaitWrites(dc2.db(), 20);
    assertThatThrownBy(() -> DriverManager.getConnection(lab.jdbcUrl(dc1, dc2)).close())
        .isInstanceOf(SQLException.class);
    noBmc.heal();
  }

  @Test
  @Order(6)
  void returningToStandbyStopsToAskBeforeItDiscardsWrites() {
    await("dc1 fenced", status -> site(status, "dc1").verdict() == FenceState.FENCED);
    HistoryEntry end = operate("sites/dc1/standby", Map.of());
    assertThat(end.event()).isEqualTo(Event.FAILED);
    assertThat(end.message()).containsPattern("\\d+ bytes").contains("--discard-diverged");
    assertThat(dc1.db().isStandby()).isTrue();
    assertThat(local.missingFrom(dc1.db())).noneMatch(write -> write.server() == dc1.db());
    assertThat(post("sites/dc1/standby", Map.of("dry_run", true)).expect(200).body())
        .contains("REWIND");
  }

  @Test
  @Order(7)
  void itRewindsAndStreamsThroughTheRaisedShield() {
    // With slow rechecks, the shield that this raises is still up when it ends.
    lab.commit(SETTINGS.replace("recheck_seconds: 3", "recheck_seconds: 600"));
    nodes.awaitEntry(PLAN, "the slow rechecks", entry -> entry.event() == Event.APPLIED);
    returnToStandby(dc1);
    assertThat(dc2.isShielded()).isTrue();
    dc1.db().awaitAnswer("select status from pg_stat_wal_receiver", "streaming");
    assertThatThrownBy(() -> DriverManager.getConnection(lab.jdbcUrl(dc1, dc2)).close())
        .isInstanceOf(SQLException.class);
    String kept = dc1.host.machine().run("find", dc1.db().dataDir() + ".fenceline", "-type", "f");
    assertThat(kept).contains("/discarded-wal/").doesNotContain("/old-data/");
  }

  @Test
  @Order(8)
  void thePlanMovesBackWithNothingLost() {
    long powerOffs = dc2.powerOffs();
    long began = System.nanoTime();
    local.awaitWrites(dc2.db(), 20);
    lab.commit(SETTINGS + "move: {to: dc1, from_generation: 2}\n");
    awaitReady(dc1, 3);
    local.awaitWrites(dc1.db(), 20);

    assertThat(local.missingFrom(dc1.db()))
        .as("only what dc1 took alone before its blackout is gone")
        .isNotEmpty()
        .allMatch(write -> write.server() == dc1.db() && write.sentNanos() - began < 0);
    List<WritingClient.Write> since =
        local.acknowledged().stream().filter(write -> write.sentNanos() - began > 0).toList();
    assertThat(since.stream().dropWhile(write -> write.server() == dc2.db()))
        .allMatch(write -> write.server() == dc1.db());
    assertThat(dc2.powerOffs()).isEqualTo(powerOffs);
    assertThat(dc2.db().isStandby()).isTrue();
  }

  /** Rows that dc1's clients wrote at dc1 were replicated, and have that server's address. */
  private String rowsFromDc1AtDc2() {
    return dc2.db()
        .query(
            "select count(*) from writes where client = '%s' and server = '%s'"
                .formatted(Site.clientAddress(1), dc2.db().address()));
  }
}
