package io.fenceline.driver;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.HexFormat;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class MachineTest {
  private static final String UUID = "4c4c4544-0042-3510-8052-b4c04f4e3732";
  private static final List<String> BYTE_ORDERS =
      List.of(UUID, "44454C4C-4200-1035-8052-B4C04F4E3732", "32374e4f-c0b4-5280-1035-420044454c4c");

  private static Machine withUuid(String uuid) {
    return Machine.of(uuid, null, null);
  }

  @Test
  void aUuidIsTheSameInEveryByteOrderThatOccurs() {
    for (String one : BYTE_ORDERS) {
      for (String other : BYTE_ORDERS) {
        assertThat(withUuid(one).isSameAs(withUuid(other))).as("%s and %s", one, other).isTrue();
      }
      String fromBmc = Machine.uuidOf(HexFormat.of().parseHex(one.replace("-", "")));
      assertThat(withUuid(fromBmc).isSameAs(withUuid(UUID))).as("sent as %s", one).isTrue();
    }
    assertThat(Machine.uuidOf(HexFormat.of().parseHex("44454c4c420010358052b4c04f4e3732")))
        .isEqualTo(UUID);
  }

  /** Dell makes the UUID from the service tag, so two hosts of one delivery can share all bytes. */
  @Test
  void theSameBytesInAnotherOrderAreAnotherHost() {
    assertThat(withUuid(UUID).differsFrom(withUuid("4c4c4544-0042-3510-8052-b4c04f4e3237")))
        .isTrue();
  }

  @Test
  void aSerialNumberDecidesOnlyWithoutUuids() {
    Machine host = Machine.of(UUID, " CZ20000001\n", null);
    assertThat(host.isSameAs(Machine.of(null, "cz20000001", null))).isTrue();
    assertThat(host.differsFrom(Machine.of(null, "CZ20000002", null))).isTrue();
    assertThat(host.differsFrom(Machine.of(UUID.replace('7', '8'), "CZ20000001", null))).isTrue();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "Not Settable",
        "00000000-0000-0000-0000-000000000000",
        "FFFFFFFF-FFFF-FFFF-FFFF-FFFFFFFFFFFF",
        "58585858-5858-5858-5858-585858585858",
        "03000200-0400-0500-0006-000700080009",
        "00020003-0004-0005-0006-000700080009",
        "674523a1-ab89-efcd-a123-456789abcdef"
      })
  void aPlaceholderUuidIdentifiesNothing(String uuid) {
    Machine machine = withUuid(uuid);
    assertThat(machine.uuid()).isNull();
    assertThat(machine.isSameAs(machine)).isFalse();
    assertThat(machine.differsFrom(withUuid(UUID))).isFalse();
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "",
        "  ",
        "0",
        "0000000000",
        "..........",
        "XXXXXXXX",
        "N/A",
        "Not Specified\n",
        "To Be Filled By O.E.M.",
        "To be filled by O.E.M.",
        "Default string",
        "System Serial Number",
        "0123456789",
        "123456789",
        "1234567890"
      })
  void aPlaceholderSerialIdentifiesNothing(String serial) {
    assertThat(Machine.of(null, serial, null).serial()).isNull();
  }

  @Test
  void aUuidThatIsOnlyAMacAddressIsReal() {
    assertThat(withUuid("00000000-0000-0000-0000-AC1F6B0A1B2C").uuid())
        .isEqualTo("00000000-0000-0000-0000-ac1f6b0a1b2c");
  }
}
