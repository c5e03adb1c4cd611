package io.fenceline.plans;

import static io.fenceline.plans.TestRepositories.PLAN;
import static io.fenceline.plans.TestRepositories.POLICY;
import static io.fenceline.plans.TestRepositories.edit;
import static io.fenceline.plans.TestRepositories.only;
import static io.fenceline.plans.TestRepositories.onlyError;
import static io.fenceline.plans.TestRepositories.read;
import static io.fenceline.plans.TestRepositories.small;
import static io.fenceline.plans.TestRepositories.tree;
import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Shield;
import io.fenceline.plans.files.RepositoryLimits;
import io.fenceline.plans.files.SourceFile;
import io.fenceline.plans.files.SourceTree;
import java.io.IOException;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.IntStream;
import org.junit.jupiter.api.Test;

class RepositoryTest {
  private static final String ONE = small("one");
  private static final String RIVAL =
      edit(ONE, "name: one", "name: two").replaceFirst("(b: .*)\"one\"", "$1\"two\"");

  @Test
  void namesAreUnique() {
    assertThat(onlyError(read(ONE + "---\n" + ONE)))
        .startsWith("plans/p.yaml:11:7: a plan named one is already at plans/p.yaml:3:7");
    assertThat(onlyError(read(POLICY)))
        .contains("a policy named edge is already at policies/e.yaml:3:7");
  }

  @Test
  void twoPlansCannotHoldOneDeviceUnlessOneIsRetired() {
    assertThat(onlyError(read(ONE + "---\n" + RIVAL)))
        .startsWith(
            "plans/p.yaml:14:17: this is the same device as target app of site a in plan one");
    assertThat(read(ONE + "retired: true\n---\n" + RIVAL).plans()).hasSize(2);
  }

  @Test
  void twoSitesMayShareANodeButNotADeviceOnIt() {
    String shared = ONE.replace("{targets", "{node: n, targets");
    assertThat(onlyError(read(shared))).contains("same device");
    assertThat(read(edit(shared, "[\"one\"]", "[other]")).errors()).isEmpty();
  }

  @Test
  void anOrphanKeepsItsDevicesUntilItIsRetired() {
    Plan stored = only(read(ONE));
    assertThat(onlyError(read(tree(Map.of("plans/p.yaml", RIVAL)), stored)))
        .contains("belongs to plan one", "retired: true");
    assertThat(
            read(tree(Map.of("plans/p.yaml", RIVAL)), only(read(ONE + "retired: true\n"))).errors())
        .isEmpty();
    assertThat(
            read(
                    tree(Map.of("plans/p.yaml", RIVAL, "plans/q.yaml", ONE + "retired: true\n")),
                    stored)
                .errors())
        .isEmpty();
    assertThat(read(tree(Map.of("plans/moved.yaml", ONE)), stored).plans()).containsExactly(stored);
  }

  @Test
  void aBmcWithNoSystemNamedIsTheSameDeviceAsAnyOfItsSystems() {
    String whole = onTheBmc("one", "");
    String blade = onTheBmc("two", ", system: blade1");
    assertThat(onlyError(read(whole + "---\n" + blade))).contains("same device");
    assertThat(onlyError(read(blade + "---\n" + whole))).contains("same device");
    assertThat(onlyError(read(tree(Map.of("plans/p.yaml", whole)), only(read(blade)))))
        .contains("belongs to plan two");

    String neighbour = onTheBmc("three", ", system: blade2");
    assertThat(read(blade + "---\n" + neighbour).plans()).hasSize(2);
    only(read(tree(Map.of("plans/p.yaml", neighbour)), only(read(blade))));
  }

  private static String onTheBmc(String plan, String more) {
    return edit(
        small(plan),
        "targets: [",
        "targets: [{name: host, driver: redfish, with: {url: \"https://bmc\", username: f, password: {secret: s}%s}}, "
            .formatted(more));
  }

  @Test
  void aFileIsReadAgainOnlyWhenItOrItsPolicyChanges() throws IOException {
    PlanReader reader = new PlanReader(TestRepositories.DRIVERS);
    List<String> loaded = new ArrayList<>();
    Function<String, SourceTree> withPolicy =
        policy -> {
          SourceTree tree = new SourceTree();
          Map.of("plans/p.yaml", PLAN, "plans/q.yaml", ONE, "policies/e.yaml", policy)
              .forEach(
                  (path, text) ->
                      tree.add(
                          new SourceFile(
                              path,
                              text.length(),
                              text,
                              () -> {
                                loaded.add(path);
                                return text.getBytes(UTF_8);
                              })));
          return tree;
        };
    ReadResult first = reader.read(withPolicy.apply(POLICY), List.of());
    loaded.clear();
    assertThat(reader.read(withPolicy.apply(POLICY), List.of())).isEqualTo(first);
    assertThat(loaded).isEmpty();

    Plan changed =
        reader.read(withPolicy.apply(POLICY + "mode: always\n"), List.of()).plans().get(0);
    assertThat(loaded).containsOnly("policies/e.yaml", "plans/p.yaml");
    assertThat(TestRepositories.target(changed, "dc1", "edge").shield().mode())
        .isEqualTo(Shield.Mode.ALWAYS);
    assertThat(onlyError(reader.read(withPolicy.apply(""), List.of())))
        .contains("there is no policy \"edge\"");
  }

  @Test
  void fixingAPolicyClearsEveryErrorThatItCaused() throws IOException {
    PlanReader reader = new PlanReader(TestRepositories.DRIVERS);
    Function<String, SourceTree> withPolicy =
        policy -> {
          SourceTree tree = tree(Map.of("policies/e.yaml", policy));
          for (int i = 0; i <= RepositoryLimits.MAX_PROBLEMS; i++) {
            String shield =
                "[{name: edge, role: shield, policy: edge, with: {args: [s%d]}}, {".formatted(i);
            byte[] plan = edit(small("p" + i), "[{", shield).getBytes(UTF_8);
            tree.add(new SourceFile("plans/" + i + ".yaml", plan.length, "v" + i, () -> plan));
          }
          return tree;
        };
    assertThat(
            reader.read(withPolicy.apply(edit(POLICY, "command: edge, ", "")), List.of()).errors())
        .hasSizeGreaterThan(RepositoryLimits.MAX_PROBLEMS);
    assertThat(reader.read(withPolicy.apply(POLICY), List.of()).errors()).isEmpty();
  }

  @Test
  void tooMuchIsRefusedWithoutBeingLoaded() {
    SourceFile.Content never =
        () -> {
          throw new AssertionError("loaded");
        };
    SourceTree large = new SourceTree();
    large.add(new SourceFile("plans/big.yaml", RepositoryLimits.MAX_FILE_BYTES + 1L, null, never));
    assertThat(onlyError(read(large)))
        .startsWith("plans/big.yaml:1:1: the file is larger than 4 MiB");

    SourceTree many = new SourceTree();
    IntStream.rangeClosed(0, RepositoryLimits.MAX_FILES)
        .forEach(i -> many.add(new SourceFile("plans/" + i + ".yaml", 1, null, never)));
    assertThat(onlyError(read(many))).contains("more than 20000 YAML files");
  }

  @Test
  void documentsAreCounted() {
    String policies =
        IntStream.rangeClosed(0, RepositoryLimits.MAX_DOCUMENTS)
            .mapToObj(i -> "--- {apiVersion: fenceline/v1, kind: ShieldPolicy, name: p" + i + "}\n")
            .collect(Collectors.joining());
    assertThat(onlyError(read("", policies))).contains("more than 20000 plans and other documents");
    assertThat(onlyError(read("", "--- x\r".repeat(RepositoryLimits.MAX_DOCUMENTS + 1))))
        .contains("more than 20000 plans");
  }

  @Test
  void emptyDocumentsAreNotCounted() {
    only(
        read(
            "--- # none\r\n\r\n  # yet\n...\n%YAML 1.2\n".repeat(RepositoryLimits.MAX_DOCUMENTS + 1)
                + "---\n"
                + PLAN));
  }

  @Test
  void nestingAndAliasExpansionAreBounded() {
    assertThat(onlyError(read("a: " + "[".repeat(100_000)))).contains("nested more than 32");
    StringBuilder laughs = new StringBuilder("a0: &a0 [x, x]\n");
    StringBuilder chain = new StringBuilder("a0: &a0 x\n");
    for (int i = 1; i < 40; i++) {
      laughs.append("a%d: &a%d [*a%d, *a%d]\n".formatted(i, i, i - 1, i - 1));
      chain.append("a%d: &a%d [*a%d]\n".formatted(i, i, i - 1));
    }
    assertThat(onlyError(read(laughs.toString()))).contains("aliases expanded");
    assertThat(onlyError(read(chain.toString()))).contains("nested more than 32");
    assertThat(onlyError(read("a: &a " + "x".repeat(600_000) + "\nb: *a\n")))
        .contains("aliases expanded");
  }

  @Test
  void sitesTargetsAndSizeAreBounded() {
    assertThat(read(sized(8, 6, 1)).errors()).isEmpty();
    assertThat(only(read(sized(1, 1, 1))).sites()).hasSize(1);
    assertThat(onlyError(read(sized(9, 1, 1)))).contains("at most 8");
    assertThat(read(sized(2, 13, 1)).errors())
        .hasSize(2)
        .allMatch(error -> error.contains("at most 12"));
    assertThat(onlyError(read(sized(7, 7, 1)))).contains("49 targets; keep it to 48");
    assertThat(onlyError(read(sized(2, 12, 3000)))).contains("larger than 64 KiB");
  }

  @Test
  void theListOfErrorsIsBoundedAndSaysSo() {
    assertThat(read("--- x\n".repeat(5000)).errors())
        .hasSize(RepositoryLimits.MAX_PROBLEMS + 1)
        .last()
        .asString()
        .contains("more than 500 errors");
  }

  private static String sized(int sites, int targets, int argumentLength) {
    StringBuilder plan =
        new StringBuilder(
            "apiVersion: fenceline/v1\nkind: AvailabilityPlan\nname: p\ninitial_owner: s0\nsites:\n");
    for (int site = 0; site < sites; site++) {
      plan.append("  s%d:\n    targets:\n".formatted(site));
      for (int target = 0; target < targets; target++) {
        plan.append(
            "    - {name: t%d, driver: exec, with: {command: c%d, args: [%s]}}\n"
                .formatted(target, target, "x".repeat(argumentLength)));
      }
    }
    return plan.toString();
  }
}
