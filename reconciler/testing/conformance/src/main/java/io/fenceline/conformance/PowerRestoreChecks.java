package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.PowerRestore;
import java.util.Optional;

/** Checks that a host's restore policy, which a fence changes, can be put back. */
final class PowerRestoreChecks {
  private PowerRestoreChecks() {}

  static void putsThePolicyBack(DriverUnderTest subject, CheckSession session) throws Exception {
    DriverConformance rig = subject.rig;
    RestoreSetting setting = rig.restoreSetting();
    BehaviourChecks behaviour = new BehaviourChecks(subject, session);
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
    setting.switchOnAfterPowerCut();
    String policy =
        reportedPolicy(rig, session)
            .orElseThrow(
                () ->
                    new AssertionError(
                        "a check must report the host's restore policy in Reading.machine"));

    behaviour.applyAtNewGeneration(DeviceChange.FENCE);
    assertThat(setting.staysOffAfterPowerCut())
        .as("staysOffAfterPowerCut() after a fence")
        .isTrue();
    assertThat(reportedPolicy(rig, session))
        .as("the restore policy of a host that stays off")
        .isEmpty();
    // A driver may refuse this, since the host is fenced.
    setPolicy(rig, session, policy);
    assertThat(rig.isEngaged())
        .as("isEngaged() after setRestorePolicy, which switches nothing")
        .isTrue();

    behaviour.applyAtNewGeneration(DeviceChange.FENCE);
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
    // The policy may have been read by another node.
    session.closeDevice();
    Outcome outcome = setPolicy(rig, session, policy);
    assertThat(outcome.kind()).as("setRestorePolicy gave %s", outcome).isEqualTo(Outcome.Kind.DONE);
    assertThat(setting.staysOffAfterPowerCut())
        .as("staysOffAfterPowerCut() after setRestorePolicy")
        .isFalse();
    assertThat(reportedPolicy(rig, session)).as("the policy read back").contains(policy);
    assertThat(rig.isEngaged())
        .as("isEngaged() after setRestorePolicy on a running host")
        .isFalse();
  }

  private static Outcome setPolicy(DriverConformance rig, CheckSession session, String policy)
      throws InterruptedException {
    return session.call(
        "setRestorePolicy",
        rig.patience(),
        (device, call) -> ((PowerRestore) device).setRestorePolicy(call, policy),
        Outcome::failed);
  }

  private static Optional<String> reportedPolicy(DriverConformance rig, CheckSession session)
      throws InterruptedException {
    return Optional.ofNullable(session.check(rig.patience()).machine()).map(Machine::restorePolicy);
  }
}
