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
        .contains(FaultSchedule.Scenario.values());
    assertThat(rounds(7))
        .flatExtracting(FaultSchedule.Round::blows)
        .extracting(FaultSchedule.ExtraFault::kind)
        .contains(FaultKind.values());
  }

  private static List<FaultSchedule.Round> rounds(long seed) {
    return Stream.generate(new FaultSchedule(seed)::next).limit(8).toList();
  }
}
