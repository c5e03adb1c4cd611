package io.fenceline.drivers.redfish;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.standins.redfish.Quirk;
import java.time.Duration;
import java.util.Map;
import java.util.stream.Stream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;
import org.junit.jupiter.params.provider.ValueSource;

class RedfishTaskTest {
  private final RedfishFixture rig = new RedfishFixture();
  private final RedfishDevice device = rig.device(Map.of());

  @AfterEach
  void stop() {
    rig.close();
  }

  private void enable(Quirk... quirks) {
    Stream.of(quirks).forEach(rig.bmc::enable);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void aTaskThatFailsGivesItsMessage(boolean monitorOnly) {
    enable(Quirk.RESETS_AS_TASK, Quirk.TASK_FAILS);
    if (monitorOnly) {
      enable(Quirk.TASK_MONITOR_ONLY);
    }
    Outcome outcome = device.fence(call());
    assertThat(outcome.kind()).isEqualTo(Outcome.Kind.FAILED);
    assertThat(outcome.detail()).contains("its task failed", "power controller did not respond");
    assertThat(rig.bmc.resets()).isEqualTo(1);
  }

  @Test
  void aTaskThatFailsOnAHostThatIsOffIsAFence() {
    enable(Quirk.RESETS_AS_TASK, Quirk.TASK_FAILS, Quirk.GOES_OFF_FIRST);
    assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
  }

  @Test
  void aFinishedTaskIsNoProof() {
    enable(Quirk.RESETS_AS_TASK, Quirk.ACCEPTS_BUT_STAYS_ON);
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    // On a busy machine the deadline may pass during a request, which is no answer.
    assertThat(device.fence(call(Duration.ofSeconds(1))).kind()).isNotEqualTo(Outcome.Kind.DONE);
    assertThat(device.check(call()).state()).isNotEqualTo(FenceState.FENCED);
  }

  @ParameterizedTest
  @EnumSource(names = {"TASK_VANISHES", "TASK_MONITOR_ONLY"})
  void thePowerDecidesWhateverBecomesOfTheTask(Quirk quirk) {
    enable(Quirk.RESETS_AS_TASK, Quirk.PATCHES_AS_TASK, quirk);
    assertThat(device.fence(call()))
        .isEqualTo(Outcome.done("powered off, and the restore policy set to AlwaysOff"));
    assertThat(rig.power.isOn()).isFalse();
  }

  @Test
  void aPolicyWhoseTaskFailsLeavesATransientFence() {
    enable(Quirk.PATCHES_AS_TASK, Quirk.TASK_FAILS);
    Outcome outcome = device.fence(call());
    assertThat(outcome.kind()).isEqualTo(Outcome.Kind.DONE);
    assertThat(outcome.detail()).contains("did not change", "power controller did not respond");
    assertThat(device.check(call()).durable()).isFalse();
  }
}
