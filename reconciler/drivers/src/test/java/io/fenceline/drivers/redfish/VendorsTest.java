package io.fenceline.drivers.redfish;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.standins.redfish.Quirk;
import io.fenceline.standins.redfish.StandInRestorePolicy;
import io.fenceline.standins.redfish.Vendor;
import java.util.Map;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

class VendorsTest {
  private final RedfishFixture rig = new RedfishFixture();
  private final RedfishDevice device = rig.device(Map.of());

  @AfterEach
  void stop() {
    rig.close();
  }

  private void assertTransient(String why) {
    Reading reading = device.check(call());
    assertThat(reading.state()).isEqualTo(FenceState.FENCED);
    assertThat(reading.durable()).isFalse();
    assertThat(reading.detail()).contains(why);
  }

  @ParameterizedTest
  @EnumSource
  void onlyStayingOffIsDurableAndLastStateByChoice(Vendor vendor) {
    rig.bmc.imitate(vendor);
    rig.power.powerOff();
    RedfishDevice trusting = rig.device(Map.of("last_state_is_durable", true));
    for (StandInRestorePolicy policy : StandInRestorePolicy.values()) {
      rig.bmc.restorePolicy(policy);
      Reading reading = device.check(call());
      assertThat(reading.state()).isEqualTo(FenceState.FENCED);
      assertThat(reading.durable()).isEqualTo(policy == StandInRestorePolicy.ALWAYS_OFF);
      assertThat(trusting.check(call()).durable())
          .isEqualTo(policy != StandInRestorePolicy.ALWAYS_ON);
    }
    assertThat(rig.bmc.patches()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void thePredictedDurabilityMatchesThatOfTheFence(Vendor vendor) {
    rig.bmc.imitate(vendor);
    for (StandInRestorePolicy policy : StandInRestorePolicy.values()) {
      rig.power.powerOn();
      rig.bmc.restorePolicy(policy);
      int changes = rig.bmc.patches() + rig.bmc.resets();
      boolean lasting = device.transience(call(), device.check(call())).isEmpty();
      assertThat(rig.bmc.patches() + rig.bmc.resets()).isEqualTo(changes);
      device.fence(call());
      assertThat(device.check(call()).durable()).as("under %s", policy).isEqualTo(lasting);
    }
  }

  @ParameterizedTest
  @EnumSource
  void aHostThatIsOnCostsTwoRequestsAndTwoMoreForLenovosPolicy(Vendor vendor) {
    rig.bmc.imitate(vendor);
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    assertThat(rig.bmc.requests()).isEqualTo(vendor == Vendor.LENOVO ? 4 : 2);

    device.unfence(call());
    int beforeReadBack = rig.bmc.requests();
    device.check(call());
    assertThat(rig.bmc.requests() - beforeReadBack).isEqualTo(2);
  }

  @ParameterizedTest
  @EnumSource
  void everyReadingNamesTheMachine(Vendor vendor) {
    rig.bmc.imitate(vendor);
    rig.bmc.restorePolicy(StandInRestorePolicy.ALWAYS_OFF);
    Machine machine = new Machine(rig.bmc.uuid(), rig.bmc.serial(), null);
    assertThat(device.check(call()).machine()).isEqualTo(machine);
    device.fence(call());
    assertThat(device.check(call()).machine()).isEqualTo(machine);
    assertThat(rig.device(Map.of("serial", "another")).check(call()).machine()).isEqualTo(machine);
    rig.bmc.enable(Quirk.NO_RESTORE_POLICY);
    assertThat(device.check(call()).machine()).isEqualTo(machine);
    rig.bmc.enable(Quirk.ODD_POWER_STATE);
    assertThat(device.check(call()).machine()).isEqualTo(machine);
  }

  @ParameterizedTest
  @CsvSource({
    "OPENBMC, ALWAYS_ON",
    "OPENBMC, LAST_STATE",
    "HPE, ALWAYS_ON",
    "HPE, LAST_STATE",
    "LENOVO, ALWAYS_ON",
    "LENOVO, LAST_STATE"
  })
  void thePolicyFromBeforeAFenceIsSetBack(Vendor vendor, StandInRestorePolicy before) {
    rig.bmc.imitate(vendor);
    rig.bmc.restorePolicy(before);
    String policy = device.check(call()).machine().restorePolicy();
    device.fence(call());
    assertThat(device.setRestorePolicy(call(), policy).detail()).contains("may be fenced");
    assertThat(device.check(call()).durable()).isTrue();
    device.unfence(call());

    assertThat(device.setRestorePolicy(call(), policy).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(device.setRestorePolicy(call(), policy).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(rig.bmc.restorePolicy()).isEqualTo(before);
    assertThat(rig.bmc.patches()).isEqualTo(2);
    assertThat(rig.bmc.resets()).isEqualTo(2);
  }

  @Test
  void aPolicyThatIsAcceptedAndIgnoredIsNotSetBack() {
    rig.bmc.restorePolicy(StandInRestorePolicy.ALWAYS_OFF);
    rig.bmc.enable(Quirk.IGNORES_PATCH);
    assertThat(device.setRestorePolicy(call(), "AlwaysOn"))
        .isEqualTo(
            Outcome.failed("the restore policy is still AlwaysOff, not AlwaysOn (HTTP 204)"));
  }

  @ParameterizedTest
  @EnumSource(names = {"DELL", "SUPERMICRO"})
  void aBiosSettingIsNotOneToSetBack(Vendor vendor) {
    rig.bmc.imitate(vendor);
    assertThat(device.check(call()).machine().restorePolicy()).isNull();
    assertThat(device.setRestorePolicy(call(), "On").kind()).isEqualTo(Outcome.Kind.UNSUPPORTED);
    assertThat(rig.bmc.patches()).isZero();
  }

  @ParameterizedTest
  @EnumSource
  void aHostThatWentOffFirstIsFencedWhateverTheAnswer(Vendor vendor) {
    rig.bmc.imitate(vendor);
    rig.bmc.enable(Quirk.GOES_OFF_FIRST);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(rig.bmc.resets()).isEqualTo(1);
  }

  @ParameterizedTest
  @CsvSource({"OPENBMC, AlwaysOff", "HPE, RemainOff", "LENOVO, AlwaysOff"})
  void setsThePolicyOnceWhereThatNeedsNoReboot(Vendor vendor, String word) {
    rig.bmc.imitate(vendor);
    assertThat(device.fence(call()))
        .isEqualTo(Outcome.done("powered off, and the restore policy set to " + word));
    assertThat(device.fence(call())).isEqualTo(Outcome.done("already off"));
    assertThat(rig.bmc.restorePolicy()).isEqualTo(StandInRestorePolicy.ALWAYS_OFF);
    assertThat(rig.bmc.patches()).isEqualTo(1);
    assertThat(device.check(call()).durable()).isTrue();
  }

  @ParameterizedTest
  @EnumSource(names = {"HPE", "LENOVO"})
  void anAcceptedPatchIsNotDurable(Vendor vendor) {
    rig.bmc.imitate(vendor);
    rig.bmc.enable(Quirk.IGNORES_PATCH);
    rig.bmc.enable(Quirk.WEAK_ETAG);
    assertThat(device.fence(call()))
        .isEqualTo(Outcome.done("powered off; the restore policy did not change (HTTP 204)"));
    assertTransient("Oem.");
  }

  @ParameterizedTest
  @EnumSource(names = {"DELL", "SUPERMICRO"})
  void aBiosSettingIsNeverWrittenAndCountsOnlyOnceApplied(Vendor vendor) {
    rig.bmc.imitate(vendor);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertTransient("which takes a reboot");
    rig.bmc.pendingRestorePolicy(StandInRestorePolicy.ALWAYS_OFF);
    assertTransient("is only pending");
    device.unfence(call());
    device.fence(call());
    assertThat(device.check(call()).durable()).isTrue();
    assertThat(rig.bmc.patches()).isZero();
  }

  @ParameterizedTest
  @CsvSource({
    "DELL, POLICY_NEEDS_PRIVILEGE, HTTP 401",
    "LENOVO, POLICY_NEEDS_PRIVILEGE, HTTP 401",
    "SUPERMICRO, NO_RESTORE_POLICY, does not report it",
    "LENOVO, NO_RESTORE_POLICY, does not report it",
    "HPE, NO_RESTORE_POLICY, no restore policy"
  })
  void aPolicyThatCannotBeReadHoldsUpNothing(Vendor vendor, Quirk quirk, String why) {
    rig.bmc.imitate(vendor);
    rig.bmc.restorePolicy(StandInRestorePolicy.ALWAYS_OFF);
    rig.bmc.enable(quirk);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertTransient(why);
    assertThat(device.unfence(call())).isEqualTo(Outcome.done("powered on"));
  }

  @Test
  @Tag("long")
  void aHungBiosLeavesTheProofThatThePowerIsOff() {
    rig.bmc.imitate(Vendor.DELL);
    rig.bmc.restorePolicy(StandInRestorePolicy.ALWAYS_OFF);
    rig.bmc.enable(Quirk.BIOS_HANGS);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
    assertTransient("no answer");
  }

  @Test
  void leavesAloneAChassisThatHoldsOtherSystems() {
    rig.bmc.imitate(Vendor.LENOVO);
    rig.bmc.enable(Quirk.TWO_SYSTEMS);
    RedfishDevice first = rig.device(Map.of("system", "1"));
    assertThat(first.fence(call()).detail()).startsWith("powered off").contains("other systems");
    assertThat(first.check(call()).durable()).isFalse();
    assertThat(rig.bmc.patches()).isZero();
  }
}
