package io.fenceline.drivers.redfish;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.drivers.support.Json;
import java.util.Optional;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;

class DialectTest {
  private static JsonNode json(String text) {
    return Json.object(text.replace('\'', '"')).orElseThrow();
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
  void isKnownFromTheSystem(String system, Dialect dialect) {
    assertThat(Dialect.of(json(system))).isEqualTo(Optional.ofNullable(dialect));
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
    assertThat(Dialect.SUPERMICRO.valueIn(json("{'Attributes': {" + attributes + "}}")))
        .isEqualTo(value);
  }
}
