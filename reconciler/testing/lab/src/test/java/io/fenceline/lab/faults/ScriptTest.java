package io.fenceline.lab.faults;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class ScriptTest {
  @Test
  void aSeedAlwaysGivesTheSameRounds() {
    assertThat(rounds(7)).isEqualTo(rounds(7)).isNotEqualTo(rounds(8));
  }

  @Test
  void eightRoundsHaveEveryStoryAndEveryKindOfFault() {
    assertThat(rounds(7)).extracting(Script.Round::story).contains(Script.Story.values());
    assertThat(rounds(7))
        .flatExtracting(Script.Round::blows)
        .extracting(Script.Blow::kind)
        .contains(FaultKind.values());
  }

  private static List<Script.Round> rounds(long seed) {
    return Stream.generate(new Script(seed)::next).limit(8).toList();
  }
}
