package io.fenceline.sim.trial;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatCode;

import io.fenceline.core.command.Command;
import io.fenceline.core.plan.SiteName;
import io.fenceline.sim.Seat;
import io.fenceline.sim.Simulation;
import io.fenceline.sim.time.Tripwire;
import io.fenceline.sim.world.Blueprint;
import io.fenceline.sim.world.Host;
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
  private static final Blueprint PLAN =
      Blueprint.DEFAULT.with(
          List.of(
              "recheck=" + Estate.RECHECK.toSeconds(),
              "timeout=" + Estate.TIMEOUT.toSeconds(),
              "retry=2",
              "backoff=6",
              "self_fence=backed",
              "after=8",
              "expires=9"));
  private static final Duration OUTAGE = Duration.ofSeconds(35);

  /**
   * Each ends with the old owner a ready standby again, so its debt and its return are swept too.
   */
  enum Way {
    PLANNED,
    ATTESTED,
    BACKED
  }

  @ParameterizedTest
  @EnumSource
  void thePromisesHoldAndHealthReturns(Way way) {
    for (Tripwire.Fate fate : Tripwire.Fate.values()) {
      int step = 1;
      while (crashesAt(step, fate, way)) {
        step++;
      }
      assertThat(step).as("writes and calls").isGreaterThan(60);
    }
  }

  private static boolean crashesAt(int step, Tripwire.Fate fate, Way way) {
    Simulation sim = new Simulation(1, PLAN.sites());
    sim.repository().commit(List.of(PLAN.plan()));
    sim.seats().forEach(Seat::start);
    sim.timeline().run(Duration.ofSeconds(3));
    Host old = sim.world().host(DC1);
    if (way != Way.PLANNED) {
      old.cutMains();
      sim.timeline().run(Duration.ofSeconds(4));
      sim.timeline().after(way == Way.BACKED ? OUTAGE : Duration.ofSeconds(5), old::restoreMains);
    }
    sim.tripwire()
        .arm(
            step,
            fate,
            victim ->
                sim.timeline()
                    .after(Duration.ofSeconds(1), () -> sim.seats().forEach(Seat::start)));
    var unused =
        sim.submit(
            sim.seat(Simulation.WITNESS).node().orElseThrow(),
            new Command.Failover(
                DC2,
                way == Way.PLANNED,
                false,
                null,
                false,
                way == Way.ATTESTED ? List.of(DC1) : List.of(),
                "it is dark"));
    sim.timeline().runUntil(() -> old.isUp() && sim.state().orElseThrow().isOwner(DC2), OUTAGE);

    assertThatCode(() -> new Calm(sim, List.of(Blueprint.PLAN)).awaitRest(Duration.ZERO))
        .as("%s step %d", fate, step)
        .doesNotThrowAnyException();
    boolean crashed = !sim.tripwire().isArmed();
    assertThat(crashed || sim.state().orElseThrow().isOwner(DC2)).isTrue();
    return crashed;
  }
}
