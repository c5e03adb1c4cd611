package io.fenceline.engine.mirror;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.plan.NodeName;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class ClusterMembersTest {
  private static final NodeName OTHER = new NodeName("other");

  @ParameterizedTest
  @CsvSource({"500, 500, 3000", "50, 50, 300", "50, 500, 3000", "500, 50, 3000"})
  void aNodeIsSilentAfterSixHeartbeatsOfTheSlowerNode(
      int ownMillis, int otherMillis, int silentAtMillis) {
    StoreConnectivity connectivity = StoreConnectivity.startingAt(ZERO, ofMillis(ownMillis));
    for (int now = 0; now < silentAtMillis; now += ownMillis) {
      connectivity = connectivity.afterOwnHeartbeat(ofMillis(now), ofMillis(now));
    }

    assertThat(isLive(connectivity, ofMillis(otherMillis), ofMillis(silentAtMillis - 1))).isTrue();
    assertThat(isLive(connectivity, ofMillis(otherMillis), ofMillis(silentAtMillis))).isFalse();
  }

  @Test
  void aStalledStoreSilencesNoFastNode() {
    StoreConnectivity connectivity =
        StoreConnectivity.startingAt(ZERO, ofMillis(50))
            .afterOwnHeartbeat(ZERO, ZERO)
            .afterOwnHeartbeat(ofMillis(2000), ofMillis(2000));

    assertThat(isLive(connectivity, ofMillis(50), ofMillis(2000))).isTrue();
  }

  /** Of a node whose only report was heard at the start. */
  private static boolean isLive(StoreConnectivity connectivity, Duration every, Duration now) {
    Heartbeat heartbeat =
        new Heartbeat(
            "i",
            ZERO,
            true,
            RecordCodec.FORMAT,
            Map.of(),
            ZERO,
            Map.of(),
            List.of(),
            null,
            every,
            null,
            null,
            null,
            null,
            null);
    Store.Entry entry =
        new Store.Entry(StoreKeys.heartbeat(OTHER), RecordCodec.encode(heartbeat), 1);
    ClusterMembers.SeenHeartbeat seenHeartbeat =
        new ClusterMembers.SeenHeartbeat(RecordCodec.decode(entry, Heartbeat.class), ZERO, ZERO);
    ClusterMembers members =
        new ClusterMembers(
            null,
            Map.of(OTHER, seenHeartbeat),
            null,
            Stored.unchanged(StoreKeys.LEADER, null),
            connectivity);
    return requireNonNull(members.nodes(now).get(OTHER)).isLive();
  }
}
