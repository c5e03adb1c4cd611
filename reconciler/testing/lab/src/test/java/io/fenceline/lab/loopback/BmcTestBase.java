package io.fenceline.lab.loopback;

import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.standins.redfish.PowerSwitch;
import io.fenceline.standins.redfish.RedfishBmc;
import io.fenceline.testkit.Services;
import java.net.InetAddress;
import java.net.InetSocketAddress;
import org.junit.jupiter.api.AutoClose;

/** A test of one node, with a plan whose first owner has a stand-in BMC. */
abstract class BmcTestBase extends LoopbackTestBase {
  static final String PLAN = "erp";
  static final String PASSWORD = "correct horse";

  final PowerSwitch power = PowerSwitch.unwired(true);

  @AutoClose
  final RedfishBmc bmc =
      RedfishBmc.start(
          new InetSocketAddress(InetAddress.getLoopbackAddress(), Services.freePort()),
          "fence",
          PASSWORD,
          power);

  String plan(ScriptedDevice owner, ScriptedDevice standby, int bmcTimeoutSeconds) {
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
              - {name: host, driver: redfish, timeout_seconds: %d, with: {url: '%s', username: fence, password: {secret: bmc}}}
          dc2: {node: solo, targets: [{name: db, %s}]}
        fencing: {recheck_seconds: 0.2, retry_seconds: 0.1, backoff_seconds: 0.1}
        """
        .formatted(PLAN, owner.yaml(), bmcTimeoutSeconds, bmc.url(), standby.yaml());
  }
}
