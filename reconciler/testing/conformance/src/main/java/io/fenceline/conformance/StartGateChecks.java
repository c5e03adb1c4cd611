package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Call;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.StartGate;
import java.time.Duration;
import java.util.function.BiFunction;

/** Checks that a workload starts after a reboot only when it is permitted to. */
final class StartGateChecks {

  private final DriverConformance rig;
  private final CheckSession session;
  private final BehaviourChecks behaviour;
  private final WorkloadHost host;

  StartGateChecks(DriverUnderTest subject, CheckSession session) {

    this.rig = subject.rig;
    this.session = session;
    this.behaviour = new BehaviourChecks(subject, session);
    this.host = rig.workloadHost();
  }

  void holdsAPrimary() throws Exception {
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
    reboot();
    assertRunning(false, "an unfence, which installs the gate, and a reboot");

    mustDo("installGate", StartGate::installGate);
    assertThat(call("permitStandby", rig.patience(), StartGate::permitStandby).kind())
        .as("permitStandby of a stopped primary")
        .isNotEqualTo(Outcome.Kind.DONE);
    call("permitPrimary", Duration.ZERO, StartGate::permitPrimary);
    host.start();
    assertRunning(
        false, "installGate, permitStandby and a late permitPrimary, and a start by hand");

    mustDo("permitPrimary", StartGate::permitPrimary);
    awaitRunning("permitPrimary");

    host.stop();
    mustDo("permitPrimary", StartGate::permitPrimary);
    assertRunning(false, "a stop by hand and a second permitPrimary");
    session.closeDevice();
    host.start();
    awaitRunning("a restart by hand with the permit in place");
  }

  void installsAndRemoves() throws Exception {
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
    reboot();
    mustDo("removeGate", StartGate::removeGate);
    mustDo("removeGate", StartGate::removeGate);
    mustDo("permitStandby", StartGate::permitStandby);
    assertRunning(false, "removeGate, which starts nothing");
    reboot();
    awaitRunning("removeGate and a reboot");

    long disruptions = rig.disruptions();
    mustDo("installGate", StartGate::installGate);
    mustDo("installGate", StartGate::installGate);
    assertThat(rig.disruptions()).as("disruptions after installGate").isEqualTo(disruptions);
    host.stop();
    host.start();
    awaitRunning("installGate on a running workload, and a restart by hand");
    reboot();
    assertRunning(false, "installGate and a reboot");

    mustDo("permitPrimary", StartGate::permitPrimary);
    awaitRunning("permitPrimary");
  }

  void respectsAFence() throws Exception {
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
    behaviour.applyAtNewGeneration(DeviceChange.FENCE);
    session.closeDevice();
    Outcome stale =
        call(
            "permitPrimary",
            rig.patience(),
            (gate, call) -> gate.permitPrimary(oneGenerationBefore(call)));
    assertThat(stale.kind())
        .as("permitPrimary under a lease from before the fence")
        .isEqualTo(Outcome.Kind.FAILED);

    reboot();
    mustDo("permitStandby", StartGate::permitStandby);
    assertThat(
            ConformancePolling.until(
                rig.patience(), () -> session.check(rig.patience()).state() == FenceState.FENCED))
        .as("whether it reads FENCED after a fence, a reboot and permitStandby")
        .isTrue();
    behaviour.applyAtNewGeneration(DeviceChange.UNFENCE);
  }

  private static Call oneGenerationBefore(Call call) {
    return new Call(
        call.plan(),
        call.site(),
        call.target(),
        call.generation() - 1,
        call.deadline(),
        call.upstream(),
        call.perimeter());
  }

  /** A reboot also ends the node, and so whatever its device remembers. */
  private void reboot() throws Exception {
    session.closeDevice();
    host.reboot();
  }

  private void assertRunning(boolean expected, String after) throws Exception {
    assertThat(host.isRunning()).as("isRunning() after %s", after).isEqualTo(expected);
  }

  private void awaitRunning(String after) throws Exception {
    ConformancePolling.until(rig.patience(), host::isRunning);
    assertRunning(true, after);
  }

  private void mustDo(String what, BiFunction<StartGate, Call, Outcome> method) throws Exception {
    Outcome outcome = call(what, rig.patience(), method);
    assertThat(outcome.kind()).as("%s gave %s", what, outcome).isEqualTo(Outcome.Kind.DONE);
  }

  private Outcome call(String what, Duration timeout, BiFunction<StartGate, Call, Outcome> method)
      throws InterruptedException {
    return session.call(
        what, timeout, (device, call) -> method.apply((StartGate) device, call), Outcome::failed);
  }
}
