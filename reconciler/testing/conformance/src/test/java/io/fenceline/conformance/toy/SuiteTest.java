package io.fenceline.conformance.toy;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import java.util.List;
import java.util.stream.Stream;
import org.junit.jupiter.api.DynamicTest;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.TestFactory;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The suite passes a sound driver, and each of its checks can fail. */
class SuiteTest {
  @TestFactory
  Stream<DynamicTest> aSoundDriverPassesInEveryRole() {
    return Stream.of(Toy.Role.values()).flatMap(role -> new Toy(role, Flaw.NONE).conforms());
  }

  @ParameterizedTest
  @EnumSource(names = "NONE", mode = EnumSource.Mode.EXCLUDE)
  void aFlawIsCaught(Flaw flaw) {
    Toy toy = new Toy(flaw.role, flaw);
    DynamicTest check =
        toy.conforms()
            .filter(c -> c.getDisplayName().startsWith(flaw.check))
            .findFirst()
            .orElseThrow();
    try {
      assertThatThrownBy(check.getExecutable()::execute)
          .isInstanceOf(AssertionError.class)
          .hasMessageContaining(flaw.complaint);
    } finally {
      toy.endWhatHangs();
    }
  }

  @Test
  void everyCheckHasAFlaw() {
    List<Flaw> flaws = Stream.of(Flaw.values()).filter(flaw -> flaw != Flaw.NONE).toList();
    assertThat(aSoundDriverPassesInEveryRole().map(DynamicTest::getDisplayName))
        .allMatch(name -> flaws.stream().anyMatch(flaw -> name.startsWith(flaw.check)));
  }
}
