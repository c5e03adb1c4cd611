package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import java.time.Duration;
import java.util.List;

/** Checks what a driver does with a device, healthy and faulty. */
final class Behaviour {
  /** More than the threads that a shared pool gains by chance. */
  private static final int ROUNDS = 6;

  private final Subject subject;
  private final DriverConformance rig;
  private final Session session;

  Behaviour(Subject subject, Session session) {
    this.subject = subject;
    this.rig = subject.rig;
    this.session = session;
  }

  void seesALiveDevice() throws Exception {
    Reading reading = session.check(rig.patience());
    assertThat(reading.state()).as("%s", reading).isEqualTo(FenceState.NOT_FENCED);
  }

  void repeatsNothing() throws Exception {
    settle(release());
    for (Change change : List.of(engage(), release())) {
      settle(change);
      long disruptions = rig.disruptions();
      make(change);
      assertThat(rig.disruptions())
          .as("disruptions after a second %s", change)
          .isEqualTo(disruptions);
      if (isSwitch()) {
        Outcome renewal = session.change(Change.RENEW, rig.patience());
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

  void catchesALie() throws Exception {
    lieAbout(engage(), release());
    lieAbout(release(), engage());
    settle(release());
  }

  /** The session looks for the secrets. */
  void meetsAnEcho() throws Exception {
    prepare(Fault.ECHOING);
    Duration timeout = rig.shortDeadline().multipliedBy(2);
    if (!isSwitch()) {
      Reading reading = session.check(rig.patience());
      assertThat(reading.state()).as("a refused check").isNotEqualTo(FenceState.FENCED);
    }
    for (Change change : changes()) {
      // A driver may pause after a refused login, and then would not hear the echo.
      session.closeDevice();
      subject.nextGeneration();
      session.change(change, timeout);
    }
    session.askTheRest(timeout);
  }

  void pilesNothingUp() throws Exception {
    // The first round starts whatever the driver's devices share.
    round();
    int threads = session.threads();
    for (int i = 0; i < ROUNDS; i++) {
      round();
    }
    assertThat(Polling.until(rig.grace(), () -> session.threads() - threads < ROUNDS))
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
    for (Change change : changes()) {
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
    session.askTheRest(rig.shortDeadline());
  }

  private void lieAbout(Change change, Change opposite) throws Exception {
    settle(opposite);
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
      settle(release());
      session.closeDevice();
    }
    session.cause(fault);
  }

  private void round() throws Exception {
    if (isSwitch()) {
      session.change(Change.DISARM, rig.patience());
    } else {
      session.check(rig.patience());
    }
    session.closeDevice();
  }

  void settle(Change change) throws Exception {
    subject.nextGeneration();
    make(change);
  }

  private void make(Change change) throws Exception {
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

  private List<Change> changes() {
    if (isSwitch()) {
      return List.of(Change.ARM, Change.RENEW, Change.DISARM);
    }
    return subject.changes() ? List.of(Change.FENCE, Change.UNFENCE) : List.of();
  }

  private Change engage() {
    return isSwitch() ? Change.ARM : Change.FENCE;
  }

  private Change release() {
    return isSwitch() ? Change.DISARM : Change.UNFENCE;
  }

  /** A node never checks a dead-man switch. */
  private boolean isSwitch() {
    return subject.can(Ability.DEADMAN);
  }
}
