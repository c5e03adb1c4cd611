package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

/** What validation makes of a systemd target. */
class SystemdPlansTest {
  private static final String PLAN =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: dc1
      sites:
        dc1: {targets: [{name: app, driver: systemd, with: {unit: erp}}]}
        dc2: {targets: [{name: app, driver: systemd, with: {unit: erp.service}}]}
      """;

  @ParameterizedTest
  @ValueSource(strings = {"erp", "postgresql@15-main.service", "php8.2-fpm", "a@b\\\\x2dc"})
  void aServiceOrAnInstancePasses(String unit) {
    only(read(edit(PLAN, "unit: erp", "unit: \"" + unit + "\"")));
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "erp@.service",
        "erp@",
        "erp*",
        "-erp",
        "erp\\n",
        "a b",
        "/etc/erp.service",
        "erp.socket",
        "multi-user.target",
        "systemd-journald",
        "debug-shell"
      })
  void anythingElseIsRefused(String unit) {
    assertThat(onlyError(read(edit(PLAN, "unit: erp", "unit: \"" + unit + "\""))))
        .startsWith("plans/p.yaml:6:")
        .contains("the name of one service");
  }

  @Test
  void itWorksOnlyAsAFenceOnItsOwnHost() {
    assertThat(onlyError(read(edit(PLAN, "name: app", "name: app, run_on: leader"))))
        .contains("not at this site");
    assertThat(read(edit(PLAN, "name: app", "name: app, role: shield")).errors())
        .anyMatch(error -> error.contains("the systemd driver cannot be a shield"));
  }
}
