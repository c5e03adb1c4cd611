package io.fenceline.cli.command;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.cli.view.Exit;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.lib.CommitBuilder;
import org.eclipse.jgit.lib.Constants;
import org.eclipse.jgit.lib.FileMode;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.ObjectInserter;
import org.eclipse.jgit.lib.PersonIdent;
import org.eclipse.jgit.lib.TreeFormatter;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import tools.jackson.databind.JsonNode;

/** {@code fenceline diff}, with no node. */
class DiffCommandTest {
  private static final String ERP = "plans/erp.yaml";
  private static final String EDGE = "policies/edge.yaml";
  private static final String POLICY =
      """
      apiVersion: fenceline/v1
      kind: ShieldPolicy
      name: edge
      driver: exec
      ports: [5432, 6432]
      """;

  @TempDir Path directory;
  private GitClone clone;

  private static String plan(String name) {
    return """
        apiVersion: fenceline/v1
        kind: AvailabilityPlan
        name: NAME
        description: first
        initial_owner: dc1
        sites:
          dc1:
            targets:
              - {name: db, driver: exec, with: {command: NAME}}
              - {name: edge, role: shield, policy: edge, with: {command: NAME-edge}}
          dc2:
            targets:
              - {name: db, driver: exec, with: {command: NAME}}
        fencing: {recheck_seconds: 60}
        """
        .replace("NAME", name);
  }

  @BeforeEach
  void commitTwoPlans() throws Exception {
    clone = GitClone.create(directory);
    clone.commit(
        Map.of(ERP, plan("erp"), "plans/crm.yaml", plan("crm"), EDGE, POLICY, "README", "a"));
    clone.on("change");
  }

  @Test
  void aChangeIsShownByItsMeaningWithDangersFirst() throws Exception {
    clone.commit(
        ERP,
        plan("erp").replace("60}", "30, on_drift: fence}")
            + "move: {to: dc2, from_generation: 4}\n");

    assertThat(diff().expect(Exit.NO).out().lines().skip(2))
        .containsExactly(
            "",
            "Dangers:",
            "  * erp moves to dc2, if it is still at generation 4 with no operation in progress; writes stop during the switchover",
            "  * erp starts fencing any other site that is found running, and powers it off if necessary",
            "",
            "erp (changed):",
            "  ~ fencing.recheck_seconds: 60 -> 30",
            "  ~ fencing.on_drift: \"demote\" -> \"fence\"",
            "  + move: {\"to\":\"dc2\",\"from_generation\":4,\"attempt\":1}");
  }

  @Test
  void aRenamedFileOtherFormsAndSpeltOutDefaultsAreNoChange() throws Exception {
    clone.delete(ERP);
    String restyled = "\uFEFF# moved\n" + plan("erp").replace("60}", "60.0, retry_seconds: 5}");
    clone.commit("plans/db/other.yml", restyled.replace("\n", "\r\n"));

    JsonNode review = diff("-o", "json").expect(Exit.DONE).json();

    assertThat(review.path("result").asString()).isEqualTo("SAME");
    assertThat(review.path("touches_plan_files").asBoolean()).isTrue();
    assertThat(review.path("plans")).isEmpty();
  }

  @Test
  void aPolicysChangeIsShownOnEveryPlanThatUsesIt() throws Exception {
    clone.commit(EDGE, POLICY.replace(", 6432", ""));

    JsonNode review = diff("-o", "json").expect(Exit.NO).json();

    assertThat(
            review
                .path("plans")
                .valueStream()
                .map(it -> it.path("plan").asString() + it.path("changes")))
        .containsExactly(
            "crm[{\"path\":\"sites.dc1.targets.edge.ports\",\"before\":[5432,6432],\"after\":[5432]}]",
            "erp[{\"path\":\"sites.dc1.targets.edge.ports\",\"before\":[5432,6432],\"after\":[5432]}]");
    assertThat(review.path("dangers").findValuesAsString("code"))
        .containsExactly("WEAKENS_SHIELD", "WEAKENS_SHIELD");
  }

  @Test
  void aTemplatesOrDevicesChangeIsShownOnceWithThePlansThatItTouches() throws Exception {
    String common =
        """
        --- {apiVersion: fenceline/v1, kind: Device, name: pdu, driver: exec, layer: power, with: {command: pdu}}
        ---
        apiVersion: fenceline/v1
        kind: PlanTemplate
        name: pair
        sites: {dc2: {targets: [{name: host, device: pdu}]}}
        fencing: {retry_seconds: 5}
        """;
    String heirs =
        Stream.of("a", "b", "c", "d")
            .map(name -> "---\n" + plan(name) + "extends: pair\n")
            .collect(Collectors.joining());
    String own = plan("own").replace("60}", "60, retry_seconds: 1}") + "extends: pair\n";
    clone.on("main");
    clone.commit(
        Map.of("plans/common.yaml", common, "plans/heirs.yaml", heirs, "plans/own.yaml", own));
    try (Git git = Git.open(directory.toFile())) {
      git.branchDelete().setBranchNames("change").call();
    }
    clone.on("change");
    String edited = common.replace("retry_seconds: 5", "retry_seconds: 6");
    clone.commit(
        Map.of("plans/common.yaml", edited, "plans/own.yaml", own.replace("first", "second")));

    assertThat(diff().expect(Exit.NO).out().lines().skip(3))
        .containsExactly(
            "4 plans (changed, from template pair):",
            "  ~ fencing.retry_seconds: 5 -> 6",
            "",
            "  The plans:",
            "    a, b, c, d",
            "",
            "own (changed):",
            "  ~ description: \"first\" -> \"second\"");

    clone.commit("plans/common.yaml", edited.replace("command: pdu", "command: pdu2"));
    assertThat(diff().expect(Exit.NO).out())
        .contains(
            "Each of 5 plans (a, b, c, d, own) points the fence dc2/host at another device",
            "4 plans (changed, from Device pdu and template pair):",
            "own (changed, from Device pdu):");
    assertThat(diff("-o", "json").expect(Exit.NO).json().at("/plans/4/from/0").asString())
        .isEqualTo("Device pdu");
  }

  @Test
  void theMergeResultIsPlannedAndTheRepositoryIsNotWritten() throws Exception {
    clone.commit(ERP, plan("erp").replace("first", "second"));
    clone.on("main").commit(ERP, plan("erp").replace("60}", "30}"));
    List<Path> files = files();

    assertThat(diff().expect(Exit.NO).out())
        .contains("~ description: \"first\" -> \"second\"")
        .doesNotContain("recheck_seconds");
    assertThat(files()).isEqualTo(files);
  }

  @Test
  void twoValidSidesMayMergeIntoAnInvalidWhole() throws Exception {
    clone.commit("plans/one.yaml", plan("new"));
    clone.on("main").commit("plans/two.yaml", plan("new"));

    assertThat(diff().expect(Exit.COULD_NOT_RUN).out())
        .contains("invalid: 1 error", "plans/two.yaml:3:7: a plan named new is already at");
  }

  @Test
  void onlyAConflictInThePlanFoldersCounts() throws Exception {
    clone.commit("README", "b");
    clone.on("main").commit("README", "c");
    assertThat(diff("-o", "json").expect(Exit.DONE).json().path("touches_plan_files").asBoolean())
        .isFalse();

    clone.commit(ERP, plan("erp").replace("first", "second"));
    clone.on("change").commit(ERP, plan("erp").replace("first", "third"));

    assertThat(diff().expect(Exit.COULD_NOT_RUN).out())
        .contains("plans/erp.yaml:1:1: both sides changed this file")
        .doesNotContain("README");
  }

  @Test
  void anEditOfAFileThatTheBaseMovedInAmongThePlansIsNotMissed() throws Exception {
    clone.on("main").commit("staging/new.yaml", plan("new"));
    clone
        .on("edit")
        .commit("staging/new.yaml", plan("new") + "move: {to: dc2, from_generation: 1}\n");
    clone.on("main").delete("staging/new.yaml");
    diff("--head", "edit").expect(Exit.DONE);

    clone.commit("plans/new.yaml", plan("new"));

    assertThat(diff("--head", "edit").expect(Exit.COULD_NOT_RUN).out())
        .contains("staging/new.yaml:1:1: one side edited this file");
  }

  @Test
  void aFewTreesThatStandForMillionsOfFilesAreRefusedBeforeMerging() throws Exception {
    String head;
    try (Git git = Git.open(directory.toFile());
        ObjectInserter objects = git.getRepository().newObjectInserter()) {
      ObjectId id = objects.insert(Constants.OBJ_BLOB, new byte[0]);
      for (int level = 0; level < 10; level++) {
        TreeFormatter tree = new TreeFormatter();
        for (int i = 0; i < 10; i++) {
          tree.append("n" + i, level == 0 ? FileMode.REGULAR_FILE : FileMode.TREE, id);
        }
        id = objects.insert(tree);
      }
      TreeFormatter root = new TreeFormatter();
      root.append("plans", FileMode.TREE, id);
      CommitBuilder commit = new CommitBuilder();
      commit.setTreeId(objects.insert(root));
      commit.setParentId(git.getRepository().resolve("main"));
      commit.setAuthor(new PersonIdent("test", "test@example.com"));
      commit.setCommitter(commit.getAuthor());
      head = objects.insert(commit).name();
      objects.flush();
    }

    assertThat(diff("--head", head).expect(Exit.COULD_NOT_RUN).out())
        .contains("more than 100000 files and folders");
  }

  @Test
  void aFixOfAnInvalidBaseIsComparedWithTheLastValidCommit() throws Exception {
    clone.on("main").commit(ERP, plan("erp").replace("fencing", "fencnig").replace("60}", "30}"));
    clone.on("mend").commit(ERP, plan("erp").replace("60}", "30}"));

    assertThat(diff("--head", "mend").expect(Exit.NO).out())
        .contains("The base is invalid", "1 plan would change", "recheck_seconds: 60 -> 30");
  }

  @Test
  void aRemovedPlanIsAnOrphanAndANewOneIsShownWhole() throws Exception {
    clone.delete(ERP);
    clone.commit("plans/new.yaml", plan("new"));

    assertThat(diff().expect(Exit.NO).out())
        .contains(
            "erp is removed from Git, but Fenceline keeps enforcing it",
            "erp (removed):",
            "new (added):",
            "+ sites.dc2.targets.db: {\"role\":\"fence\",\"driver\":\"exec\"");
  }

  @Test
  void plansMaySitInAFolderAndNothingOutsideItCounts() throws Exception {
    clone.on("main").commit(Map.of("prod/" + ERP, plan("erp"), "prod/" + EDGE, POLICY));
    clone
        .on("deep")
        .commit(Map.of("prod/" + ERP, plan("erp").replace("first", "second"), ERP, "{"));

    assertThat(diff("--head", "deep", "--path", "./prod/").expect(Exit.NO).out())
        .contains("\"first\" -> \"second\"");
  }

  @Test
  void aLinkIsRefusedByName() throws Exception {
    Files.createSymbolicLink(directory.resolve("plans/link.yaml"), Path.of("../README"));
    clone.commit(Map.of());

    assertThat(diff().expect(Exit.COULD_NOT_RUN).out())
        .contains("plans/link.yaml:1:1: this is a symbolic link");
  }

  @Test
  void eachMistakeInTheArgumentsIsNamed() throws Exception {
    assertThat(diff("--head", "nope").expect(Exit.COULD_NOT_RUN).err())
        .contains("\"nope\" does not name one commit");
    assertThat(CommandRun.of(Map.of(), "diff").expect(Exit.COULD_NOT_RUN).err())
        .contains("--base is required");
    assertThat(
            CommandRun.of(Map.of(), "diff", "--base=main", "--repo=" + directory.resolve("plans"))
                .expect(Exit.COULD_NOT_RUN)
                .err())
        .contains("not a Git repository");
    assertThat(diff("--path", "../x").expect(Exit.COULD_NOT_RUN).err())
        .contains("must stay inside");

    try (Git git = Git.open(directory.toFile())) {
      git.checkout().setOrphan(true).setName("alone").call();
    }
    clone.commit("README", "b");
    assertThat(diff("--head", "alone").expect(Exit.COULD_NOT_RUN).out())
        .contains("no history in common");
  }

  private CommandRun diff(String... more) {
    Stream<String> head =
        List.of(more).contains("--head") ? Stream.empty() : Stream.of("--head=change");
    return CommandRun.of(
        Map.of(),
        Stream.of(Stream.of("diff", "--repo=" + directory, "--base=main"), head, Stream.of(more))
            .flatMap(words -> words)
            .toArray(String[]::new));
  }

  private List<Path> files() throws Exception {
    try (Stream<Path> all = Files.walk(directory)) {
      return all.sorted().toList();
    }
  }
}
