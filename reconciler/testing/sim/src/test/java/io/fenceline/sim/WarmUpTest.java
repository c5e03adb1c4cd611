package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.leader.WarmUp;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.sim.world.PlanTemplate;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** A warm-up that ended early would fail nothing else: the first failover would only be slow. */
class WarmUpTest extends AdoptedPlanFixture {
  @ParameterizedTest
  @CsvSource({"true, true", "true, false", "false, false"})
  void playsAFailoverToItsEnd(boolean crashed, boolean automatic) {
    commit("automatic=" + automatic);
    PlanState after = WarmUp.play(state(), crashed);
    assertThat(after.phase()).isEqualTo(Phase.ACTIVE);
    assertThat(after.isOwner(DC2)).isTrue();
  }

  @Test
  void itsOnlyRealCallIsACheckOfTheOwnersProbe() {
    Devices.Task task = WarmUp.probe(state()).orElseThrow();
    assertThat(task.action()).isEqualTo(Action.CHECK);
    assertThat(task.target()).isEqualTo(state().plan().site(DC1).probe());
  }

  private void commit(String setting) {
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of(setting)).plan()));
    runSeconds(20);
  }
}
