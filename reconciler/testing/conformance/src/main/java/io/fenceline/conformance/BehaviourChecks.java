package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import java.time.Duration;
import java.util.List;

/** Checks what a driver does with a device, healthy and faulty. */
final class BehaviourChecks {
  /** More than the threads that a shared pool gains by chance. */
  private static final int ROUNDS = 6;

  private final DriverUnderTest subject;
  private final DriverConformance rig;
  private final CheckSession session;

  BehaviourChecks(DriverUnderTest subject, CheckSession session) {
    this.subject = subject;
    this.rig = subject.rig;
    this.session = session;
  }

  void seesALiveDevice() throws Exception {
    Reading reading = session.check(rig.patience());
    assertThat(reading.state()).as("%s", reading).isEqualTo(FenceState.NOT_FENCED);
  }

  void changesAreIdempotent() throws Exception {
    applyAtNewGeneration(release());
    for (DeviceChange change : List.of(engage(), release())) {
      applyAtNewGeneration(change);
      long disruptions = rig.disruptions();
      applyAndVerify(change);
      assertThat(rig.disruptions())
          .as("disruptions after a second %s", change)
          .isEqualTo(disruptions);
      if (isSwitch()) {
        Outcome renewal = session.change(DeviceChange.RENEW, rig.patience());
        assertThat(renewal.kind() == Outcome.Kind.DONE)
            .as("whether a renewal after %s is done: %s", change, renewal)
            .isEqualTo(change.engages);
      }
      session.closeDevice();
      assertThat(rig.isEngaged())
          .as("isEngaged() after %s and close(), which must change nothing", change)
          .isEqualTo(change.engages);
    }
  }

  void detectsAFalseSuccess() throws Exception {
    if (subject.can(Ability.ROUTE)) {
      new RouteChecks(subject, session).detectsAFalseSuccess();
      return;
    }
    lieAbout(engage(), release());
    lieAbout(release(), engage());
    applyAtNewGeneration(release());
  }

  /** Only provokes the echo. {@link CheckSession#finish} then searches for the secrets. */
  void hidesAnEchoedSecret() throws Exception {
    prepare(Fault.ECHOING);
    Duration timeout = rig.shortDeadline().multipliedBy(2);
    if (!isSwitch()) {
      Reading reading = session.check(rig.patience());
      assertThat(reading.state()).as("a refused check").isNotEqualTo(FenceState.FENCED);
    }
    for (DeviceChange change : changes()) {
      // A driver may pause after a refused login, and then would not hear the echo.
      session.closeDevice();
      subject.nextGeneration();
      session.change(change, timeout);
    }
    session.callOtherReads(timeout);
    if (subject.can(Ability.ROUTE)) {
      new RouteChecks(subject, session).provokeEcho();
    }
  }

  void leaksNoThreads() throws Exception {
    // The first round starts whatever the driver's devices share.
    round();
    int threads = session.threads();
    for (int i = 0; i < ROUNDS; i++) {
      round();
    }
    assertThat(ConformancePolling.until(rig.grace(), () -> session.threads() - threads < ROUNDS))
        .withFailMessage("each device that is opened, used and closed leaves a thread behind")
        .isTrue();
  }

  void reportsSilence(Fault fault) throws Exception {
    prepare(fault);
    if (!isSwitch()) {
      Reading reading = session.check(rig.shortDeadline());
      assertThat(reading.state()).as("%s", reading).isEqualTo(FenceState.UNKNOWN);
      assertThat(!reading.answered() || session.wasLate())
          .withFailMessage("silence must be Reading.noAnswer, not %s", reading)
          .isTrue();
    }
    for (DeviceChange change : changes()) {
      subject.nextGeneration();
      Outcome outcome = session.change(change, rig.shortDeadline());
      if (outcome.kind() == Outcome.Kind.DONE) {
        assertThat(rig.isEngaged())
            .as("isEngaged() after %s gave %s", change, outcome)
            .isEqualTo(change.engages);
      } else if (!rig.revivesDevice()) {
        assertThat(outcome.kind() == Outcome.Kind.NO_ANSWER || session.wasLate())
            .withFailMessage("silence must be Outcome.noAnswer, but %s gave %s", change, outcome)
            .isTrue();
      }
    }
    session.callOtherReads(rig.shortDeadline());
    if (subject.can(Ability.ROUTE)) {
      new RouteChecks(subject, session).reportsSilence();
    }
  }

  private void lieAbout(DeviceChange change, DeviceChange opposite) throws Exception {
    applyAtNewGeneration(opposite);
    session.cause(Fault.LYING);
    subject.nextGeneration();
    Outcome outcome = session.change(change, rig.shortDeadline().multipliedBy(2));
    assertThat(rig.isEngaged())
        .as("isEngaged() after %s of a LYING device, which must do nothing", change)
        .isEqualTo(opposite.engages);
    if (isSwitch()) {
      assertThat(outcome.kind())
          .as("%s that the switch acknowledged and did not do", change)
          .isNotEqualTo(Outcome.Kind.DONE);
    } else {
      assertThat(session.check(rig.patience()).state())
          .as("the read-back of a %s that the device acknowledged and did not do", change)
          .isNotEqualTo(change.reads());
    }
    session.repair();
  }

  /** The device is opened only after the fault has begun, as opening must not contact it. */
  private void prepare(Fault fault) throws Exception {
    if (subject.changes()) {
      applyAtNewGeneration(release());
      session.closeDevice();
    }
    session.cause(fault);
  }

  private void round() throws Exception {
    if (isSwitch()) {
      session.change(DeviceChange.DISARM, rig.patience());
    } else {
      session.check(rig.patience());
    }
    session.closeDevice();
  }

  void applyAtNewGeneration(DeviceChange change) throws Exception {
    subject.nextGeneration();
    applyAndVerify(change);
  }

  private void applyAndVerify(DeviceChange change) throws Exception {
    Outcome outcome = session.change(change, rig.patience());
    assertThat(outcome.kind()).as("%s gave %s", change, outcome).isEqualTo(Outcome.Kind.DONE);
    if (!isSwitch()) {
      Reading reading = session.check(rig.patience());
      assertThat(reading.state())
          .as("the read-back of %s: %s", change, reading)
          .isEqualTo(change.reads());
    }
    assertThat(rig.isEngaged()).as("isEngaged() after %s", change).isEqualTo(change.engages);
  }

  private List<DeviceChange> changes() {
    if (isSwitch()) {
      return List.of(DeviceChange.ARM, DeviceChange.RENEW, DeviceChange.DISARM);
    }
    return subject.changes() ? List.of(DeviceChange.FENCE, DeviceChange.UNFENCE) : List.of();
  }

  private DeviceChange engage() {
    return isSwitch() ? DeviceChange.ARM : DeviceChange.FENCE;
  }

  private DeviceChange release() {
    return isSwitch() ? DeviceChange.DISARM : DeviceChange.UNFENCE;
  }

  /** A node never checks a dead-man switch. */
  private boolean isSwitch() {
    return subject.can(Ability.DEADMAN);
  }
}
