package io.fenceline.sim;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** No journal covers a plan that has had no owner, so a wiped store starts its ticks again. */
class LossBeforeAdoptionTest {
  private static final SiteName DC1 = new SiteName("dc1");

  private Simulation sim;

  @ParameterizedTest
  @ValueSource(longs = {1, 2, 3, 4, 5, 6})
  void aReadingFromTheLostStoreIsTakenAgain(long seed) {
    sim = new Simulation(seed, PlanTemplate.DEFAULT.sites());
    sim.repository().commit(List.of(PlanTemplate.DEFAULT.with(List.of("recheck=2")).plan()));
    sim.simNode(Simulation.WITNESS).start();
    sim.simNode(DC1).start();
    for (int i = 0; i < 10; i++) {
      sim.world().at(PlanTemplate.PLAN, DC1).database().setRunning(i % 2 == 1);
      pass(3);
    }
    Tick lost = state().tick();
    sim.simNode(DC1).setCutOff(true);
    sim.world().at(PlanTemplate.PLAN, DC1).demoteByHand();
    pass(5);
    sim.wipeStore();
    pass(10);
    assertThat(state().phase()).isEqualTo(Phase.PENDING);
    assertThat(state().tick().isBefore(lost)).isTrue();

    sim.simNode(DC1).setCutOff(false);
    pass(10);

    assertThat(state().site(DC1).target(PlanTemplate.DATABASE).reads(FenceState.FENCED)).isTrue();
    assertThat(state().site(DC1).target(PlanTemplate.DATABASE).readSince(state().tick())).isFalse();
  }

  private PlanState state() {
    return sim.state().orElseThrow();
  }

  private void pass(int seconds) {
    sim.timeline().run(Duration.ofSeconds(seconds));
  }
}
