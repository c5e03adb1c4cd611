package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.Target;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** What validation makes of a fence-agent target. */
class FenceAgentPlansTest {
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1:
          targets:
            - name: pdu
              driver: fence-agent
              with:
                agent: fence_apc
                options:
                  ip: pdu.example.com
                  plug: 4
        dc2:
          targets:
            - {name: pdu, driver: fence-agent, with: {agent: fence_apc, options: {ip: pdu.example.com, plug: 5}}}
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          action: reboot                  | chooses the action
          option: off                     | chooses the action
          password_script: x              | choose a program
          passwd-script: x                | choose a program
          snmp_priv_passwd_script: x      | choose a program
          ipmitool_path: /bin/true        | choose a program
          sg_persist-path: /bin/true      | choose a program
          ssh_options: x                  | choose a program
          sudo: true                      | choose a program
          use-sudo: true                  | choose a program
          exec: x                         | choose a program
          runonfail: x                    | choose a program
          openrc: x                       | choose a program
          debug: /tmp/x                   | writes a file
          debug-file: /tmp/x              | writes a file
          logfile: /tmp/x                 | writes a file
          cookie_file: /tmp/x             | writes a file
          verbose: true                   | may hold the password
          missing_as_off: false           | would then read as "off"
          missing-as-off: 1               | would then read as "off"
          cmd_prompt: x                   | would then read as "off"
          network-fencing: true           | its network is blocked
          vmware_type: server1            | reports a missing machine as off
          plug_separator: x               | one plug
          plug: "4,5"                     | one plug
          port: "4,5"                     | one plug
          plug: [4, 5]                    | is a list
          plug: "4\\naction=off"          | one plug
          plug: "4\\n"                    | one plug
          username: "a\\naction=off"      | one word
          username: "a\\n"                | one word
          username: -a                    | no leading dash
          username: "a b"                 | one word
          username: "a'b"                 | one word
          proxy: "http://a:hunter2@proxy" | no password in a URL
          password: hunter2               | must refer to a secret
          passwd: hunter2                 | must refer to a secret
          secret-key: hunter2             | must refer to a secret
          community: hunter2              | must refer to a secret
          """)
  void aForbiddenOptionIsReportedAtItsPosition(String option, String cause) {
    assertThat(onlyError(read(edit(PLAN, "plug: 4", option))))
        .startsWith("plans/p.yaml:14:")
        .contains(cause)
        .doesNotContain("hunter2");
  }

  @ParameterizedTest
  @CsvSource({
    "api_path: /api",
    "identity_file: /etc/fenceline/id",
    "username: fence@vsphere.local",
    "username: {secret: pdu-user}",
    "password: {secret: pdu}",
    "session_url: https://xen.example.com:8443/"
  })
  void aHarmlessOptionPasses(String option) {
    only(read(edit(PLAN, "plug: 4", option)));
  }

  @Test
  void aWaitMustEndBeforeTheCallDoes() {
    String plan = edit(PLAN, "plug: 4", "delay: 30");
    assertThat(onlyError(read(plan)))
        .contains("31 s for with.options.delay", "after 20 s", "timeout_seconds");
    only(read(edit(plan, "name: pdu", "name: pdu\n        timeout_seconds: 45")));
  }

  @Test
  void onePlugInTwoTargetsIsRefused() {
    assertThat(onlyError(read(edit(PLAN, "plug: 4", "port: \"05\""))))
        .contains("the same device as target pdu of site dc1");
  }

  @Test
  void aReservationIsReleasedOnlyByItsOwnHost() {
    String plan =
        edit(edit(PLAN, "fence_apc", "fence_scsi"), "ip: pdu.example.com", "devices: /dev/sdb");
    Target disk = target(only(read(plan)), "dc1", "pdu");
    assertThat(disk.layer()).isEqualTo(Layer.STORAGE);
    assertThat(disk.runOn()).isEqualTo(Place.LEADER);
    assertThat(disk.unfenceOn()).isEqualTo(Place.SITE);
    assertThat(onlyError(read(edit(plan, "name: pdu", "name: pdu\n        unfence_on: leader"))))
        .startsWith("plans/p.yaml:9:")
        .contains("only the fenced host");
  }

  @Test
  void anAgentIsNoShield() {
    assertThat(read(edit(PLAN, "name: pdu", "name: pdu\n        role: shield")).errors())
        .anyMatch(error -> error.contains("the fence-agent driver cannot be a shield"));
  }
}
