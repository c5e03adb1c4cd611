package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.small;
import static io.fenceline.plans.TestRepositories.tree;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.PlanName;
import io.fenceline.plans.document.ParsedPlan;
import io.fenceline.plans.document.PlanRenderer;
import io.fenceline.plans.validation.DependencyRules;
import io.fenceline.plans.validation.RepositoryProblems;
import io.fenceline.plans.yaml.SourcePosition;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DependenciesTest {
  private static String plan(String name, String dependencies) {
    return "---\n" + small(name) + "depends_on: [" + dependencies + "]\n";
  }

  @Test
  void aDiamondIsNoCycle() {
    ReadResult read = read(plan("a", "b, c") + plan("b", "d") + plan("c", "d") + plan("d", ""));
    assertThat(read.errors()).isEmpty();
    assertThat(read.plans().get(0).dependsOn())
        .containsExactly(new PlanName("b"), new PlanName("c"));
    assertThat(read(PlanRenderer.yaml(read.plans())).plans()).isEqualTo(read.plans());
  }

  @Test
  void aCycleIsPrintedOnceWithoutThePlansThatLeadToIt() {
    assertThat(onlyError(read(plan("z", "a") + plan("a", "b") + plan("b", "c") + plan("c", "a"))))
        .startsWith("plans/p.yaml:36:14: depends_on makes a cycle, c -> a -> b -> c,");
  }

  @Test
  void aPlanDependsNeitherOnItselfNorOnWhatIsMissingOrRetired() {
    assertThat(onlyError(read(plan("a", "a"))))
        .startsWith("plans/p.yaml:9:14: a cannot depend on itself");
    assertThat(onlyError(read(plan("a", "legder") + plan("ledger", ""))))
        .isEqualTo("plans/p.yaml:9:14: there is no plan \"legder\"; did you mean \"ledger\"?");
    assertThat(onlyError(read(plan("a", "b") + plan("b", "") + "retired: true\n")))
        .startsWith("plans/p.yaml:9:14: plan b is retired");
    only(read(plan("a", "gone") + "retired: true\n"));
  }

  @Test
  void aPlanInABrokenFileIsNotCalledMissing() {
    assertThat(onlyError(read(tree(Map.of("plans/a.yaml", plan("a", "b"), "plans/b.yaml", "{")))))
        .startsWith("plans/b.yaml:");
  }

  @Test
  void aChainOfTenThousandNeedsNoDeepStack() {
    Map<PlanName, ParsedPlan> plans = new LinkedHashMap<>();
    for (int i = 0; i < 10_000; i++) {
      SourcePosition at = new SourcePosition("p", i + 1, 1);
      PlanName name = new PlanName("p" + i);
      ParsedPlan.Dependency next =
          new ParsedPlan.Dependency(new PlanName("p" + (i + 1) % 10_000), at);
      plans.put(
          name,
          new ParsedPlan(
              name, at, null, false, List.of(), List.of(), List.of(next), null, null, List.of()));
    }
    RepositoryProblems problems = new RepositoryProblems();
    DependencyRules.check(plans, true, problems);
    assertThat(problems.list())
        .singleElement()
        .asString()
        .contains("p9999 -> p0 -> p1 -> ", "p19 -> (9979 more) -> p9999");
  }
}
