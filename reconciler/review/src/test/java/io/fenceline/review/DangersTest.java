package io.fenceline.review;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.ReadResult;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import io.fenceline.plans.schema.DriverCatalog;
import java.io.IOException;
import java.util.List;
import java.util.stream.Collectors;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class DangersTest {
  private static final PlanReader READER = new PlanReader(DriverCatalog.installed());
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      retired: false
      enforcement: enforce
      shared_storage: false
      sites:
        dc1:
          node: one
          lease_gated: false
          probe: {tcp: "192.0.2.1:1"}
          targets:
            - {name: db, driver: exec, with: {command: db}, timeout_seconds: 20}
            - {name: host, driver: exec, layer: power, run_on: leader, with: {command: bmc1}}
            - {name: edge, role: shield, mode: always, ports: [1, 2], driver: exec, with: {command: fw}}
            - {name: dog, role: deadman, driver: exec, with: {command: dog, expires_seconds: 30}}
        dc2:
          networks: [198.51.100.0/24]
          replicas: [198.51.100.1]
          probe: {tcp: "198.51.100.1:1"}
          targets:
            - {name: db, driver: exec, with: {command: db}}
            - {name: edge, role: shield, ports: [1], driver: exec, with: {command: fw2}}
            - {name: dog, role: deadman, driver: exec, with: {command: dog2, expires_seconds: 30}}
      fencing: {on_drift: alert, self_fence: {enabled: true, after_seconds: 60}}
      failover: {automatic: true, detect_seconds: 5, max_lag_bytes: 100}
      """;

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          timeout_seconds: 20         | timeout_seconds: 9                      |                                  |
          retired: false              | retired: true                           | ENDS_ENFORCEMENT                 | ARMS
          enforcement: enforce        | enforcement: observe                    | ENDS_ENFORCEMENT                 | ARMS
          shared_storage: false       | shared_storage: true                    |                                  | WEAKENS_FENCING
          node: one                   | node: two                               | CHANGES_DEVICE                   | CHANGES_DEVICE
          lease_gated: false          | lease_gated: true                       | WEAKENS_FENCING                  |
          command: bmc1               | command: bmc2                           | CHANGES_DEVICE                   | CHANGES_DEVICE
          layer: power,               | layer: power, required: false,          | CANNOT_FAIL_OVER WEAKENS_FENCING | CHANGES_DEVICE
          layer: power,               | layer: power, level: 1,                 | CANNOT_FAIL_OVER WEAKENS_FENCING | WEAKENS_FENCING
          - {name: host               | # {name: host                           | CANNOT_FAIL_OVER WEAKENS_FENCING | CHANGES_DEVICE
          - {name: edge, role: shield, mode | # mode                            | WEAKENS_SHIELD                   |
          - {name: dog                | # {name: dog                            | WEAKENS_FENCING WEAKENS_FENCING  |
          mode: always                | mode: unproven                          | WEAKENS_SHIELD                   | ARMS
          ports: [1, 2]               | ports: [1]                              | WEAKENS_SHIELD                   |
          ports: [1, 2]               | ports: [1, 2], allow: [{ports: [2]}]    | WEAKENS_SHIELD                   |
          0/24                        | 0/25                                    | WEAKENS_SHIELD                   |
          [198.51.100.1]              | [198.51.100.1, 198.51.100.2]            | WEAKENS_SHIELD                   |
          on_drift: alert             | on_drift: fence                         | ARMS                             | DISARMS
          on_drift: alert             | on_drift: demote                        | ARMS                             | DISARMS
          max_lag_bytes: 100          | max_lag_bytes: 100, max_loss_seconds: 99 | RISKS_DATA                      |
          detect_seconds: 5           | detect_seconds: 5, cooldown_seconds: 9  | ARMS                             |
          command: bmc1               | command: bmc1, secrets: {API_TOKEN: {secret: bmc}} | SENDS_SECRET          |
          enabled: true               | enabled: false                          | DISARMS                          | ARMS
          after_seconds: 60           | after_seconds: 9                        | ARMS                             |
          after_seconds: 60           | after_seconds: 60, backs_failover: true | ARMS                             | DISARMS
          automatic: true             | automatic: false                        | DISARMS                          | ARMS
          detect_seconds: 5           | detect_seconds: 1                       | ARMS                             |
          max_lag_bytes: 100          | max_lag_bytes: 101                      | RISKS_DATA                       |
          """)
  void anEditAndItsRevertHaveTheirDangers(String from, String to, String forwards, String backwards)
      throws IOException {
    Plan before = read(PLAN);
    Plan after = read(PLAN.replace(from, to));

    assertThat(FieldChange.between(before, after)).isNotEmpty();
    assertThat(codes(before, after)).as("the edit").isEqualTo(forwards == null ? "" : forwards);
    assertThat(codes(after, before)).as("its revert").isEqualTo(backwards == null ? "" : backwards);
  }

  @Test
  void aNewSiteOrFenceIsNamedAndUnderOnDriftFenceMayActAtOnce() throws IOException {
    String target = "{name: pdu, driver: exec, with: {command: pdu}}";
    String withFence = PLAN.replace("- {name: host,", "- " + target + "\n      - {name: host,");
    String withSite =
        PLAN.replace(
            "fencing:",
            "  dc3: {probe: {tcp: \"203.0.113.1:1\"}, targets: [" + target + "]}\nfencing:");

    for (String changed : List.of(withFence, withSite)) {
      assertThat(codes(read(PLAN), read(changed))).isEqualTo("CHANGES_DEVICE");
      assertThat(
              codes(read(PLAN.replace("alert", "fence")), read(changed.replace("alert", "fence"))))
          .isEqualTo("CHANGES_DEVICE ACTS_AT_ONCE");
    }
  }

  @Test
  void routesAreListedByName() throws IOException {
    String routed = PLAN + "routes: [{name: vip, driver: address, with: {address: 192.0.2.100}}]\n";

    assertThat(FieldChange.between(read(PLAN), read(routed)))
        .extracting(FieldChange::path)
        .containsExactly("routes.vip");
    assertThat(FieldChange.between(read(routed), read(routed.replace("2.100", "2.101"))))
        .extracting(FieldChange::line)
        .containsExactly("~ routes.vip.with.address: \"192.0.2.100\" -> \"192.0.2.101\"");
  }

  @Test
  void goingFromFenceToDemoteDisarms() throws IOException {
    Plan fence = read(PLAN.replace("alert", "fence"));
    Plan demote = read(PLAN.replace("alert", "demote"));

    assertThat(codes(fence, demote)).isEqualTo("DISARMS");
    assertThat(codes(demote, fence)).isEqualTo("ARMS");
  }

  private static String codes(Plan before, Plan after) {
    return PlanDangers.between(before, after).stream()
        .map(danger -> danger.code().name())
        .collect(Collectors.joining(" "));
  }

  static Plan read(String text) throws IOException {
    SourceTree tree = new SourceTree();
    tree.add(new SourceFile("plans/erp.yaml", text.length(), null, () -> text.getBytes(UTF_8)));
    ReadResult result = READER.read(tree, List.of());
    assertThat(result.errors()).isEmpty();
    return result.plans().get(0);
  }
}
