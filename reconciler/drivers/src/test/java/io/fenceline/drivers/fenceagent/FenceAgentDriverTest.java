package io.fenceline.drivers.fenceagent;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.driver.Description;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What is known without the agent. */
class FenceAgentDriverTest {
  /** An agent's name, and then its options as {@code key=value}. ACCEPT accepts a doubtful off. */
  private static Description describe(String words) {
    Map<String, String> options =
        Stream.of(words.split(" ", -1))
            .filter(word -> word.contains("="))
            .map(option -> option.split("=", 2))
            .collect(Collectors.toMap(pair -> pair[0], pair -> pair[1].replace('~', ' ')));
    return new FenceAgentDriver()
        .describe(
            new Settings(
                Map.of(
                    "agent",
                    words.split(" ", 2)[0],
                    "options",
                    options,
                    "accept_unknown_state_as_off",
                    words.contains(" ACCEPT"))));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fence_apc ip=PDU.example.com. plug=04       | fence_apc_snmp ipaddr=pdu.example.com port=4 username=f
          fence_apc ip=pdu plug=4 ipport=22 switch=1  | fence_apc ip=pdu plug=4
          fence_ilo5 ip=2001:db8::1 ipport=623        | fence_ipmilan ip=[2001:DB8:0::1]
          fence_pve ACCEPT ip=pve plug=100 ipport=8006 | fence_pve ACCEPT ip=pve plug=100 nodename=pve2
          fence_scsi key=00AB devices=/dev/b,/dev/a   | fence_scsi key=ab plug=n1 devices=/dev/a,/dev/b
          fence_dummy status-file=/tmp/./a            | fence_dummy status_file=/tmp/a
          fence_dummy status_file=/tmp/fence_dummy.status | fence_dummy
          fence_vmware_rest ip=vc plug=ERP~one        | fence_vmware_soap ACCEPT ip=vc port=ERP~one
          """)
  void twoSpellingsAreOneDevice(String one, String other) {
    assertThat(describe(one).identity()).isEqualTo(describe(other).identity());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fence_apc ip=pdu plug=4            | fence_apc ip=pdu plug=40
          fence_apc ip=pdu plug=4            | fence_apc ip=pdu2 plug=4
          fence_apc ip=pdu plug=4            | fence_apc ip=pdu plug=4 switch=2
          fence_ipmilan ip=bmc ipport=9001   | fence_ipmilan ip=bmc ipport=9002
          fence_ipmilan ip=bmc target=0x82   | fence_ipmilan ip=bmc target=0x84
          fence_gce plug=db zone=a           | fence_gce plug=db zone=b
          fence_dummy status_file=/tmp/a     | fence_dummy status_file=/tmp/b
          """)
  void twoDevicesDiffer(String one, String other) {
    assertThat(describe(one).identity()).isNotEqualTo(describe(other).identity());
  }

  @ParameterizedTest
  @CsvSource({
    "fence_apc delay=5 power-wait=2 power_timeout=60, 8",
    "fence_apc delay=0 stonith_status_sleep=3, 3",
    "fence_alom power_timeout=60, 60",
    "fence_dummy random_sleep_range=9, 9"
  })
  void sleepsAddUpAndTimeOutsDoNot(String words, int seconds) {
    assertThat(describe(words).fixedWait().length()).hasSeconds(seconds);
  }

  @ParameterizedTest
  @CsvSource({
    "fence_apc_snmp, POWER, false",
    "fence_scsi devices=/dev/a, STORAGE, true",
    "fence_mpath devices=/dev/a, STORAGE, true",
    "fence_brocade, STORAGE, false",
    "fence_wti plug=A1, POWER, false",
    "fence_ecloud plug=1234, POWER, false",
    "fence_vmware ACCEPT vmware_type=server2, POWER, false",
    "fence_ifmib plug=Port~1, NETWORK, false"
  })
  void theAgentGivesTheLayerAndWhereToUnfence(String agent, Layer layer, boolean atSite) {
    Description description = describe(agent);
    assertThat(description.layer()).isEqualTo(layer);
    assertThat(description.place()).isEqualTo(Place.LEADER);
    assertThat(description.unfencesAtSite()).isEqualTo(atSite);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          fence_crosslink                 | does not answer a ping
          fence_sbd                       | even if it was not carried out
          fence_zvmip                     | missing guest
          fence_xvm                       | missing guest
          fence_virt                      | missing guest
          fence_aws_vpc_net               | lacks a security group
          fence_kubevirt                  | its record is deleted
          fence_gce baremetalsolution=1   | would be reset
          fence_wti plug=servers          | a group as off
          fence_raritan_px3 plug=a1       | a group as off
          fence_cyberpower_ssh plug=1     | another outlet's state
          fence_apc delay=1.5             | a whole number of seconds
          fence_skalar                    | its node is offline
          fence_lpar                      | while it migrates
          fence_cisco_ucs                 | a blade as off when it is missing
          fence_ibmz                      | runs degraded
          fence_virsh plug=db             | set with.accept_unknown_state_as_off
          fence_ifmib port=7              | the interface's name
          fence_vmware_soap               | use fence_vmware_rest
          fence_vbox                      | saved to disk
          fence_ilo_ssh                   | use the redfish or ipmi driver
          fence_ilo4_ssh                  | arrives in pieces
          fence_ilo_mp                    | arrives in pieces
          fence_ironic                    | use the redfish or ipmi driver
          fence_openstack                 | can say off while the machine runs
          fence_ecloud plug=i-1a2b        | when its state is not known
          fence_vmware ACCEPT vmware_type=server1 | reports a missing machine as off
          fence_vmware ACCEPT vmware-type=SERVER1 | reports a missing machine as off
          fence_azure_arm network_fencing=1 | its network is blocked
          fence_azure_arm network-fencing=1 | its network is blocked
          fence_scsi key=1                | needs the option devices
          fence_mpath devices=/dev/a,-o   | needs the option devices
          fence_kdump                     | no status
          fence_ack_manual                | own tool
          ../fence_apc                    | never a path
          fence_apc ip=a ipaddr=b         | ip and ipaddr are one option
          fence_apc plug=1 port=2         | plug and port are one option
          fence_apc power-wait=1 power_wait=2 | are one option
          fence_vbox ACCEPT plug=a~b      | has a space
          fence_apc passwd=literal        | must be {secret: NAME}
          fence_apc plug=1,2              | one plug
          fence_apc missing-as-off=0      | would then read as "off"
          """)
  void refusesWithoutTheSchemaToo(String words, String cause) {
    assertThatThrownBy(() -> describe(words))
        .isInstanceOf(DeviceException.class)
        .hasMessageContaining(cause);
  }
}
