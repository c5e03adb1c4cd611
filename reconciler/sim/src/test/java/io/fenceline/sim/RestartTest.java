package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.command.Command;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Phase;
import java.time.Duration;
import java.util.stream.IntStream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

class RestartTest extends OnAdoptedPlan {
  static IntStream millisAfterTheStart() {
    return IntStream.range(0, 20);
  }

  @ParameterizedTest
  @MethodSource("millisAfterTheStart")
  void aFenceThatAwaitsARestartedNodeIsMadeOnceWhicheverOfItsFirstWritesIsLost(int millis) {
    Seat seat = sim.seat(DC1);
    seat.kill();
    submit(Command.Failover.unplanned(DC2));
    assertThat(sim.timeline().runUntil(() -> state().phase() != Phase.ACTIVE, A_WHILE)).isTrue();

    seat.start();
    sim.timeline().run(Duration.ofMillis(millis));
    seat.setMute(true);
    sim.timeline().run(Duration.ofMillis(1));
    seat.setMute(false);
    pass(20);

    assertThat(state().isOwner(DC2)).isTrue();
    assertThat(sim.chronicle().calls())
        .filteredOn(call -> call.site().equals(DC1) && call.action() == Action.FENCE)
        .filteredOn(call -> call.target().name().value().equals("db"))
        .hasSize(1);
  }
}
