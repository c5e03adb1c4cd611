package io.fenceline.sim.trial;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.fenceline.engine.records.Report;
import io.fenceline.sim.Simulation;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Short settings make nodes give one another up in error, which must cost no promise. */
class QuickReportsTest {
  private static final Duration QUICK = Duration.ofMillis(50);
  private static final int SEEDS = 60;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void thePromisesHoldThroughStorms(boolean witnessToo) {
    LongStream.rangeClosed(1, SEEDS)
        .parallel()
        .forEach(
            seed -> {
              Trial trial =
                  new Trial(seed)
                      .reportingEvery(
                          node ->
                              witnessToo || !node.equals(Simulation.WITNESS)
                                  ? QUICK
                                  : Report.INTERVAL);
              assertThatCode(trial::run).as("seed %d", seed).doesNotThrowAnyException();
            });
  }
}
