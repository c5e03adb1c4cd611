package io.fenceline.lab.sites;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.model.state.HistoryEntry.Event;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Order;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;

/** A survivor takes over from a site that it cannot reach, with no person and no second writer. */
class SelfFenceTest extends SelfFenceTestBase {
  @Test
  @Order(1)
  @Tag("long")
  void aRollingRestartStopsNoWorkload() {
    // A node that starts has after_seconds to reach the store, and on a loaded machine is slow.
    commit(Duration.ofSeconds(60), false);
    awaitHealthy();
    String started = owner.db().query("select pg_postmaster_start_time()");
    for (Host host : List.of(standby.host, owner.host)) {
      host.node().stop();
      if (host == owner.host) {
        assertThat(timer(owner).isRunning()).isFalse();
        keepsWriting(owner, EXPIRY);
      }
      host.startNode();
      awaitHealthy();
    }
    assertThat(owner.db().query("select pg_postmaster_start_time()")).isEqualTo(started);
    commit(AFTER, false);
    awaitHealthy();
  }

  @Test
  @Order(2)
  @Tag("long")
  void aPausedOwnerOutlastsAPartition() {
    complete("pause", Map.of());
    assertThat(timer(owner).isRunning()).isFalse();
    Cut cut = cutOff(owner);
    keepsWriting(owner, AFTER.plusSeconds(2));
    cut.heal();
    nodes.awaitLeader();
    post("resume", Map.of());
    awaitHealthy();
  }

  @Test
  @Order(3)
  @Tag("long")
  void aPartitionThatHealsJustTooLateLeavesAStoppedOwnerAndAWayOn() {
    Cut cut = cutOff(owner);
    nodes.await("the owner to fence itself", () -> owner.db().isStandby());
    cut.heal();
    restartStoppedOwner();
    assertThat(history(Event.SELF_FENCED)).hasSize(1);
    assertThat(local.missingFrom(owner.db())).isEmpty();
  }

  @Test
  @Order(4)
  @Tag("long")
  void aSiteCutOffWithItsBmcFencesItselfAndIsWaitedForOnItsOldTiming() {
    Cut cut = cutOff(owner);
    local.awaitWrites(owner.db(), 1);
    commit(Duration.ofSeconds(4), false);
    beginFailover();
    PlanStatus.SelfFenceStatus countdown = awaitCountdown();
    assertThat(countdown.afterSeconds()).isEqualTo(AFTER);
    assertThat(countdown.waitSeconds()).isEqualTo(WAIT);
    // Held until the failover ends, so that the new owner does not run on the least timing.
    push(AFTER, false);
    awaitBackedTakeover(cut);

    assertThat(standby.db().isStandby()).isTrue();
    assertThat(timer(standby).firings()).isZero();
    keepsWriting(owner, Duration.ofSeconds(5));
    assertThat(owner.isShielded()).as("the shield, two rechecks later").isTrue();
    healAndRejoin(cut);
    nodes.await("the shield to come down", () -> !owner.isShielded());
  }

  @Test
  @Order(5)
  void withItsNodeKilledTheSwitchFiresBeforeAnAutomaticTakeover() {
    commit(AFTER, true);
    Cut cut = cutOff(owner);
    owner.host.killNode();
    local.awaitWrites(owner.db(), 1);
    awaitBackedTakeover(cut);
    assertThat(timer(standby).firings()).isOne();
    assertThat(standby.host.isUp()).isFalse();
  }

  @Test
  @Order(6)
  void aSiteThatBootsStillCutOffTakesNoWriteAndBecomesAStandby() {
    long booted = System.nanoTime();
    standby.powerOnWithoutNode();
    assertThat(standby.db().isRunning()).isFalse();
    standby.host.startNode();
    nodes.await("the old primary to be fenced", () -> standby.db().isStandby());
    keepsWriting(owner, Duration.ofSeconds(2));
    assertThat(writesSince(booted, standby)).isEmpty();
  }
}
