package io.fenceline.drivers.redfish;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.drivers.support.DeviceJson;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class RedfishVendorTest {
  private static JsonNode json(String text) {
    return DeviceJson.object(text.replace('\'', '"')).orElseThrow();
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          {'Manufacturer': 'Dell Inc.'}                                | DELL
          {'Manufacturer': 'Reseller', 'Oem': {'Supermicro': {}}}      | SUPERMICRO
          {'Oem': {'Hp': {'PowerAutoOn': 'Restore'}}}                  | HP
          {'PowerRestorePolicy': 'LastState', 'Oem': {'Dell': {}}}     | STANDARD
          {'PowerRestorePolicy': null, 'Oem': {'Lenovo': {}}}          | LENOVO
          {'Manufacturer': 7, 'Oem': []}                               |
          """)
  void isKnownFromTheSystem(String system, RedfishVendor vendor) {
    assertThat(RedfishVendor.of(json(system))).isEqualTo(Optional.ofNullable(vendor));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '"',
      textBlock =
          """
          'RestoreonACPowerLoss': 'Stay Off'                                          | Stay Off
          'RestoreonACPowerLoss#00A1': 'Stay Off'                                     | Stay Off
          'RestoreonACPowerLossDelay': 'Stay Off'                                     | ""
          'RestoreonACPowerLoss_01': 'Stay Off', 'RestoreonACPowerLoss_02': 'Power On' | ""
          """)
  void findsSupermicrosOneAttribute(String attributes, String value) {
    assertThat(RedfishVendor.SUPERMICRO.valueIn(json("{'Attributes': {" + attributes + "}}")))
        .isEqualTo(value);
  }
}
