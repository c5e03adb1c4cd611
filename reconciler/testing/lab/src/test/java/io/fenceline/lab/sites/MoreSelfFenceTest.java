package io.fenceline.lab.sites;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.lab.support.NodeProcess;
import io.fenceline.model.state.HistoryEntry.Event;
import java.time.Duration;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/**
 * Each test breaks whichever site owns the plan and leaves a healthy pair, so any can run alone.
 */
@Tag("long")
class MoreSelfFenceTest extends SelfFenceTestBase {
  @Test
  void withItsNodeFrozenTheSwitchFiresFirst() {
    int firings = timer(owner).firings();
    Cut cut = cutOff(owner);
    owner.host.node().freeze();
    beginFailover();
    awaitBackedTakeover(cut);
    assertThat(timer(standby).firings()).isEqualTo(firings + 1);
    healAndRejoin(cut);
  }

  @Test
  void aNodeThatRestartsInALoopNeverRenewsItsSwitch() {
    Site looping = owner;
    NodeProcess node = owner.host.node();
    Cut cut = cutOff(owner);
    while (timer(owner).isRunning()) {
      long starts = starts(node);
      // The switch cannot fire between the two, which would leave no host to start a node on.
      synchronized (looping) {
        if (owner.host.isUp()) {
          owner.host.killNode();
          owner.host.startNode();
        }
      }
      nodes.await("a start, or the power cut", () -> starts(node) > starts || !owner.host.isUp());
      assertThat(cut.age()).isLessThan(WAIT);
    }
    beginFailover();
    awaitBackedTakeover(cut);
    healAndRejoin(cut);
  }

  @Test
  void aPartitionThatHealsInTimeStopsNothing() {
    Duration patient = Duration.ofSeconds(25);
    commit(patient, false);
    awaitArmed(patient);
    Cut cut = cutOff(owner);
    keepsWriting(owner, AFTER.plus(EXPIRY));
    cut.heal();
    keepsWriting(owner, patient.minus(cut.age()).plusSeconds(2));
    commit(AFTER, false);
    awaitHealthy();
  }

  /** Either side may win the race. */
  @ParameterizedTest
  @ValueSource(ints = {-2500, -1000, 0, 500})
  void aPartitionThatHealsAroundTheLimitLeavesOneWriterAndAWayOn(int offsetMillis) {
    long fences = selfFencesBegun();
    Cut cut = cutOff(owner);
    nodes.await(
        "the moment to heal", () -> cut.age().compareTo(AFTER.plusMillis(offsetMillis)) > 0);
    cut.heal();
    nodes.await("the limit to pass", () -> cut.age().compareTo(AFTER.plusSeconds(2)) > 0);
    nodes.awaitLeader();
    if (selfFencesBegun() > fences) {
      restartStoppedOwner();
    } else {
      awaitHealthy();
    }
    assertThat(local.missingFrom(owner.db()))
        .noneMatch(write -> write.sentNanos() - cut.atNanos() > 0);
  }

  @Test
  void aPartitionThatHealsDuringTheWaitEndsInATakeover() {
    Cut cut = cutOff(owner);
    beginFailover();
    awaitCountdown();
    cut.heal();
    awaitTakeover();
    healAndRejoin(cut);
  }

  @Test
  void anOwnerThatLostTheStoreIsPromotedAgainUnderAutomaticFailover() {
    commit(AFTER, true);
    int fences = history(Event.SELF_FENCED).size();
    Network.Fault witness = lab.network.isolate(lab.witness().address());
    Network.Fault link = lab.network.sever(owner.subnet(), standby.subnet());
    nodes.await("the owner to fence itself", () -> owner.db().isStandby());
    link.heal();
    witness.heal();
    awaitPromotedAgain();
    assertThat(history(Event.SELF_FENCED)).hasSize(fences + 1);
    commit(AFTER, false);
  }

  private long selfFencesBegun() {
    return owner
        .host
        .node()
        .log()
        .lines()
        .filter(line -> line.contains("this node is fencing"))
        .count();
  }

  private static long starts(NodeProcess node) {
    return node.log().lines().filter(line -> line.contains(" listens on ")).count();
  }
}
