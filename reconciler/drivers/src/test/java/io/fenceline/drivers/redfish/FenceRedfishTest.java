package io.fenceline.drivers.redfish;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.drivers.ServerTls;
import io.fenceline.drivers.support.Subprocess;
import io.fenceline.standins.redfish.Quirk;
import io.fenceline.standins.redfish.Vendor;
import io.fenceline.testkit.Services;
import io.fenceline.testkit.TestCertificate;
import java.net.URI;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

/** The stand-in, as a client that this project did not write sees it. */
class FenceRedfishTest {
  @TempDir Path directory;

  @Test
  void clusterLabsAgentAndTheDriverAgreeOnTheStandIn() {
    agreeOn(Vendor.OPENBMC, List.of());
  }

  @Tag("long")
  @ParameterizedTest
  @EnumSource
  void theyAgreeOnEveryShapeWithTasks(Vendor vendor) {
    agreeOn(vendor, List.of(Quirk.RESETS_AS_TASK));
  }

  private void agreeOn(Vendor vendor, List<Quirk> quirks) {
    TestCertificate authority = TestCertificate.selfSigned(directory, "authority");
    try (RedfishFixture rig =
        new RedfishFixture(ServerTls.as(authority.issue("bmc", TestCertificate.EC)))) {
      rig.bmc.imitate(vendor);
      quirks.forEach(rig.bmc::enable);
      RedfishDevice device = rig.device(Map.of("ca", rig.host.store("ca", authority.pem())));

      agent(rig, authority, "off").orThrow();
      assertThat(rig.power.isOn()).isFalse();
      assertThat(device.check(call()).state()).isEqualTo(FenceState.FENCED);
      agent(rig, authority, "on").orThrow();
      assertThat(rig.power.isOn()).isTrue();

      device.fence(call());
      assertThat(agent(rig, authority, "status").out()).contains("Status: OFF");
    }
  }

  private static Subprocess.Result agent(
      RedfishFixture rig, TestCertificate authority, String action) {
    Path program = Services.program("fence_redfish", "fence-agents");
    URI url = URI.create(rig.bmc.url());
    return new Subprocess("fence_redfish", List.of(program.toString()))
        .env("REQUESTS_CA_BUNDLE", authority.certificateFile().toString())
        .input(
            "ip=%s\nipport=%d\nusername=fence\npassword=%s\naction=%s\n"
                .formatted(url.getHost(), url.getPort(), RedfishFixture.PASSWORD, action))
        .run(call().deadline());
  }
}
