package io.fenceline.sim.campaign;

import static org.assertj.core.api.Assertions.assertThatCode;

import io.fenceline.engine.store.Heartbeat;
import io.fenceline.sim.Simulation;
import java.time.Duration;
import java.util.stream.LongStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** With short heartbeat intervals, nodes wrongly take each other for dead. No promise may break. */
class FastHeartbeatsTest {
  private static final Duration QUICK = Duration.ofMillis(50);
  private static final int SEEDS = 60;

  @ParameterizedTest
  @ValueSource(booleans = {true, false})
  void thePromisesHoldUnderRandomFaults(boolean witnessToo) {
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
