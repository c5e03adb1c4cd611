package io.fenceline.lab.sites;

import static io.fenceline.lab.sites.Lab.PLAN;
import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.testkit.postgres.WritingClient;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/** No second writer and no silently lost write, in a plan that asks for neither. */
class SafeDefaultsTest extends LabTestBase {
  private static final String SETTINGS = "fencing: {retry_seconds: 1}\n";
  private static final Duration OBSERVATION_TIME = Duration.ofSeconds(2);
  private static final Duration MAX_LOSS = Duration.ofSeconds(7);

  @BeforeAll
  void start() {
    start(2, SETTINGS);
  }

  /** Each test is judged by its own writes. */
  @BeforeEach
  void startNewClients() {
    lab.clients.hangUp();
    local.close();
    local = lab.writeLocally();
  }

  @Test
  @Order(1)
  void aStandbyThatSomeonePromotesIsDemotedWithNoPowerCut() {
    local.awaitWrites(dc1.db(), 20);
    dc2.db().query("select pg_promote(false)");
    nodes.awaitEntry(PLAN, "drift", entry -> entry.event() == Event.DRIFT);
    await("dc2 fenced", status -> site(status, "dc2").durable());
    nodes.await("dc2 to be a standby", () -> dc2.db().isStandby());

    bringBack(dc2, dc1, 1);
    assertThat(dc1.powerOffs() + dc2.powerOffs()).isZero();
    assertThat(local.missingFrom(dc1.db())).noneMatch(write -> write.server() == dc1.db());
  }

  @Test
  @Order(2)
  void aStandbyBootsWithNoEtcd() {
    Network.Fault alone = lab.network.isolate(dc2.subnet());
    dc2.cutPower();
    dc2.powerOnWithoutNode();
    assertThat(dc2.db().isRunning()).isFalse();
    dc2.host.startNode();
    nodes.await("the standby to run", () -> dc2.db().isStandby());

    alone.heal();
    nodes.awaitLeader();
    dc2.db().awaitAnswer("select status from pg_stat_wal_receiver", "streaming");
    awaitReady(dc1, 1);
    assertWritersInTurn(dc1);
  }

  @Test
  @Order(3)
  void anOwnerThatRebootsResumesByItself() {
    local.awaitWrites(dc1.db(), 20);
    dc1.cutPower();
    dc1.powerOnWithoutNode();
    assertThat(dc1.db().isRunning()).isFalse();
    dc1.host.startNode();

    assertWritersInTurn(dc1);
    nodes.awaitLeader();
    dc2.db().awaitAnswer("select status from pg_stat_wal_receiver", "streaming");
    awaitReady(dc1, 1);
    assertThat(local.missingFrom(dc1.db())).isEmpty();
  }

  @Test
  @Order(4)
  void anOldPrimaryThatIsSwitchedOnTakesNoWriteAndBecomesAStandby() {
    local.awaitWrites(dc1.db(), 20);
    dc1.crash();
    nodes.awaitLeader();
    complete("failover", Map.of("to", "dc2"));
    assertThat(dc1.powerOffs()).isOne();

    dc1.powerOnWithoutNode();
    keepsWriting(dc2, OBSERVATION_TIME);
    assertThat(dc1.db().isRunning()).isFalse();
    dc1.host.startNode();
    nodes.await("dc1 to be a standby", () -> dc1.db().isStandby());

    bringBack(dc1, dc2, 2);
    assertWritersInTurn(dc1, dc2);
    assertThat(dc1.powerOffs()).isOne();
  }

  @Test
  @Order(5)
  void aLongPartitionEndsInNoAutomaticFailover() {
    apply(
        "failover: {automatic: true, detect_seconds: 2, cooldown_seconds: 1, max_loss_seconds: %d}\n"
            .formatted(MAX_LOSS.toSeconds()),
        Site::yaml);
    Network.Fault bmc = lab.network.isolate(dc2.bmcAddress());
    Network.Fault site = lab.network.isolate(dc2.subnet());
    keepsWriting(dc2, MAX_LOSS.plus(OBSERVATION_TIME));

    // From here on the owner could be powered off, and only the limit prevents it.
    bmc.heal();
    await(
        "the limit to be the only obstacle",
        status ->
            codes(status.attention(), "dc1").contains(Code.UNKNOWN_LOSS)
                && !codes(status.attention(), "dc2").contains(Code.NEEDS_ATTESTATION));
    assertThat(post("failover", Map.of("to", "dc1")).expect(409).body())
        .contains("fenceline failover erp-db --to dc1 --accept-unknown-loss");
    keepsWriting(dc2, OBSERVATION_TIME);

    site.heal();
    nodes.awaitLeader();
    List<WritingClient.Write> taken = local.acknowledged();
    nodes.await("dc1 to catch up", () -> Collections.disjoint(local.missingFrom(dc1.db()), taken));
    awaitReady(dc2, 2);
    assertWritersInTurn(dc2);
    assertThat(dc2.powerOffs()).isZero();
  }

  @Test
  @Order(6)
  void anAbortAfterAStuckPromotionKeepsEveryAcknowledgedWrite() {
    ScriptedDevice stuck = new ScriptedDevice(lab.workspace, "dc1-app", true);
    ScriptedDevice running = new ScriptedDevice(lab.workspace, "dc2-app", false);
    apply(
        "",
        site ->
            site.yaml()
                + "      - {name: app,  %s}\n".formatted((site == dc1 ? stuck : running).yaml()));
    stuck.fail("unfence");
    post("failover", Map.of("to", "dc1", "planned", true)).expect(202);
    await(
        "a stuck promotion",
        status -> codes(status.attention(), "dc1").contains(Code.PROMOTION_STUCK));
    local.awaitWrites(dc1.db(), 50);

    complete("abort", Map.of());

    awaitActive(dc2, 4);
    assertWritersInTurn(dc2, dc1, dc2);
    assertThat(local.missingFrom(dc2.db())).isEmpty();
  }

  private void apply(String settings, Function<Site, String> siteYaml) {
    String id = lab.commit(SETTINGS + settings, siteYaml);
    await("the commit applied", status -> status.commit().equals(id));
    awaitReady(dc2, 2);
    local.awaitWrites(dc2.db(), 20);
  }
}
