package io.fenceline.core.failover;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.failover.FailoverSteps.StageSteps;
import io.fenceline.core.failover.FailoverSteps.Step;
import io.fenceline.model.state.Operation;
import java.util.Arrays;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The rules that an edit of the table must keep. The simulator tests what the steps do. */
class FailoverStepsTest {
  private static final Set<Step> END_A_STAGE =
      Set.of(
          Step.END_PREPARATION,
          Step.REVOKE,
          Step.REVOKE_ALL_SITES,
          Step.GRANT,
          Step.GRANT_FIRST_GENERATION,
          Step.ACTIVATE);

  @ParameterizedTest
  @EnumSource
  void eachStageEndsWithTheOneStepThatLeavesIt(Operation.Kind kind) {
    for (StageSteps stage : FailoverSteps.of(kind).stages()) {
      List<Step> steps = stage.lines().stream().flatMap(List::stream).toList();

      assertThat(steps)
          .filteredOn(END_A_STAGE::contains)
          .containsExactly(steps.get(steps.size() - 1));
    }
  }

  /** Steps on one line all run, even if the first is not done. */
  @ParameterizedTest
  @EnumSource
  void noStepThatMayWaitSharesALineWithTheEndOfAStage(Operation.Kind kind) {
    for (StageSteps stage : FailoverSteps.of(kind).stages()) {
      List<Step> last = stage.lines().get(stage.lines().size() - 1);

      assertThat(last)
          .allMatch(
              step ->
                  END_A_STAGE.contains(step)
                      || step == Step.REPOINT_STANDBYS
                      || step == Step.START_COOLDOWN);
    }
  }

  /** A step between the two would let the confirming readings grow old. */
  @ParameterizedTest
  @EnumSource(mode = EnumSource.Mode.EXCLUDE, names = "ADOPTION")
  void aGrantComesAfterTheFencesAndTheCatchUpAndDirectlyAfterTheConfirmation(Operation.Kind kind) {
    FailoverSteps steps = FailoverSteps.of(kind);
    List<List<Step>> lines = steps.in(Operation.Stage.FENCE).lines();
    Step fence = steps.has(Step.STOP_OLD_OWNER) ? Step.STOP_OLD_OWNER : Step.FENCE_OTHERS;

    assertThat(lines).endsWith(List.of(Step.CONFIRM), List.of(Step.GRANT));
    assertThat(lines.stream().flatMap(List::stream))
        .containsSubsequence(fence, Step.CATCH_UP, Step.CHECK_PROBES, Step.CONFIRM);
  }

  @Test
  void everyStepIsInSomeProcedure() {
    assertThat(Step.values())
        .allMatch(
            step ->
                Arrays.stream(Operation.Kind.values())
                    .anyMatch(kind -> FailoverSteps.of(kind).has(step)));
  }
}
