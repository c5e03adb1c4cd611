package io.fenceline.lab.loopback;

import static io.fenceline.lab.support.Statuses.activeAt;
import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.model.command.Finding.Code;
import io.fenceline.standins.redfish.PowerSwitch;
import io.fenceline.standins.redfish.RedfishBmc;
import io.fenceline.testkit.Services;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import java.util.List;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

class BmcLoginTest extends LoopbackTestBase {
  private static final String PLAN = "erp";
  private static final String PASSWORD = "correct horse";
  private static final String MISTYPED = "correct hoarse";

  private final PowerSwitch power = PowerSwitch.unwired(true);

  @AutoClose
  private final RedfishBmc bmc =
      RedfishBmc.start(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), Services.freePort()),
          "fence",
          PASSWORD,
          power);

  @Test
  void aWrongPasswordIsNotADarkBmcAndIsNotRetriedFast() {
    startEtcd(1);
    ScriptedDevice owner = new ScriptedDevice(workspace, "dc1-db", false);
    ScriptedDevice standby = new ScriptedDevice(workspace, "dc2-db", true);
    workspace.secret("bmc", MISTYPED);
    workspace.repository().commit(PLAN, plan(owner, standby));
    bmc.goDark();
    lab.start("solo", List.of("solo"));

    PlanStatus dark = awaitCannotFailOver(Code.DEVICE_SILENT);
    bmc.comeBack();
    PlanStatus refused = awaitCannotFailOver(Code.DEVICE_FAILING);

    assertThat(target(dark, "dc1", "host").detail()).contains("no answer");
    assertThat(target(refused, "dc1", "host").detail()).contains("refused the login");

    owner.goDark();
    failOverToDc2(PLAN);
    PlanStatus blocked =
        nodes.awaitStatus(
            PLAN, "a failed fence", s -> codes(s.attention(), "dc1").contains(Code.FENCE_FAILED));
    int before = owner.calls().size();
    nodes.await("twenty more tries at dc1", () -> owner.calls().size() >= before + 20);

    assertThat(codes(blocked.attention(), "dc1")).doesNotContain(Code.SITE_DOWN);
    assertThat(bmc.refusedLogins()).isEqualTo(2);
    assertThat(nodes.report() + nodes.named("solo").log()).doesNotContain(MISTYPED);
    assertLeases(PLAN, null, 2);

    workspace.secret("bmc", PASSWORD);

    nodes.awaitStatus(PLAN, "dc2 active", activeAt("dc2", 2));
    assertThat(power.isOn()).isFalse();
  }

  private PlanStatus awaitCannotFailOver(Code why) {
    return nodes.awaitStatus(
        PLAN, why.name(), status -> codes(status.cannotFailOver(), "dc1").contains(why));
  }

  private String plan(ScriptedDevice owner, ScriptedDevice standby) {
    return """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: %s
        initial_owner: dc1
        sites:
          dc1:
            node: solo
            targets:
              - {name: db, %s}
              - {name: host, driver: redfish, with: {url: '%s', username: fence, password: {secret: bmc}}}
          dc2: {node: solo, targets: [{name: db, %s}]}
        fencing: {recheck_seconds: 0.2, retry_seconds: 0.1, backoff_seconds: 0.1}
        """
        .formatted(PLAN, owner.yaml(), bmc.url(), standby.yaml());
  }
}
