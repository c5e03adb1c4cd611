package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Restartable;

/** Checks a driver with the ability {@link Ability#RESTART}. */
final class RestartChecks {

  private final DriverConformance rig;
  private final CheckSession session;
  private final BehaviourChecks behaviour;

  RestartChecks(DriverUnderTest subject, CheckSession session) {
    this.rig = subject.rig;
    this.session = session;
    this.behaviour = new BehaviourChecks(subject, session);
  }

  void keepsTheRole() throws Exception {
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
    long disruptions = rig.disruptions();
    session.call(
        "checkRestart",
        rig.patience(),
        (d, c) -> ((Restartable) d).checkRestart(c).detail(),
        why -> why);
    assertThat(restart(false).kind())
        .as("the restart of an unfenced workload whose site does not own the plan")
        .isNotEqualTo(Outcome.Kind.DONE);
    assertThat(rig.disruptions())
        .as("disruptions after checkRestart and a refused restart")
        .isEqualTo(disruptions);

    Outcome outcome = restart(true);
    assertThat(outcome.kind()).as("a restart gave %s", outcome).isEqualTo(Outcome.Kind.DONE);
    assertThat(session.check(rig.patience()).state())
        .as("the read-back of a restart")
        .isEqualTo(FenceState.NOT_FENCED);

    behaviour.applyAtNewGeneration(DeviceChange.FENCE);
    // The node may not have heard of the failover yet.
    restart(true);
    assertThat(rig.isEngaged()).as("isEngaged() after the restart of a fenced workload").isTrue();
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
  }

  private Outcome restart(boolean ownsPlan) throws InterruptedException {
    return session.call(
        "restart",
        rig.patience(),
        (d, c) -> ((Restartable) d).restart(c, () -> ownsPlan),
        Outcome::failed);
  }
}
