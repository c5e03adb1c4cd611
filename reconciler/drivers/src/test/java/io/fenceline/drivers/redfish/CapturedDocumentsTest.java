package io.fenceline.drivers.redfish;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.TestHost;
import io.fenceline.drivers.support.DeviceJson;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;
import tools.jackson.databind.JsonNode;

/** Runs the driver on documents captured from BMCs. The pom leaves it out unless told of some. */
class CapturedDocumentsTest {
  private static final String FOLDER = "FENCELINE_REDFISH_SAMPLES";

  private final TestHost host = new TestHost(Path.of(""));

  static List<Path> systems() throws IOException {
    String folder = System.getenv(FOLDER);
    assertThat(folder).as(FOLDER).isNotBlank();
    List<Path> files = CapturedBmc.jsonFiles(Path.of(folder));
    assertThat(files).as("the JSON files in %s", Path.of(folder).toAbsolutePath()).isNotEmpty();
    return files;
  }

  @ParameterizedTest
  @MethodSource("systems")
  void readsPinsAndSwitches(Path file) throws IOException {
    try (CapturedBmc bmc = new CapturedBmc(file)) {
      JsonNode captured = bmc.system.deepCopy();
      RedfishDevice device = RedfishFixture.device(bmc.url(), host, pins(captured));
      boolean off = DeviceJson.text(captured.path("PowerState")).equals("Off");
      assertThat(device.check(call()).state())
          .isEqualTo(off ? FenceState.FENCED : FenceState.NOT_FENCED);
      assertThat(
              RedfishFixture.device(bmc.url(), host, Map.of("serial", "another"))
                  .fence(call())
                  .detail())
          .contains("another machine");

      Machine machine = device.check(call()).machine();
      assertThat(device.fence(call()).kind()).isEqualTo(Outcome.Kind.DONE);
      Reading fenced = device.check(call());
      System.out.printf(
          "%s: %s: %s: %s%n",
          file.getFileName(), machine, fenced.durable() ? "durable" : "transient", fenced.detail());
      assertThat(fenced.state()).isEqualTo(FenceState.FENCED);
      assertPolicyFound(captured, fenced);

      assertThat(device.unfence(call())).isEqualTo(Outcome.done("powered on"));
      if (machine.restorePolicy() != null) {
        assertThat(device.setRestorePolicy(call(), machine.restorePolicy()).kind())
            .isEqualTo(Outcome.Kind.DONE);
      }
      assertThat(device.check(call()).machine()).isEqualTo(machine);
      assertThat(bmc.refused).as("changes that the documents do not offer").isEmpty();
      assertThat(bmc.missed).as("addresses that were asked for").allMatch(bmc::linksTo);
    }
  }

  private static void assertPolicyFound(JsonNode system, Reading fenced) {
    if (system.hasNonNull("PowerRestorePolicy") || system.findValue("PowerAutoOn") != null) {
      assertThat(fenced.durable()).as(fenced.detail()).isTrue();
    } else if (DeviceJson.text(system.path("Manufacturer"))
        .matches("(?i)(dell|lenovo|supermicro).*")) {
      // Their policy is in another document, which the driver has either read or asked for.
      assertThat(fenced.detail()).containsAnyOf("the restore policy is", "HTTP 404 for /redfish");
    }
  }

  private static Map<String, Object> pins(JsonNode system) {
    Map<String, Object> pins = new HashMap<>();
    pins.put("uuid", DeviceJson.text(system.path("UUID")));
    pins.put("serial", DeviceJson.text(system.path("SerialNumber")).strip());
    pins.values().removeIf(""::equals);
    return pins;
  }
}
