package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.small;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class RedfishTrustSettingsTest {
  private static final String PIN = "fingerprint: \"" + "ab".repeat(32) + "\"";

  private static ReadResult with(String scheme, String more) {
    String target =
        "{name: host, driver: redfish, with: {url: \"%s://localhost\", username: f, password: {secret: s}, %s}}";
    return read(
        edit(small("one"), "targets: [", "targets: [" + target.formatted(scheme, more) + ", "));
  }

  @Test
  void aFingerprintIsSha256InEitherSpelling() {
    assertThat(with("https", PIN).plans()).hasSize(1);
    assertThat(with("https", "fingerprint: \"" + "AB:".repeat(31) + "AB\"").plans()).hasSize(1);
    assertThat(onlyError(with("https", "fingerprint: \"" + "ab".repeat(20) + "\"")))
        .contains("64 hexadecimal digits");
  }

  @Test
  void aFingerprintGoesWithNeitherAnAuthorityNorPlainHttp() {
    assertThat(onlyError(with("https", PIN + ", ca: {secret: ca}"))).contains("not both");
    assertThat(onlyError(with("http", PIN))).contains("since a certificate is pinned");
  }
}
