package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Ability;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.RouteReading.Pointing;
import io.fenceline.driver.SiteRoute;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.BiConsumer;

/** Checks what a route's driver does with a device, healthy and faulty. */
final class RouteChecks {
  private static final String HOME = "dc1";
  private static final String AWAY = "dc2";

  private final DriverUnderTest subject;
  private final RouteConformance rig;
  private final CheckSession session;

  RouteChecks(DriverUnderTest subject, CheckSession session) {
    if (!(subject.rig instanceof RouteConformance routeRig)) {
      throw new AssertionError("the driver has the ability ROUTE, so extend RouteConformance");
    }
    this.subject = subject;
    this.rig = routeRig;
    this.session = session;
  }

  void pointsOnce() throws Exception {
    for (String site : List.of(AWAY, HOME, AWAY)) {
      subject.nextGeneration();
      moveAndVerify(site);
      long disruptions = rig.disruptions();
      moveAndVerify(site);
      assertThat(rig.disruptions())
          .as("disruptions after a second move to %s", site)
          .isEqualTo(disruptions);
      session.closeDevice();
      requireAt(site, "close(), which must change nothing");
    }
  }

  void holdsUntilTheRelease() throws Exception {
    startAt(HOME);
    requireDone("a release with no hold", release(HOME, rig.patience()));
    requireDone("hold", hold(rig.patience()));
    requireHeld(true, "hold");
    requireDone("a second hold", hold(rig.patience()));
    // The node that releases may be another process.
    session.closeDevice();
    requireHeld(true, "close(), which must change nothing");
    subject.nextGeneration();
    moveAndVerify(AWAY);
    requireHeld(true, "point, which leaves a hold in place");
    requireDone("release", release(AWAY, rig.patience()));
    requireHeld(false, "release");
    requireAt(AWAY, "release");
  }

  void waitsForWork() throws Exception {
    startAt(HOME);
    Repair endWork = rig.beginWork();
    try {
      Outcome outcome = hold(rig.shortDeadline().multipliedBy(2));
      assertThat(outcome.kind())
          .as("a hold while work goes on gave %s", outcome)
          .isNotEqualTo(Outcome.Kind.DONE);
      requireDone("the release of a failed hold", release(HOME, rig.patience()));
      requireHeld(false, "the release of a failed hold");
    } finally {
      endWork.run();
    }
    // The first hold's answer must not be taken for a later call's.
    requireDone("a hold after the work has ended", hold(rig.patience()));
    requireDone("release", release(HOME, rig.patience()));
    requireHeld(false, "release");
  }

  void detectsAFalseSuccess() throws Exception {
    for (String site : List.of(HOME, AWAY)) {
      String other = otherThan(site);
      startAt(other);
      if (read(HOME).pointing() == Pointing.UNCHECKED) {
        return;
      }
      session.cause(Fault.LYING);
      subject.nextGeneration();
      Outcome outcome = move(site, rig.shortDeadline().multipliedBy(2));
      requireAt(other, "a move of a LYING device, which must do nothing");
      assertThat(outcome.kind())
          .as("a move to %s that the device acknowledged and did not make", site)
          .isNotEqualTo(Outcome.Kind.DONE);
      session.repair();
    }
  }

  /** Only provokes the echo. {@link CheckSession#finish} then searches for the secrets. */
  void provokeEcho() throws InterruptedException {
    tryRead(HOME, rig.patience());
    changes(rig.shortDeadline().multipliedBy(2), (what, outcome) -> {});
  }

  void reportsSilence() throws InterruptedException {
    assertThat(tryRead(HOME, rig.shortDeadline()))
        .as("readRoute of a silent device, which must throw a DeviceException")
        .isEmpty();
    changes(
        rig.shortDeadline(),
        (what, outcome) ->
            assertThat(outcome.kind() == Outcome.Kind.NO_ANSWER || session.wasLate())
                .withFailMessage("silence must be Outcome.noAnswer, but %s gave %s", what, outcome)
                .isTrue());
  }

  private void changes(Duration timeout, BiConsumer<String, Outcome> verify)
      throws InterruptedException {
    subject.nextGeneration();
    verify.accept("point", move(HOME, timeout));
    if (atSite()) {
      verify.accept("withdraw", move(AWAY, timeout));
    }
    if (subject.can(Ability.ROUTE_HOLD)) {
      verify.accept("hold", hold(timeout));
      verify.accept("release", release(HOME, timeout));
    }
  }

  private void startAt(String site) throws Exception {
    subject.nextGeneration();
    moveAndVerify(site);
  }

  private void moveAndVerify(String site) throws Exception {
    requireDone("a move to " + site, move(site, rig.patience()));
    requireAt(site, "a move to " + site);
    for (String asked : atSite() ? List.of(HOME) : List.of(HOME, AWAY)) {
      RouteReading reading = read(asked);
      assertThat(reading.pointing())
          .as("readRoute for %s after a move to %s: %s", asked, site, reading)
          .isIn(asked.equals(site) ? Pointing.THERE : Pointing.ELSEWHERE, Pointing.UNCHECKED);
    }
  }

  private void requireAt(String site, String after) throws Exception {
    for (String asked : atSite() ? List.of(HOME) : List.of(HOME, AWAY)) {
      assertThat(rig.sendsClientsTo(asked))
          .as("sendsClientsTo(%s) after %s", asked, after)
          .isEqualTo(asked.equals(site));
    }
  }

  private void requireHeld(boolean held, String after) throws Exception {
    assertThat(rig.isHeld()).as("isHeld() after %s", after).isEqualTo(held);
    assertThat(read(HOME).held()).as("RouteReading.held after %s", after).isNotEqualTo(!held);
  }

  private static void requireDone(String what, Outcome outcome) {
    assertThat(outcome.kind()).as("%s gave %s", what, outcome).isEqualTo(Outcome.Kind.DONE);
  }

  private RouteReading read(String site) throws InterruptedException {
    return session.call(
        "readRoute",
        rig.patience(),
        (device, call) -> ((RouteDevice) device).readRoute(call, rig.destination(site)),
        why -> {
          throw new AssertionError("readRoute failed: " + why);
        });
  }

  private Optional<RouteReading> tryRead(String site, Duration timeout)
      throws InterruptedException {
    return session.call(
        "readRoute",
        timeout,
        (device, call) ->
            Optional.of(((RouteDevice) device).readRoute(call, rig.destination(site))),
        why -> Optional.empty());
  }

  private Outcome move(String site, Duration timeout) throws InterruptedException {
    return atSite() && site.equals(AWAY)
        ? session.call("withdraw", timeout, (d, c) -> ((SiteRoute) d).withdraw(c), Outcome::failed)
        : session.call(
            "point",
            timeout,
            (d, c) -> ((RouteDevice) d).point(c, rig.destination(site)),
            Outcome::failed);
  }

  private Outcome hold(Duration timeout) throws InterruptedException {
    return session.call(
        "hold",
        timeout,
        (d, c) -> ((HoldableRoute) d).hold(c, rig.destination(HOME)),
        Outcome::failed);
  }

  private Outcome release(String owner, Duration timeout) throws InterruptedException {
    return session.call(
        "release",
        timeout,
        (d, c) -> ((HoldableRoute) d).release(c, rig.destination(owner)),
        Outcome::failed);
  }

  private boolean atSite() {
    return subject.can(Ability.ROUTE_AT_SITE);
  }

  private static String otherThan(String site) {
    return site.equals(HOME) ? AWAY : HOME;
  }
}
