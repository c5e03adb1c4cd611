package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.target;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Expiry;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SelfFence;
import io.fenceline.model.plan.Target;
import io.fenceline.plans.document.PlanRenderer;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

class SelfFencePlansTest {
  private static final String SWITCH =
      "- {name: dog, role: deadman, driver: exec, with: {command: pdu, expires_seconds: 4.5}}";
  private static final String SHIELD =
      "- {name: edge, role: shield, driver: exec, with: {command: edge}}";
  private static final String BACKED =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: a
      fencing:
        self_fence: {enabled: true, after_seconds: 6, backs_failover: true}
      sites:
        a:
          targets:
            - {name: app, driver: exec, with: {command: app}}
            SHIELD
            SWITCH
        b:
          targets:
            - {name: app, driver: exec, with: {command: app}}
            SHIELD
            SWITCH
      """
          .replace("SHIELD", SHIELD)
          .replace("SWITCH", SWITCH);

  @Test
  void aBackedPlanIsReadAndRenderedWithItsTimings() {
    Plan plan = only(read(edit(BACKED, "  b:\n", "  b:\n    lease_gated: true\n")));
    assertThat(plan.fencing().selfFence())
        .isEqualTo(new SelfFence(true, Duration.ofSeconds(6), true));
    assertThat(plan.sites().values())
        .extracting(site -> site.leaseGated())
        .containsExactly(false, true);
    Target dog = target(plan, "a", "dog");
    assertThat(dog.role()).isEqualTo(Target.Role.DEADMAN);
    assertThat(dog.expiry()).isEqualTo(new Expiry(Duration.ofMillis(4500), true));
    assertThat(dog.runOn()).isEqualTo(Place.SITE);
    assertThat(dog.timeout()).isEqualTo(Duration.ofMillis(2250));
    assertThat(only(read(PlanRenderer.yaml(List.of(plan))))).isEqualTo(plan);
  }

  @Test
  void theLeastTimingsAreValid() {
    String least = edit(BACKED, "after_seconds: 6", "after_seconds: 4").replace("4.5", "3");
    Plan plan = only(read(edit(least, "name: dog,", "name: dog, timeout_seconds: 2.9,")));
    assertThat(target(plan, "a", "dog").expiresAfter()).isEqualTo(Duration.ofSeconds(3));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      quoteCharacter = '`',
      textBlock =
          """
          after_seconds: 6         | after_seconds: 3.9               | 6  | use at least 4
          4.5                      | 2.9                              | 12 | use at least 3
          name: dog,               | name: dog, timeout_seconds: 4.5, | 12 | use at most 2.25 s
          name: dog,               | name: dog, run_on: leader,       | 12 | remove run_on
          name: dog,               | name: dog, unfence_on: site,     | 12 | has no "unfence_on"
          name: dog,               | name: dog, level: 3,             | 12 | has no "level"
          name: dog,               | name: dog, required: false,      | 12 | has no "required"
          name: dog,               | name: dog, mode: always,         | 12 | has no "mode"
          `, expires_seconds: 4.5` | ``                               | 12 | exec driver is not a dead-man switch
          `role: deadman, `        | ``                               | 12 | add "role: deadman"
          role: deadman            | role: shield                     | 12 | add "role: deadman"
          `enabled: true, `        | ``                               | 6  | add "enabled: true"
          enabled: true            | enabled: false                   | 6  | add "enabled: true"
          enabled: true            | enabeld: true                    | 6  | did you mean "enabled"?
          """)
  void aMistakeIsReportedOnceWithItsFix(String from, String to, int line, String mend) {
    assertThat(onlyError(read(edit(BACKED, from, to))))
        .startsWith("plans/p.yaml:" + line + ":")
        .contains(mend);
  }

  @Test
  void onlyBacksFailoverNeedsAShieldAndADeadmanAtEverySite() {
    assertThat(onlyError(read(edit(BACKED, SHIELD, ""))))
        .contains(":8:3", "a shield at every site");
    assertThat(onlyError(read(edit(BACKED, SWITCH, "")))).contains(":8:3", "switch at every site");
    String bare = BACKED.replace(SHIELD, "").replace(SWITCH, "");
    assertThat(only(read(edit(bare, ", backs_failover: true", ""))).fencing().selfFence().enabled())
        .isTrue();
  }

  @Test
  void aSwitchThatOnlyRebootsBacksAFailoverOnlyAtALeaseGatedSite() {
    String reboots =
        edit(
            BACKED,
            "exec, with: {command: pdu, expires_seconds: 4.5",
            "watchdog, with: {device: watchdog0, expires_seconds: 60");
    assertThat(onlyError(read(reboots))).contains(":12:", "\"lease_gated: true\" to a");
    only(read(edit(reboots, ", backs_failover: true", "")));
    Plan gated = only(read(edit(reboots, "  a:\n", "  a:\n    lease_gated: true\n")));
    assertThat(target(gated, "a", "dog").expiry())
        .isEqualTo(new Expiry(Duration.ofSeconds(60), false));
    String database = "{name: db, driver: postgres, with: {data_dir: /srv/erp, port: 5432}}";
    String app = "{name: app, driver: exec, with: {command: app}}";
    only(read(edit(reboots, app, database)));
    assertThat(onlyError(read(edit(reboots, app, app + "\n      - " + database))))
        .as("one workload is left without a start gate")
        .contains("lease_gated");
    assertThat(onlyError(read(edit(reboots, "watchdog0", "../sda")))).contains("never a path");
  }

  @Test
  void aBmcIsTheFenceAndTheSwitchOfOneSiteOnly() {
    String bmc = "driver: ipmi, with: {host: bmc.example.com, username: u, password: {secret: s}";
    String watched =
        edit(
            BACKED,
            "driver: exec, with: {command: pdu, expires_seconds: 4.5",
            bmc + ", expires_seconds: 30");
    String power = "      - {name: host, " + bmc + "}}\n";
    Plan plan = only(read(edit(watched, "  b:\n", power + "  b:\n")));
    assertThat(target(plan, "a", "dog").device()).isNotEqualTo(target(plan, "a", "host").device());
    assertThat(target(plan, "a", "dog").runOn()).isEqualTo(Place.SITE);
    assertThat(onlyError(read(watched + power))).contains("same device as target dog of site a");
  }

  @Test
  void aSiteHasOneSwitch() {
    String second = SWITCH.replace("dog", "cat").replace("pdu", "ups");
    assertThat(onlyError(read(edit(BACKED, SWITCH, SWITCH + "\n      " + second))))
        .contains(":13:", "already has the dead-man switch dog");
  }

  @Test
  void oneSwitchInTwoPlansIsRefusedEvenIfOneIsOrphaned() {
    String other =
        edit(BACKED, "name: erp", "name: crm")
            .replace("command: app", "command: crm")
            .replace("command: edge", "command: gate");
    assertThat(
            read(TestRepositories.tree(Map.of("plans/a.yaml", BACKED, "plans/b.yaml", other)))
                .errors())
        .hasSize(2)
        .allMatch(error -> error.contains("would keep the other from firing"));
    assertThat(
            read(TestRepositories.tree(Map.of("plans/b.yaml", other)), only(read(BACKED))).errors())
        .hasSize(2)
        .allMatch(error -> error.contains("belongs to plan erp"));
  }
}
