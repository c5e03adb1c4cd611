package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.DrillCheck;
import io.fenceline.model.plan.DrillPolicy;
import io.fenceline.model.plan.Objectives;
import io.fenceline.model.plan.Plan;
import io.fenceline.plans.document.PlanRenderer;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

/** A plan's {@code drill} and {@code objectives}. */
class DrillPlansTest {
  private static final String POSTGRES = "driver: postgres, with: {data_dir: /srv/erp}";

  private static final String SITES =
      """
      apiVersion: fenceline/v1
      kind: AvailabilityPlan
      name: erp
      initial_owner: a
      sites:
        a: {targets: [{name: db, %s}]}
        b: {targets: [{name: db, %s}]}
      """
          .formatted(POSTGRES, POSTGRES);

  private static final String DRILL =
      """
      drill:
        every_days: 7
        timeout_seconds: 900
        checks:
          - {name: orders, sql: "select count(*) > 0 from orders", expect: true}
          - {command: verify, args: [deep, "2"], timeout_seconds: 1.5}
      objectives: {rto_seconds: 30, rpo_seconds: 0}
      """;

  private static final String PLAN = SITES + DRILL;

  @Test
  void aPlanWithoutThemHasNoScheduleChecksOrObjectives() {
    Plan plan = only(read(SITES));

    assertThat(plan.drill()).isEqualTo(DrillPolicy.DEFAULT);
    assertThat(plan.objectives()).isEqualTo(Objectives.NONE);
    assertThat(PlanRenderer.yaml(List.of(plan))).doesNotContain("drill", "objectives");
  }

  @Test
  void everyFieldIsRead() {
    Plan plan = only(read(PLAN));

    assertThat(plan.drill().every()).hasDays(7);
    assertThat(plan.drill().copyTimeout()).hasSeconds(900);
    assertThat(plan.drill().checks())
        .containsExactly(
            new DrillCheck(
                "orders",
                "select count(*) > 0 from orders",
                "true",
                null,
                List.of(),
                Duration.ofMinutes(5),
                null),
            new DrillCheck(
                "2", null, null, "verify", List.of("deep", "2"), Duration.ofMillis(1500), null));
    assertThat(plan.objectives()).isEqualTo(new Objectives(Duration.ofSeconds(30), Duration.ZERO));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          false                | false
          42                   | 42
          -0.5                 | -0.5
          12345678901234567890 | 12345678901234567890
          "1.50"               | 1.50
          "007"                | 007
          "null"               | null
          "a: b # c"           | a: b # c
          ""                   | ''
          """)
  void anExpectedValueBecomesTextAndRendersAsItReads(String written, String text) {
    Plan plan = only(read(edit(PLAN, "expect: true", "expect: " + written)));

    assertThat(plan.drill().checks().get(0).expect()).isEqualTo(text);
    assertThat(only(read(PlanRenderer.yaml(List.of(plan))))).isEqualTo(plan);
  }

  @ParameterizedTest
  @ValueSource(strings = {"0.001", "0.33333333", "30", "366"})
  void aScheduleRendersAsItReads(String days) {
    Plan plan = only(read(edit(PLAN, "every_days: 7", "every_days: " + days)));

    assertThat(only(read(PlanRenderer.yaml(List.of(plan))))).isEqualTo(plan);
  }

  @Test
  void aPlanOverridesItsTemplateFieldByFieldAndReplacesItsChecks() {
    String template = "---\napiVersion: fenceline/v1\nkind: PlanTemplate\nname: drilled\n" + DRILL;
    String plan = SITES + "extends: drilled\n";
    String own = "drill: {checks: [{command: mine}]}\nobjectives: {rto_seconds: 5}\n";

    assertThat(only(read(plan + template))).isEqualTo(only(read(PLAN)));
    Plan merged = only(read(plan + own + template));
    assertThat(merged.drill().every()).hasDays(7);
    assertThat(merged.drill().checks()).extracting(DrillCheck::command).containsExactly("mine");
    assertThat(merged.objectives()).isEqualTo(new Objectives(Duration.ofSeconds(5), Duration.ZERO));
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          every_days: 7   | every_days: 0                  | 0.001
          every_days: 7   | every_day: 7                   | did you mean "every_days"
          rpo_seconds: 0  | rpo_seconds: -1                | rpo_seconds
          ', expect: true' | ''                            | this check lacks "expect"
          expect: true    | expect: true, command: verify  | either "sql" with "expect", or "command"
          command: verify, | ''                            | either "sql" with "expect", or "command"
          expect: true    | expect: true, args: [deep]     | args cannot be used with sql
          command: verify | command: verify, expect: 1     | expect cannot be used with command
          command: verify | command: verify, name: orders  | two checks are named orders
          command: verify | command: ../verify             | with no path
          """)
  void aMistakeIsNamed(String from, String to, String message) {
    assertThat(onlyError(read(edit(PLAN, from, to)))).startsWith("plans/p.yaml:").contains(message);
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          {command: app}              | no site can be drilled
          {command: app, drill: true} | the exec driver cannot run SQL
          """)
  void theWorkloadsMustBeAbleToRunTheDrill(String settings, String message) {
    assertThat(onlyError(read(PLAN.replace(POSTGRES, "driver: exec, with: " + settings))))
        .contains(message);
  }
}
