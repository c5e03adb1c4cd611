package io.fenceline.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FaultScheduleTest {
  @Test
  void aSeedAlwaysGivesTheSameRounds() {
    assertThat(rounds(7)).isEqualTo(rounds(7)).isNotEqualTo(rounds(8));
  }

  @Test
  void eightRoundsHaveEveryStoryAndEveryKindOfFault() {
    assertThat(rounds(7))
        .extracting(FaultSchedule.Round::story)
        .containsAll(FaultSchedule.Scenario.of(ReplicationMode.MANUAL));
    assertThat(rounds(7))
        .flatExtracting(FaultSchedule.Round::blows)
        .extracting(FaultSchedule.ExtraFault::kind)
        .containsAll(FaultSchedule.SHORT_FAULTS);
  }

  @Test
  void onlyManagedReplicationMeetsAFalseAttestationOrALostStandby() {
    List<FaultSchedule.Round> strict = rounds(7, ReplicationMode.STRICT, 11);
    assertThat(strict)
        .extracting(FaultSchedule.Round::story)
        .contains(FaultSchedule.Scenario.FALSELY_ATTESTED);
    assertThat(strict).filteredOn(round -> round.standbyLoss().isPresent()).hasSize(2);
    assertThat(strict).extracting(FaultSchedule.Round::relaxes).contains(true, false);
    assertThat(rounds(7, ReplicationMode.SYNC, 11)).noneMatch(FaultSchedule.Round::relaxes);
    assertThat(rounds(7))
        .extracting(FaultSchedule.Round::story)
        .doesNotContain(FaultSchedule.Scenario.FALSELY_ATTESTED);
  }

  private static List<FaultSchedule.Round> rounds(long seed) {
    return rounds(seed, ReplicationMode.MANUAL, 8);
  }

  private static List<FaultSchedule.Round> rounds(long seed, ReplicationMode mode, int count) {
    return Stream.generate(new FaultSchedule(seed, mode)::next).limit(count).toList();
  }
}
