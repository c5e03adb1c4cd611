package io.fenceline.lab.sites;

import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.model.plan.SiteName;
import io.fenceline.testkit.postgres.WritingClient;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Test;

/**
 * The modes {@code sync} and {@code strict}, judged by the writes that clients saw acknowledged.
 */
class SynchronousReplicationTest extends LabTestBase {
  /** The default of {@code degrade_after_seconds}. */
  private static final Duration DEGRADE_AFTER = Duration.ofSeconds(2);

  /** The lost host may have led both etcd and the nodes, and each needs a new leader first. */
  private static final Duration ELECTIONS = Duration.ofSeconds(8);

  /** Long enough for an owner to have given up its standby, if it were going to. */
  private static final Duration SILENCE = DEGRADE_AFTER.multipliedBy(2);

  private static final Duration RELAXED_FOR = Duration.ofSeconds(5);

  private static final String SETTINGS =
      """
      replication: {mode: %s}
      fencing: {recheck_seconds: 2, retry_seconds: 1}
      failover: {automatic: true, detect_seconds: 2, cooldown_seconds: 1}
      """;

  @BeforeAll
  void start() {
    start(2, SETTINGS.formatted("sync"));
    awaitInSync(dc2);
  }

  @Test
  @Order(1)
  void aDeadStandbyStallsCommitsOnlyBriefly() {
    long before = System.nanoTime();

    dc2.crash();

    local.awaitWrites(dc1.db(), 50);
    assertThat(local.longestPauseSince(before))
        .isBetween(DEGRADE_AFTER.dividedBy(2), DEGRADE_AFTER.plus(ELECTIONS));
    assertThat(status().replication().lossless()).isFalse();
  }

  @Test
  @Order(2)
  void aStandbyThatMissedWritesIsNotPromotedWithoutConsent() {
    dc1.crash();
    dc2.powerOn();

    await(
        "dc2 to be up, and dc1 to be missed",
        status ->
            codes(status.attention(), "dc1").contains(Code.NODE_SILENT)
                && !codes(status.attention(), "dc2").contains(Code.NODE_SILENT));
    nodes.await("dc2's database", dc2.db()::isStandby);
    assertThat(local.missingFrom(dc2.db())).isNotEmpty();
    assertThat(post("failover", Map.of("to", "dc2")).expect(409).body())
        .contains("dc2 is not in sync", "--accept-data-loss");
    assertNoWriteFor(SILENCE);
    assertThat(status().generation().value()).isEqualTo(1);
    assertThat(dc1.powerOffs()).isZero();
  }

  @Test
  @Order(3)
  void theStandbyRejoinsTheSetOnceItHasCaughtUp() {
    // Once dc1's files can be read, an automatic failover would lose nothing, and could start.
    complete("pause", Map.of("reason", "dc1 is to resume"));
    dc1.powerOn();

    awaitInSync(dc2);
    complete("resume", Map.of());
    assertWritersInTurn(dc1);
    nodes.await("dc2 to replay every write", () -> local.missingFrom(dc2.db()).isEmpty());
  }

  @Test
  @Order(4)
  void underStrictCommitsWaitExceptWhileRelaxed() {
    useMode("strict");
    Network.Fault lost = lab.network.isolate(dc2.subnet());

    PlanStatus blocked =
        await("blocked commits", it -> codes(it.attention(), "dc1").contains(Code.COMMITS_BLOCKED));
    assertThat(blocked.fencingHealth()).isEqualTo(PlanStatus.Health.DEGRADED);
    assertNoWriteFor(SILENCE);

    long asked = System.nanoTime();
    complete("relax", Map.of("seconds", RELAXED_FOR.toSeconds(), "reason", "dc2 is cut off"));
    local.awaitWrites(dc1.db(), 20);
    assertThat(status().replication().lossless()).isFalse();

    awaitNoWriteFor(SILENCE);
    assertThat(Duration.ofNanos(lastAcknowledged() - asked))
        .isBetween(RELAXED_FOR.minusSeconds(1), RELAXED_FOR.plus(ELECTIONS));

    lost.heal();
    awaitInSync(dc2);
    assertWritersInTurn(dc1);
  }

  @Test
  @Order(5)
  void anAutomaticFailoverAfterACrashLosesNothing() {
    useMode("sync");
    awaitReady(dc1, 1);

    dc1.crash();

    awaitActive(dc2, 2);
    assertWritersInTurn(dc1, dc2);
    assertThat(local.missingFrom(dc2.db())).isEmpty();
    bringBack(dc1, dc2, 2);
    awaitInSync(dc1);
  }

  @Test
  @Order(6)
  void aFalselyAttestedOwnerAcknowledgesNothing() {
    lab.network.isolate(dc2.bmcAddress());
    Network.Fault cutOff = lab.network.isolate(dc2.subnet());

    Map<String, ?> attestation = Map.of("sites", List.of("dc2"), "reason", "it looks dark");
    complete("failover", Map.of("to", "dc1", "attest", attestation));

    keepsWriting(dc1, SILENCE);
    assertThat(dc2.db().isStandby()).isFalse();
    assertThat(dc2.db().query("select count(*) from pg_stat_activity where wait_event = 'SyncRep'"))
        .as("commits that wait at the old owner")
        .isNotEqualTo("0");

    // Its node now learns of the failover, and must not release those commits as it fences.
    cutOff.heal();
    await("dc2 fenced", status -> !site(status, "dc2").owesFence());
    assertWritersInTurn(dc1, dc2, dc1);
    assertThat(local.missingFrom(dc1.db())).isEmpty();
  }

  private void useMode(String mode) {
    lab.commit(SETTINGS.formatted(mode));
    await(
        mode,
        status -> status.replication().mode().equals(mode) && status.replication().lossless());
  }

  private void awaitInSync(Site standby) {
    await(
        standby.name() + " in sync",
        status -> status.replication().inSync().equals(List.of(new SiteName(standby.name()))));
  }

  private void awaitNoWriteFor(Duration length) {
    long began = System.nanoTime();
    nodes.await(
        "no acknowledged write for " + length,
        () -> System.nanoTime() - Math.max(began, lastAcknowledged()) > length.toNanos());
  }

  private void assertNoWriteFor(Duration length) {
    long last = lastAcknowledged();
    long began = System.nanoTime();
    nodes.await("the end of " + length, () -> System.nanoTime() - began > length.toNanos());
    assertThat(lastAcknowledged()).as("the time of the last acknowledged write").isEqualTo(last);
  }

  private long lastAcknowledged() {
    List<WritingClient.Write> writes = local.acknowledged();
    return writes.get(writes.size() - 1).acknowledgedNanos();
  }
}
