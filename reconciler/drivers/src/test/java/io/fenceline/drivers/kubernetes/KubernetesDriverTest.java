package io.fenceline.drivers.kubernetes;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.Description;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What is refused before anything is contacted. */
class KubernetesDriverTest {
  @ParameterizedTest
  @ValueSource(
      strings = {"orders\n", "../secrets", "..", "a?watch=1", "a b", "-a", "a\"", "a,b=c", ""})
  void aNameCannotChangeTheRequestsPath(String name) {
    for (String key : List.of("namespace", "name", "kind", "network_policy")) {
      assertThatThrownBy(() -> describe(Map.of(key, name))).isInstanceOf(DeviceException.class);
    }
    for (String key : List.of("nodes", "node_labels")) {
      assertThatThrownBy(() -> describe(Map.of(key, List.of(name))))
          .isInstanceOf(DeviceException.class);
    }
  }

  @Test
  void aTokenIsNeverSentInTheClear() {
    assertThatThrownBy(() -> describe(Map.of("url", "http://k8s.example.com")))
        .hasMessageContaining("https");
  }

  @Test
  void aFenceAndItsShieldAreTwoDevicesAndTwoSpellingsAreOne() {
    String fence = describe(Map.of()).identity();

    assertThat(describe(Map.of("url", "https://K8S.example.com:443/")).identity()).isEqualTo(fence);
    assertThat(describe(Map.of("network_policy", "orders")).identity()).isNotEqualTo(fence);
  }

  private static Description describe(Map<String, Object> changes) {
    Map<String, Object> settings =
        new HashMap<>(
            Map.of(
                "url",
                "https://k8s.example.com",
                "token",
                Map.of("secret", "k8s"),
                "namespace",
                "shop",
                "kind",
                "Deployment",
                "name",
                "orders"));
    settings.putAll(changes);
    return new KubernetesDriver().describe(new Settings(settings));
  }
}
