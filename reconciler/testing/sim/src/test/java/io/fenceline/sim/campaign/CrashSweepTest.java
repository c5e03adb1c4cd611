package io.fenceline.sim.campaign;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.fenceline.model.command.Command;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.SimNode;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.time.CrashInjector;
import io.fenceline.sim.world.PlanTemplate;
import io.fenceline.sim.world.SimHost;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/**
 * Kills a node just before, and just after, every write and call of a whole operation, one at a
 * time.
 */
class CrashSweepTest {
  private static final SiteName DC1 = new SiteName("dc1");
  private static final SiteName DC2 = new SiteName("dc2");
  private static final PlanTemplate PLAN =
      PlanTemplate.DEFAULT.with(
          List.of(
              "recheck=" + RandomDeployment.RECHECK.toSeconds(),
              "timeout=" + RandomDeployment.TIMEOUT.toSeconds(),
              "retry=2",
              "backoff=6",
              "self_fence=backed",
              "after=8",
              "expires=9"));
  private static final Duration OUTAGE = Duration.ofSeconds(35);

  /**
   * Each ends with the old owner a ready standby again, so its debt and its return are swept too.
   */
  enum FailoverKind {
    PLANNED,
    ATTESTED,
    BACKED
  }

  @ParameterizedTest
  @EnumSource
  void thePromisesHoldAndHealthReturns(FailoverKind failoverKind) {
    for (CrashInjector.CrashPoint crashPoint : CrashInjector.CrashPoint.values()) {
      int step = 1;
      while (crashesAt(step, crashPoint, failoverKind)) {
        step++;
      }
      assertThat(step).as("writes and calls").isGreaterThan(60);
    }
  }

  private static boolean crashesAt(
      int step, CrashInjector.CrashPoint crashPoint, FailoverKind failoverKind) {
    Simulation sim = new Simulation(1, PLAN.sites());
    sim.repository().commit(List.of(PLAN.plan()));
    sim.simNodes().forEach(SimNode::start);
    sim.timeline().run(Duration.ofSeconds(3));
    SimHost old = sim.world().host(DC1);
    if (failoverKind != FailoverKind.PLANNED) {
      old.cutMains();
      sim.timeline().run(Duration.ofSeconds(4));
      sim.timeline()
          .after(
              failoverKind == FailoverKind.BACKED ? OUTAGE : Duration.ofSeconds(5),
              old::restoreMains);
    }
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
            Command.Failover.to(DC2)
                .withPlanned(failoverKind == FailoverKind.PLANNED)
                .withAttestation(
                    failoverKind == FailoverKind.ATTESTED ? List.of(DC1) : List.of(),
                    "it is dark"));
    sim.timeline().runUntil(() -> old.isUp() && sim.state().orElseThrow().isOwner(DC2), OUTAGE);

    assertThatCode(
            () -> new RecoveryPhase(sim, List.of(PlanTemplate.PLAN)).awaitHealthy(Duration.ZERO))
        .as("%s step %d", crashPoint, step)
        .doesNotThrowAnyException();
    boolean crashed = !sim.crashInjector().isArmed();
    assertThat(crashed || sim.state().orElseThrow().isOwner(DC2)).isTrue();
    return crashed;
  }
}
