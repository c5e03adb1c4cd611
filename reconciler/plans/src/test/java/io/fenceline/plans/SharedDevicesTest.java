package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.small;
import static io.fenceline.plans.TestRepositories.target;
import static io.fenceline.plans.TestRepositories.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.PlanRenderer;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SharedDevicesTest {
  private static final String WITH = "with: {host: bmc1, username: f, password: {secret: s}%s}";
  private static final String FENCE = "driver: ipmi, " + WITH.formatted("");
  private static final String SWITCH =
      "role: deadman, driver: ipmi, " + WITH.formatted(", expires_seconds: 30");
  private static final String BMC = device("bmc", FENCE);
  private static final String DOG = device("dog", SWITCH);
  private static final String USE = "{name: host, device: bmc}";
  private static final String INLINE = "{name: host, " + FENCE + "}";

  private static String device(String name, String fields) {
    return "--- {apiVersion: fenceline/v1, kind: Device, name: %s, %s}\n".formatted(name, fields);
  }

  /** The targets stand on the plan's seventh line, from column 17. */
  private static String plan(String name, String targets) {
    return "---\n" + edit(small(name), "a: {targets: [", "a: {targets: [" + targets + ", ");
  }

  private static String many(int count) {
    return IntStream.range(0, count)
        .mapToObj(i -> plan("p" + i, USE))
        .collect(Collectors.joining());
  }

  private static ReadResult withStored(String plans, Plan... stored) {
    return read(tree(Map.of("plans/p.yaml", plans, "policies/e.yaml", BMC)), stored);
  }

  @Test
  void plansShareOneIdentityAndKeepTheirOwnNameLevelAndRequired() {
    ReadResult read =
        read(
            plan("one", USE) + plan("two", "{name: pdu, device: bmc, level: 5, required: false}"),
            BMC);
    assertThat(read.errors()).isEmpty();
    Target one = target(read.plans().get(0), "a", "host");
    Target two = target(read.plans().get(1), "a", "pdu");
    assertThat(List.of(one.shared(), two.shared())).containsOnly("bmc");
    assertThat(two.device()).isEqualTo(one.device());
    assertThat(List.of(one.level(), two.level())).containsExactly(3, 5);
    assertThat(List.of(one.required(), two.required())).containsExactly(true, false);
    assertThat(read(PlanRenderer.yaml(read.plans()), "").plans()).isEqualTo(read.plans());
  }

  @Test
  void anInlineTargetBecomesADeviceWithItsIdentity() {
    Plan stored = only(read(plan("one", INLINE), ""));
    assertThat(only(withStored(plan("one", USE), stored)).devices()).isEqualTo(stored.devices());
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          driver: postgres, with: {data_dir: /srv/a}              | would open the others
          driver: exec, with: {command: a}, layer: network        | would open the others
          driver: nftables, role: shield                          | a shield cannot be a Device
          driver: ipmi, with: {host: a, username: f, password: x} | must refer to a secret
          driver: imp                                             | no driver is named
          layer: power                                            | lacks "driver"
          driver: exec, with: {command: a}, layer: power, levl: 2 | did you mean "level"?
          """)
  void aDevicesFaultIsReportedOnceWhetherOrNotItIsUsed(String fields, String error) {
    for (int users : List.of(0, 3)) {
      assertThat(onlyError(read(many(users), device("bmc", fields))))
          .startsWith("policies/e.yaml:1:")
          .contains(error);
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {name: host, device: bmx}                     | 7:38 | there is no Device "bmx"; did you mean "bmc"?
          {name: host, devcie: bmc}                     | 7:30 | did you mean "device"?
          {name: host, device: bmc, timeout_seconds: 3} | 7:43 | sets only name, level and required
          {name: host, device: dog, level: 2}           | 7:43 | has no "level"
          {name: x, device: bmc}, {name: y, device: bmc} | 7:59 | same device as target x
          """)
  void aMistakeInAReferenceToADeviceIsReportedAtTheReference(
      String targets, String place, String error) {
    assertThat(onlyError(read(plan("one", targets), BMC + DOG)))
        .startsWith("plans/p.yaml:" + place + ": ")
        .contains(error);
  }

  @Test
  void aPlanThatUsesADeviceAtAnotherSiteOrNodeThanTheRestIsRefused() {
    String odd = plan("odd", USE);
    assertThat(onlyError(read(edit(odd, "a: {", "a: {node: n, ") + many(3), BMC)))
        .startsWith("plans/p.yaml:7:")
        .contains("here at site a on node n, but in plan p0", "at site a on node a");
    assertThat(
            onlyError(
                read(
                    edit(edit(odd, "a: {", "c: {node: a, "), "owner: a", "owner: c") + many(3),
                    BMC)))
        .contains("here at site c on node a");
  }

  @Test
  void aHundredPlansFitOnADeviceWithItsOrphans() {
    assertThat(read(many(100), BMC).plans()).hasSize(100);
    assertThat(onlyError(read(many(103), BMC)))
        .contains("103 plans use the Device bmc; keep it to 100");
    assertThat(onlyError(withStored(many(100), only(read(plan("gone", USE), BMC)))))
        .contains("101 plans", "1 whose files are gone");
  }

  @Test
  void theSameHardwareUnderAnotherNameOrInlineIsRefusedOnce() {
    String copy = plan("copy", INLINE);
    for (String plans : List.of(copy + many(3), many(3) + copy)) {
      assertThat(onlyError(read(plans, BMC))).contains("\"kind: Device\" with \"device: bmc\"");
    }
    assertThat(onlyError(read(copy + plan("two", INLINE), ""))).contains("one \"kind: Device\"");
    String twins = BMC + device("twin", FENCE);
    for (String plans : List.of("", many(2) + plan("two", "{name: host, device: twin}"))) {
      assertThat(onlyError(read(plans, twins)))
          .startsWith("policies/e.yaml:2:")
          .contains("same device as the Device bmc");
    }
  }

  @Test
  void aLocalDeviceHasADifferentIdentityOnEachNode() {
    String fields =
        "role: deadman, driver: watchdog, with: {device: watchdog0, expires_seconds: 30}";
    String devices = device("w1", fields) + device("w2", fields);
    String one = plan("one", "{name: dog, device: w1}");
    String two = plan("two", "{name: dog, device: w2}");
    assertThat(read(one + edit(two, "a: {", "a: {node: n, "), devices).plans()).hasSize(2);
    assertThat(onlyError(read(one + two, devices))).contains("same device");
  }

  @Test
  void aBmcIsBothPowerAndSwitchUnlessOnePlanKeepsEitherToItself() {
    String both = USE + ", {name: dog, device: dog}";
    assertThat(read(plan("one", both) + plan("two", both), BMC + DOG).plans()).hasSize(2);
    String ownSwitch = plan("one", USE + ", {name: dog, " + SWITCH + "}");
    only(read(ownSwitch, BMC));
    assertThat(onlyError(read(ownSwitch + many(2), BMC))).contains("same device");
  }

  @Test
  void anOrphanSharesOnlyWhatItSharedAndOnlyInTheSamePlace() {
    Plan sharing = only(read(plan("gone", USE), BMC));
    only(withStored(plan("one", USE), sharing));
    assertThat(onlyError(withStored(plan("one", INLINE), sharing))).contains("as the Device bmc");
    assertThat(onlyError(withStored(edit(plan("one", USE), "a: {", "a: {node: n, "), sharing)))
        .contains("at site a on node a");
    assertThat(onlyError(withStored(plan("one", USE), only(read(plan("gone", INLINE), "")))))
        .contains("belongs to plan gone");
  }
}
