package io.fenceline.sim.campaign;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.fenceline.engine.store.Heartbeat;
import io.fenceline.sim.Simulation;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** Short settings make nodes give one another up in error, which must cost no promise. */
class FastHeartbeatsTest {
  private static final Duration QUICK = Duration.ofMillis(50);
  private static final int SEEDS = 60;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void thePromisesHoldThroughStorms(boolean witnessToo) {
    LongStream.rangeClosed(1, SEEDS)
        .parallel()
        .forEach(
            seed -> {
              SeedRun seedRun =
                  new SeedRun(seed)
                      .withHeartbeatInterval(
                          node ->
                              witnessToo || !node.equals(Simulation.WITNESS)
                                  ? QUICK
                                  : Heartbeat.INTERVAL);
              assertThatCode(seedRun::run).as("seed %d", seed).doesNotThrowAnyException();
            });
  }
}
