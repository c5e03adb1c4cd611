package io.fenceline.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.fenceline.model.command.Command;
import io.fenceline.model.state.DrillState;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.world.PlanTemplate;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** Kills a node just before, and just after, every write and call of a drill, one at a time. */
class DrillCrashSweepTest {
  private static final PlanTemplate PLAN =
      PlanTemplate.DEFAULT.with(
          List.of("drill=1", "recheck=" + RandomDeployment.RECHECK.toSeconds()));
  private static final Duration DRILL_TIME = Duration.ofSeconds(6);

  @ParameterizedTest
  @EnumSource
  void theDrillEndsAndLeavesNoCopy(CrashInjector.CrashPoint crashPoint) {
    int step = 1;
    while (crashesAt(step, crashPoint)) {
      step++;
    }
    assertThat(step).as("writes and calls").isGreaterThan(40);
  }

  private static boolean crashesAt(int step, CrashInjector.CrashPoint crashPoint) {
    Simulation sim = new Simulation(1, PLAN.sites());
    sim.repository().commit(List.of(PLAN.plan()));
    sim.simNodes().forEach(SimNode::start);
    sim.timeline().run(Duration.ofSeconds(3));
    sim.crashInjector()
        .arm(
            step,
            crashPoint,
            victim ->
                sim.timeline()
                    .after(Duration.ofSeconds(1), () -> sim.simNodes().forEach(SimNode::start)));
    var unused =
        sim.submit(
            sim.simNode(Simulation.WITNESS).node().orElseThrow(),
            new Command.Drill(null, Duration.ofSeconds(1)));
    sim.timeline().run(DRILL_TIME);
    boolean crashed = !sim.crashInjector().isArmed();
    sim.crashInjector().disarm();
    DrillState drills = sim.state().orElseThrow().drills();
    assertThat(crashed || (drills.lastPassed() != null && drills.running() == null)).isTrue();

    assertThatCode(
            () -> new RecoveryPhase(sim, List.of(PlanTemplate.PLAN)).awaitHealthy(Duration.ZERO))
        .as("%s step %d", crashPoint, step)
        .doesNotThrowAnyException();
    return crashed;
  }
}
