package io.fenceline.drivers.redfish;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.LoginBackOff;
import io.fenceline.standins.redfish.PowerSwitch;
import io.fenceline.standins.redfish.Quirk;
import io.fenceline.standins.redfish.RedfishBmc;
import io.fenceline.standins.redfish.StandInRestorePolicy;
import io.fenceline.testkit.Services;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.UUID;
import java.util.concurrent.atomic.AtomicLong;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedfishDeviceTest {
  private final TestHost host = new TestHost(Path.of(""));
  private final PowerSwitch power = PowerSwitch.unwired(true);
  private final AtomicLong clock = new AtomicLong();
  private final RedfishBmc bmc =
      RedfishBmc.start(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), Services.freePort()),
          "fence",
          "right",
          power);
  private final RedfishDevice device = device(Map.of());

  @AfterEach
  void stop() {
    bmc.close();
  }

  private RedfishDevice device(Map<String, Object> more) {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "url",
                bmc.url(),
                "username",
                "fence",
                "password",
                host.store("bmc", "right"),
                "connect_seconds",
                60));
    settings.putAll(more);
    return new RedfishDevice(new Settings(settings), host, clock::get);
  }

  @Test
  void saysWhenThereWasNothingToSwitch() {
    assertThat(device.unfence(call())).isEqualTo(Outcome.done("already on"));
    assertThat(device.fence(call()).detail()).startsWith("powered off");
    assertThat(device.fence(call())).isEqualTo(Outcome.done("already off"));
    assertThat(bmc.resets()).isEqualTo(1);
  }

  @Test
  void fencesDurablyAndRepeatsNothing() {
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    assertThat(device.unfence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(bmc.resets()).isEqualTo(1);
    assertThat(bmc.restorePolicy()).isEqualTo(StandInRestorePolicy.ALWAYS_OFF);
    assertThat(device.check(call()).durable()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(
      names = {
        "NOT_READY_ONCE",
        "RESETS_AS_TASK",
        "PATCHES_AS_TASK",
        "NO_ETAG",
        "WEAK_ETAG",
        "MATCHES_ONLY_WILDCARD",
        "PAGES"
      })
  void switchesBothWaysDespiteEachQuirk(Quirk quirk) {
    bmc.enable(quirk);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(power.isOn()).isFalse();
    assertThat(device.check(call()).durable()).isTrue();
    bmc.enable(quirk);
    assertThat(device.unfence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(power.isOn()).isTrue();
  }

  @Test
  void aConflictFromAHostThatIsOffIsAFenceOnceRead() {
    bmc.enable(Quirk.GOES_OFF_FIRST);
    bmc.enable(Quirk.CONFLICT_WHEN_OFF);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(device.check(call()).durable()).isTrue();
  }

  @Test
  @Tag("long")
  void anAcceptedPowerOffIsNoFence() {
    bmc.enable(Quirk.ACCEPTS_BUT_STAYS_ON);
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    assertThat(device.fence(call(Duration.ofSeconds(6))))
        .isEqualTo(
            Outcome.failed("the BMC still reports power 'On': it answered ForceOff with HTTP 204"));
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @ParameterizedTest
  @EnumSource(names = {"NO_RESTORE_POLICY", "IGNORES_PATCH", "POLICY_NEEDS_PRIVILEGE"})
  void withoutThePolicyTheFenceIsTransient(Quirk quirk) {
    bmc.enable(quirk);
    assertThat(device.fence(call()).detail())
        .startsWith("powered off; ")
        .contains("restore policy");
    Reading reading = device.check(call());
    assertThat(reading.state()).isEqualTo(FenceState.FENCED);
    assertThat(reading.durable()).isFalse();
  }

  @Test
  void lastStateIsDurableOnlyByChoice() {
    RedfishDevice trusting = device(Map.of("last_state_is_durable", true));
    power.powerOff();
    assertThat(trusting.check(call()).durable()).isFalse();
    bmc.restorePolicy(StandInRestorePolicy.LAST_STATE);
    assertThat(trusting.check(call()).durable()).isTrue();
    assertThat(device.check(call()).durable()).isFalse();
  }

  @ParameterizedTest
  @EnumSource(names = {"ODD_POWER_STATE", "SERVER_ERROR"})
  void anErrorIsUnknownButAnAnswer(Quirk quirk) {
    power.powerOff();
    bmc.enable(quirk);
    Reading reading = device.check(call());
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.answered()).isTrue();
  }

  @Test
  void anUnreachableBmcIsNoAnswerUntilItReturns() {
    bmc.goDark();
    assertThat(device.check(call()).answered()).isFalse();
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.NO_ANSWER);
    bmc.comeBack();
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
  }

  @Test
  void aHungBmcIsNoAnswer() {
    bmc.enable(Quirk.HANGS);
    assertThat(device.check(call(Duration.ofMillis(300))).answered()).isFalse();
  }

  /** The requests are: the list of systems, the system, the reset, the system and the policy. */
  @ParameterizedTest
  @CsvSource({"401, 0", "401, 2", "401, 3", "503, 1", "502, 3", "503, 4", "0, 1", "0, 2", "0, 4"})
  void oneStrayAnswerDoesNotEndAFence(int status, int afterRequests) {
    bmc.answerNextWith(Collections.nCopies(afterRequests, RedfishBmc.AS_USUAL));
    bmc.answerNextWith(List.of(status));
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(device.check(call()).durable()).isTrue();
  }

  @Test
  void refusalsThatAreNotInARowStartNoBackOff() {
    bmc.answerNextWith(List.of(401, RedfishBmc.AS_USUAL, 401));
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @Test
  void aFenceOutlastsMoreErrorsThanACheck() {
    bmc.answerNextWith(Collections.nCopies(7, 503));
    assertThat(device.check(call()).detail()).contains("HTTP 503");
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
  }

  @Test
  void retryAfterIsObeyedUnlessItPassesTheDeadline() {
    bmc.answerNextWith(List.of(429, 429));
    assertThat(device.fence(call(Duration.ofSeconds(1))).kind()).isNotEqualTo(Outcome.Kind.DONE);
    assertThat(bmc.requests()).isEqualTo(1);
    Deadline asked = Deadline.after(Duration.ofSeconds(1));
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(asked.expired()).isTrue();
  }

  @Test
  void aWrongPasswordIsNotRepeatedAndANewOneIsTriedAtOnce() {
    host.store("bmc", "mistyped");
    Reading reading = device.check(call());
    assertThat(reading.answered()).isTrue();
    assertThat(reading.detail()).contains("refused the login").doesNotContain("mistyped");
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(bmc.refusedLogins()).isEqualTo(2);
    clock.addAndGet(LoginBackOff.DURATION.toNanos());
    device.check(call());
    assertThat(bmc.refusedLogins()).isEqualTo(3);
    host.store("bmc", "right");
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void neverGuessesBetweenSystems(boolean paged) {
    if (paged) {
      bmc.enable(Quirk.PAGES);
    }
    bmc.enable(Quirk.TWO_SYSTEMS);
    assertThat(device.fence(call()).detail()).contains("with.system", "2, 1");
    assertThat(device(Map.of("system", "3")).check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(device(Map.of("system", "1")).check(call()).state())
        .isEqualTo(FenceState.NOT_FENCED);
    assertThat(bmc.resets()).isZero();
  }

  @Test
  void anotherMachineIsNotSwitched() {
    assertThat(device(Map.of("serial", "other")).fence(call()).detail())
        .contains("another machine");
    assertThat(device(Map.of("uuid", UUID.randomUUID().toString())).fence(call()).detail())
        .contains("another machine");
    assertThat(power.isOn()).isTrue();
    device(Map.of("uuid", bmc.uuid().toUpperCase(Locale.ROOT), "serial", bmc.serial()))
        .fence(call());
    assertThat(power.isOn()).isFalse();
  }
}
