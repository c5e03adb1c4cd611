package io.fenceline.engine.mirror;

import static java.time.Duration.ZERO;
import static java.time.Duration.ofMillis;
import static java.util.Objects.requireNonNull;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.records.Stored;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class RosterTest {
  private static final NodeName OTHER = new NodeName("other");

  @ParameterizedTest
  @CsvSource({"500, 500, 3000", "50, 50, 300", "50, 500, 3000", "500, 50, 3000"})
  void silenceIsSixReportsOfTheSlowerNode(int ownMillis, int otherMillis, int silentAtMillis) {
    Hearing hearing = Hearing.startingAt(ZERO, ofMillis(ownMillis));
    for (int now = 0; now < silentAtMillis; now += ownMillis) {
      hearing = hearing.echoed(ofMillis(now), ofMillis(now));
    }

    assertThat(isLive(hearing, ofMillis(otherMillis), ofMillis(silentAtMillis - 1))).isTrue();
    assertThat(isLive(hearing, ofMillis(otherMillis), ofMillis(silentAtMillis))).isFalse();
  }

  @Test
  void aStalledStoreSilencesNoFastNode() {
    Hearing hearing =
        Hearing.startingAt(ZERO, ofMillis(50))
            .echoed(ZERO, ZERO)
            .echoed(ofMillis(2000), ofMillis(2000));

    assertThat(isLive(hearing, ofMillis(50), ofMillis(2000))).isTrue();
  }

  /** Of a node whose only report was heard at the start. */
  private static boolean isLive(Hearing hearing, Duration every, Duration now) {
    Report report =
        new Report(
            "i",
            ZERO,
            true,
            Codec.FORMAT,
            Map.of(),
            ZERO,
            Map.of(),
            List.of(),
            null,
            every,
            null,
            null);
    Store.Entry entry = new Store.Entry(Keys.report(OTHER), Codec.encode(report), 1);
    Roster.Sign sign = new Roster.Sign(Codec.decode(entry, Report.class), ZERO, ZERO);
    Roster roster =
        new Roster(null, Map.of(OTHER, sign), null, Stored.unchanged(Keys.LEADER, null), hearing);
    return requireNonNull(roster.nodes(now).get(OTHER)).isLive();
  }
}
