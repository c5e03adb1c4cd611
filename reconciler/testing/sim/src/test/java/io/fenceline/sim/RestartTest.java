package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.command.Command;
import io.fenceline.model.state.Action;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RestartTest extends AdoptedPlanFixture {
  @Test
  void aNodeWhoseFirstReportIsLostIsNotAskedForTheSameFenceAgainAndAgain() {
    SimNode simNode = sim.simNode(DC1);
    String member = StoreKeys.member(simNode.name());
    var deadHolder = sim.store().entry(member);
    simNode.kill();
    simNode.start();
    sim.timeline().runUntil(() -> !sim.store().entry(member).equals(deadHolder), TIMEOUT);
    simNode.setWritesBlocked(true);
    sim.timeline().run(Duration.ofMillis(50));
    simNode.setWritesBlocked(false);

    submit(Command.Failover.to(DC2));
    runSeconds(20);

    assertThat(state().isOwner(DC2)).isTrue();
    assertThat(sim.monitor().calls())
        .filteredOn(call -> call.site().equals(DC1) && call.action() == Action.FENCE)
        .filteredOn(call -> call.target().name().value().equals("db"))
        .hasSize(1);
  }
}
