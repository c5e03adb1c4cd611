package io.fenceline.drivers.fenceagent;

import static io.fenceline.drivers.TestHost.call;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Fence;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.TestHost;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Agents whose off is not believed alone, each played by a script that always says off. */
class DoubtfulOffTest {
  private static final String OFF = "[ $action != status ] || { echo 'Status: OFF'; exit 2; }\n";

  private final Map<String, Object> options = new HashMap<>();
  @TempDir Path dir;

  private Reading check(String agent, boolean acceptsDoubt, String otherActions)
      throws IOException {
    Settings settings =
        new Settings(
            Map.of(
                "agent", agent, "options", options, "accept_unknown_state_as_off", acceptsDoubt));
    return ScriptedAgent.install(dir, agent, OFF + otherActions)
        .open(settings, new TestHost(dir))
        .check(call());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fence_ibmblade       | 04    | 3, 4,         | FENCED
          fence_ibmblade       | 4     | 14, 41,       | UNKNOWN
          fence_ibmblade       | 4     | 4,            | UNKNOWN
          fence_intelmodular   | 9     | 1, 2,         | UNKNOWN
          fence_emerson        | 1.1.2 | 1.1.1,a 1.1.2,b | FENCED
          fence_emerson        | 1.1.3 | 1.1.1,a 1.1.2,b | UNKNOWN
          fence_cisco_mds      | FC1/2 | fc1/1, fc1/2, | FENCED
          fence_cisco_mds      | fc1/3 | fc1/1, fc1/2, | UNKNOWN
          fence_apc_snmp       | 02    | 1,a 2,b       | FENCED
          fence_apc_snmp       | b     | 1,a 2,b       | FENCED
          fence_apc_snmp       | 9     | 1,a 2,9       | UNKNOWN
          fence_apc_snmp       | 2     | 1:1,a 1:2,b   | FENCED
          fence_apc_snmp       | 2:2   | 1:1,a 1:2,b   | UNKNOWN
          fence_tripplite_snmp | 9     | 1,a 2,b       | UNKNOWN
          fence_ipdu           | 9     | 1,a 2,b       | UNKNOWN
          """)
  void anSnmpPlugMustBeListed(String agent, String plug, String rows, FenceState state)
      throws IOException {
    options.put("plug", plug);
    assertThat(check(agent, false, "[ $action = list ] && printf '%s\\n' " + rows).state())
        .isEqualTo(state);
  }

  @Test
  void aListOfAnotherUnitOrOneThatFailsConfirmsNothing() throws IOException {
    options.putAll(Map.of("plug", 2, "switch", 2));
    assertThat(check("fence_apc_snmp", false, "echo 1:1,a; echo 1:2,b").detail())
        .contains("does not confirm");
    assertThat(check("fence_apc_snmp", false, "echo 2:1,a; echo 2:2,b; exit 1").state())
        .isEqualTo(FenceState.UNKNOWN);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      value = {"db,,OFF | FENCED", "db,,ON | UNKNOWN", "db2,,OFF | UNKNOWN", "'' | UNKNOWN"})
  void virshMustListTheGuestAsOffEvenWhenUnknownStateIsAccepted(String row, FenceState state)
      throws IOException {
    options.put("plug", "db");
    assertThat(check("fence_virsh", true, "[ $action = list-status ] && echo " + row).state())
        .isEqualTo(state);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fence_rhevm | list        | db,      | FENCED
          fence_rhevm | list        | ''       | UNKNOWN
          fence_vbox  | list-status | db,1,OFF | FENCED
          fence_vbox  | list-status | x,db,OFF | FENCED
          fence_vbox  | list-status | db,1,ON  | UNKNOWN
          """)
  void aHypervisorsListMustAgree(String agent, String action, String row, FenceState state)
      throws IOException {
    options.put("plug", "db");
    assertThat(
            check(agent, agent.equals("fence_vbox"), "[ $action = " + action + " ] && echo " + row)
                .state())
        .isEqualTo(state);
  }

  @Test
  void unknownStateAsOffIsAcceptedOnlyWhereNeededAndForAGuestsName() throws IOException {
    options.put("plug", "0b1c2d3e-0000-4000-8000-000000000001");
    assertThat(check("fence_virsh", true, "").detail()).contains("the guest's name");
    assertThat(check("fence_apc", true, "").detail()).contains("does not apply to fence_apc");
  }

  @ParameterizedTest
  @CsvSource({
    "fence_vmware_soap",
    "fence_vmware_vcloud",
    "fence_pve",
    "fence_ovm",
    "fence_nutanix_ahv",
    "fence_amt"
  })
  void anOffThatMayResumeMustBeAcceptedAndIsNeverDurable(String agent) throws IOException {
    assertThat(check(agent, false, "").state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(check(agent, true, "")).isEqualTo(Reading.fenced(false, agent + " says off"));

    Settings durable =
        new Settings(Map.of("agent", agent, "accept_unknown_state_as_off", true, "durable", true));
    Fence device = (Fence) ScriptedAgent.install(dir, agent, OFF).open(durable, new TestHost(dir));
    Reading reading = device.check(call());
    assertThat(reading.state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(reading.detail()).contains("never durable");
    assertThat(device.transience(call(), reading)).isPresent();
  }

  @ParameterizedTest
  @CsvSource({
    "fence_scsi, sg_persist, key, 'type: '",
    "fence_mpath, mpathpersist, plug, 'type = '"
  })
  void anAbsentKeyIsAFenceOnlyWhileEveryDiskIsReserved(
      String agent, String tool, String keyOption, String label) throws IOException {
    options.putAll(Map.of(keyOption, "0AB", "devices", dir + "/a," + dir + "/b"));
    assertThat(check(agent, false, "").detail()).contains(tool + " is neither");
    // Each disk is two files, which hold the answers to -r and -k.
    Files.setPosixFilePermissions(
        Files.writeString(dir.resolve(tool), "#!/bin/sh\n[ \"$1$3\" = -i-d ] && cat \"$4$2\"\n"),
        PosixFilePermissions.fromString("rwx------"));
    String held = "Reservation follows:\n  " + label + "Write Exclusive, registrants only\n";
    Files.writeString(dir.resolve("a-r"), held);
    Files.writeString(dir.resolve("a-k"), "    0xabc\n");
    assertThat(check(agent, false, "").state())
        .as("an unreadable disk")
        .isEqualTo(FenceState.UNKNOWN);
    Files.writeString(dir.resolve("b-r"), "command not supported\n");
    assertThat(check(agent, false, "").state()).isEqualTo(FenceState.UNKNOWN);

    Files.writeString(dir.resolve("b-r"), "  PR generation=0x0, there is NO reservation held\n");
    assertThat(check(agent, false, ""))
        .isEqualTo(
            Reading.notFenced(
                agent
                    + " says off, but "
                    + dir
                    + "/b has no reservation, so every host can write to it"));
    Files.writeString(dir.resolve("b-r"), held);
    Files.writeString(dir.resolve("b-k"), "    0xabc\n    0xab\n");
    assertThat(check(agent, false, "").detail()).contains("still registered");
    Files.writeString(dir.resolve("b-k"), "    0xabc\n");
    assertThat(check(agent, false, "").state()).isEqualTo(FenceState.FENCED);
  }
}
