package io.fenceline.lab.sites;

import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.support.NodeProcess;
import io.fenceline.model.command.Finding.Code;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeAll;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/**
 * Each test breaks whichever site owns the plan and leaves a healthy pair, so any can run alone.
 */
@Tag("long")
class MoreFaultsTest extends LabTestBase {
  private static final Duration ENOUGH_TO_FAIL_OVER = Duration.ofSeconds(10);

  private static final String FREEZE_POSTGRES =
      "kill -s STOP $(grep -lsx postgres /proc/[0-9]*/comm | cut -d/ -f3) || true";

  private final List<Site> owners = new ArrayList<>();
  private Site owner;
  private Site standby;
  private long began;

  @BeforeAll
  void start() {
    start(
        2,
        """
        fencing: {recheck_seconds: 2, retry_seconds: 1}
        failover: {automatic: true, detect_seconds: 2, cooldown_seconds: 1}
        """);
    owner = dc1;
    standby = dc2;
    owners.add(owner);
  }

  @BeforeEach
  void noteTheTime() {
    began = System.nanoTime();
  }

  @AfterEach
  void thereWasOneWriterAtATime() {
    if (!hasFailed()) {
      nodes.awaitLeader();
      awaitReady(owner, owners.size());
      assertWritersInTurn(owners.toArray(Site[]::new));
    }
  }

  @Test
  void anOwnerThatLeadsAndHearsNothingIsReplaced() {
    makeLeader(owner.host.node());
    Network.Fault deaf = lab.network.dropIncoming(owner.subnet());
    awaitFailover();
    deaf.heal();
    assertThat(standby.host.isUp()).isFalse();
    bringBack(standby, owner, owners.size());
  }

  @Test
  void aKilledDatabaseIsReplacedWithNothingLostAndNoPowerCut() {
    long powerOffs = owner.powerOffs();
    owner.db().kill();
    awaitFailover();
    assertNothingLost();
    assertThat(standby.powerOffs()).isEqualTo(powerOffs);
    bringBack(standby, owner, owners.size());
  }

  @Test
  void aFrozenDatabaseIsReplaced() {
    owner.host.machine().run("sh", "-c", FREEZE_POSTGRES);
    awaitFailover();
    bringBack(standby, owner, owners.size());
  }

  @Test
  void sitesThatLoseOnlyEachOtherStayAsTheyAre() {
    makeLeader(standby.host.node());
    Network.Fault link = lab.network.sever(dc1.subnet(), dc2.subnet());
    keepsWriting(owner, ENOUGH_TO_FAIL_OVER);
    link.heal();
  }

  @Test
  void losingTheQuorumStopsNoWriteAndMovesNothing() {
    Network.Fault witness = lab.network.isolate(lab.witness().address());
    Network.Fault other = lab.network.isolate(standby.subnet());
    keepsWriting(owner, ENOUGH_TO_FAIL_OVER);
    witness.heal();
    other.heal();
    nodes.awaitLeader();
    keepsWriting(owner, ENOUGH_TO_FAIL_OVER);
  }

  @Test
  void everyHostLosesPowerAndTheOwnerCarriesOn() {
    lab.witness().halt();
    standby.cutPower();
    owner.cutPower();
    owner.powerOn();
    standby.powerOn();
    lab.witness().boot();
    lab.witness().startNode();
    nodes.awaitLeader();
    keepsWriting(owner, ENOUGH_TO_FAIL_OVER);
    assertNothingLost();
  }

  @Test
  void aPausedPlanWaitsForResume() {
    complete("pause", Map.of("reason", "maintenance"));
    owner.crash();
    await("a held failover", now -> codes(now.attention(), owner.name()).contains(Code.OWNER_DOWN));
    assertThat(standby.db().isStandby()).isTrue();
    post("resume", Map.of()).expect(202);
    awaitFailover();
    bringBack(standby, owner, owners.size());
  }

  @Test
  void aPowerCutDuringARewindLeavesNoPrimary() {
    Network.Fault site = lab.network.isolate(owner.subnet());
    local.awaitWrites(owner.db(), 20);
    awaitFailover();
    site.heal();

    String route = "sites/" + standby.name() + "/standby";
    post(route, Map.of("discard_diverged", true)).expect(202);
    Path version = standby.db().dataDir().resolve("PG_VERSION");
    nodes.await("the seal", () -> !Files.readString(version).strip().matches("\\d+"));
    standby.cutPower();

    standby.powerOn();
    await("the standby", now -> site(now, standby.name()).standbyStep() == null);
    returnToStandby(standby);
  }

  private void awaitFailover() {
    Site old = owner;
    owner = standby;
    standby = old;
    owners.add(owner);
    awaitActive(owner, owners.size());
    local.awaitWrites(owner.db(), 20);
  }

  private void assertNothingLost() {
    assertThat(local.missingFrom(owner.db())).noneMatch(write -> write.sentNanos() - began > 0);
  }

  /** Freezes its rivals until it has taken over. */
  private void makeLeader(NodeProcess wanted) {
    if (nodes.awaitLeader() != wanted) {
      List<NodeProcess> others = nodes.running().stream().filter(node -> node != wanted).toList();
      others.forEach(NodeProcess::freeze);
      nodes.await(
          wanted.name() + " to lead",
          () -> wanted.name().equals(String.valueOf(wanted.api().cluster().leader())));
      others.forEach(NodeProcess::thaw);
      nodes.awaitLeader();
      awaitReady(owner, owners.size());
    }
  }
}
