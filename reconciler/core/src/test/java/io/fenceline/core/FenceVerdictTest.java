package io.fenceline.core;

import static io.fenceline.core.Fixture.DC2;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.FenceVerdict;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class FenceVerdictTest {
  private static final Map<String, Reading> READINGS =
      Map.of(
          "durable",
          Reading.fenced(true, ""),
          "transient",
          Reading.fenced(false, ""),
          "open",
          Reading.notFenced(""),
          "silent",
          Reading.noAnswer(""),
          "error",
          Reading.unknown(""));

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
      db=silent                                         | UNKNOWN
      db=error host=error                               | UNKNOWN
      db=durable host=open                              | FENCED durable
      db=silent host=durable                            | FENCED durable
      db=silent host=transient                          | FENCED
      db=transient host=durable                         | FENCED durable
      port-a=durable                                    | UNKNOWN
      port-a=durable port-b=transient                   | FENCED
      db=open port-a=durable port-b=durable             | FENCED durable
      db=open                                           | NOT_FENCED
      db=open host=durable                              | NOT_FENCED
      db=silent port-a=open host=open                   | UNKNOWN
      db=silent pdu=durable                             | UNKNOWN
      """)
  void followsTheRequiredFencesByLevel(String readings, String expected) {
    FenceVerdict verdict = Fixture.draft(with(readings)).at(DC2).verdict();

    assertThat(verdict.state() + (verdict.durable() ? " durable" : "")).isEqualTo(expected);
  }

  @Test
  void isNotFencedOnceTheLevelThatProvedItOpens() {
    PlanState state =
        Fixture.exposing(with("db=silent host=open"), DC2, exposure -> exposure.withProvedBy(3));

    assertThat(Fixture.draft(state).at(DC2).verdict().state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @Test
  void ignoresAReadingThatBeganBeforeAnUnfenceEnded() {
    PlanState state =
        Fixture.exposing(
            with("host=durable"), DC2, exposure -> exposure.withProofFloor(Fixture.TICK.next()));

    assertThat(Fixture.draft(state).at(DC2).verdict().state()).isEqualTo(FenceState.UNKNOWN);
  }

  @Test
  void provesNothingWhileAnUnfenceIsOutstanding() {
    PlanContext context =
        Fixture.draft(with("host=durable"), Fixture.call(DC2, "port-a", Action.UNFENCE));

    assertThat(context.at(DC2).verdict().state()).isEqualTo(FenceState.UNKNOWN);
  }

  private static PlanState with(String readings) {
    PlanState state = Fixture.active();
    for (String reading : readings.split(" ", -1)) {
      String[] pair = reading.split("=", 2);
      state = Fixture.reading(state, DC2, pair[0], READINGS.get(pair[1]));
    }
    return state;
  }
}
