package io.fenceline.drivers.redfish;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.ServerTls;
import io.fenceline.testkit.TestCertificate;
import java.nio.file.Path;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class TrustTest {
  @TempDir Path directory;

  @Test
  void aBmcOfAPrivateAuthorityIsAskedOnlyOnceTrusted() {
    TestCertificate authority = TestCertificate.selfSigned(directory, "authority");
    try (RedfishFixture rig =
        new RedfishFixture(ServerTls.as(authority.issue("bmc", TestCertificate.EC)))) {
      Reading untrusted = rig.device(Map.of()).check(call());
      assertThat(untrusted.answered()).isTrue();
      assertThat(untrusted.detail()).contains("with.ca", "with.fingerprint");
      assertThat(rig.bmc.requests()).isZero();
      rig.device(Map.of("ca", rig.host.store("ca", authority.pem()))).fence(call());
      assertThat(rig.power.isOn()).isFalse();
    }
  }

  @Test
  void onlyThePinnedCertificateGetsThePassword() {
    TestCertificate own = TestCertificate.selfSigned(directory, "bmc");
    try (RedfishFixture rig = new RedfishFixture(ServerTls.as(own))) {
      Outcome refused = rig.device(Map.of("fingerprint", "ab".repeat(32))).fence(call());
      assertThat(refused.kind()).isEqualTo(Outcome.Kind.FAILED);
      assertThat(refused.detail()).contains(own.fingerprint());
      assertThat(rig.bmc.requests()).isZero();
      rig.device(Map.of("fingerprint", own.fingerprint())).fence(call());
      assertThat(rig.power.isOn()).isFalse();
    }
  }
}
