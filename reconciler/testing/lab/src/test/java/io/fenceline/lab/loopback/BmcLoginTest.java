package io.fenceline.lab.loopback;

import static io.fenceline.lab.support.Statuses.activeAt;
import static io.fenceline.lab.support.Statuses.codes;
import static io.fenceline.lab.support.Statuses.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.model.command.Finding.Code;
import java.util.List;
import org.junit.jupiter.api.Test;

class BmcLoginTest extends BmcTestBase {
  private static final String MISTYPED = "correct hoarse";

  @Test
  void aWrongPasswordIsNotADarkBmcAndIsNotRetriedFast() {
    startEtcd(1);
    ScriptedDevice owner = new ScriptedDevice(workspace, "dc1-db", false);
    ScriptedDevice standby = new ScriptedDevice(workspace, "dc2-db", true);
    workspace.secret("bmc", MISTYPED);
    workspace.repository().commit(PLAN, plan(owner, standby, 20));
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
}
