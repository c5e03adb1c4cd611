package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.PowerRestore;
import java.util.Optional;

/** Checks that a host's restore policy, which a fence changes, can be put back. */
final class PowerRestoreChecks {
  private PowerRestoreChecks() {}

  static void putsThePolicyBack(Subject subject, Session session) throws Exception {
    DriverConformance rig = subject.rig;
    RestoreSetting setting = rig.restoreSetting();
    Behaviour behaviour = new Behaviour(subject, session);
    behaviour.settle(Change.UNFENCE);
    setting.switchOnAfterPowerCut();
    String policy =
        reportedPolicy(rig, session)
            .orElseThrow(
                () ->
                    new AssertionError(
                        "a check must report the host's restore policy in Reading.machine"));

    behaviour.settle(Change.FENCE);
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

    behaviour.settle(Change.FENCE);
    behaviour.settle(Change.UNFENCE);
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

  private static Outcome setPolicy(DriverConformance rig, Session session, String policy)
      throws InterruptedException {
    return session.call(
        "setRestorePolicy",
        rig.patience(),
        (device, call) -> ((PowerRestore) device).setRestorePolicy(call, policy),
        Outcome::failed);
  }

  private static Optional<String> reportedPolicy(DriverConformance rig, Session session)
      throws InterruptedException {
    return Optional.ofNullable(session.check(rig.patience()).machine()).map(Machine::restorePolicy);
  }
}
