package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.command.Command;
import io.fenceline.core.state.Action;
import io.fenceline.engine.records.Keys;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RestartTest extends OnAdoptedPlan {
  @Test
  void aNodeWhoseFirstReportIsLostIsNotAskedForTheSameFenceAgainAndAgain() {
    Seat seat = sim.seat(DC1);
    String member = Keys.member(seat.name());
    var deadHolder = sim.store().entry(member);
    seat.kill();
    seat.start();
    sim.timeline().runUntil(() -> !sim.store().entry(member).equals(deadHolder), A_WHILE);
    seat.setMute(true);
    sim.timeline().run(Duration.ofMillis(50));
    seat.setMute(false);

    submit(Command.Failover.unplanned(DC2));
    pass(20);

    assertThat(state().isOwner(DC2)).isTrue();
    assertThat(sim.chronicle().calls())
        .filteredOn(call -> call.site().equals(DC1) && call.action() == Action.FENCE)
        .filteredOn(call -> call.target().name().value().equals("db"))
        .hasSize(1);
  }
}
