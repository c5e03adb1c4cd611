package io.fenceline.lab.loopback;

import static io.fenceline.lab.support.Statuses.activeAt;
import static io.fenceline.lab.support.Statuses.site;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.driver.FenceState;
import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.standins.redfish.Quirk;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PendingPowerOnTest extends BmcTestBase {
  @Test
  void offIsNoProofUntilTheHostHasComeOnAndBeenPoweredOffAgain() {
    leaveDc1Off();
    int resets = bmc.resets();

    bmc.enable(Quirk.ACCEPTS_BUT_STAYS_OFF);
    nodes.api().post(PLAN, "sites/dc1/standby", Map.of()).expect(202);
    nodes.await(
        "the power-on to fail",
        () -> historyAt(PLAN, 2).stream().anyMatch(entry -> entry.event() == Event.FAILED));
    assertThat(bmc.resets()).as("the accepted power-on").isEqualTo(resets + 1);

    nodes.api().post(PLAN, "sites/dc1/fence", Map.of()).expect(202);
    int requests = bmc.requests();
    nodes.await("the BMC to say Off again and again", () -> bmc.requests() >= requests + 15);

    PlanStatus pending = nodes.api().status(PLAN);
    assertThat(site(pending, "dc1").verdict()).isNotEqualTo(FenceState.FENCED);
    assertThat(site(pending, "dc1").owesFence()).isTrue();

    power.powerOn();

    PlanStatus fenced = nodes.awaitStatus(PLAN, "no debt", s -> !site(s, "dc1").owesFence());
    assertThat(site(fenced, "dc1").verdict()).isEqualTo(FenceState.FENCED);
    assertThat(power.isOn()).isFalse();
    assertThat(bmc.resets()).as("the power-on and one power-off").isEqualTo(resets + 2);
  }

  /** Its database never answers again, so only the BMC can prove a fence. */
  private void leaveDc1Off() {
    startEtcd(1);
    ScriptedDevice owner = new ScriptedDevice(workspace, "dc1-db", false);
    ScriptedDevice standby = new ScriptedDevice(workspace, "dc2-db", true);
    workspace.secret("bmc", PASSWORD);
    workspace.repository().commit(PLAN, plan(owner, standby, 3));
    lab.start("solo", List.of("solo"));
    awaitReadyToFailOver(PLAN, "dc1", 1);
    owner.goDark();
    failOverToDc2(PLAN);
    nodes.awaitStatus(PLAN, "dc2 active", activeAt("dc2", 2).and(s -> site(s, "dc1").durable()));
  }
}
