package io.fenceline.plans.git;

import static io.fenceline.plans.git.TestRepo.assertValid;
import static io.fenceline.plans.git.TestRepo.cause;
import static io.fenceline.plans.git.TestRepo.fetch;
import static io.fenceline.plans.git.TestRepo.fetchOnce;
import static io.fenceline.plans.git.TestRepo.plan;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.engine.port.PlanSource;
import io.fenceline.model.plan.Plan;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.ValueSource;

class LocalGitTest {
  @TempDir Path dir;
  private TestRepo repo;
  private PlanSource source;

  @BeforeEach
  void open() throws IOException {
    repo = TestRepo.create(dir.resolve("my plans"));
    source = new GitPlanSource(options(repo.directory().toString(), ""), TestRepo.DRIVERS);
  }

  @AfterEach
  void close() {
    if (source != null) {
      source.close();
    }
  }

  private GitOptions options(String url, String path) {
    return GitOptions.of(url, "main", path, dir.resolve("cache"));
  }

  @Test
  void followsCommitsAndIgnoresTheCheckout() throws IOException {
    String first = repo.commitPlan("one");
    repo.write("plans/one.yaml", "broken: [");
    assertValid(fetch(source, null), first, true, "one");
    assertThat(fetch(source, first)).isEqualTo(new PlanSource.Unchanged());

    repo.write("plans/one.yaml", plan("one"));
    repo.write("plans/deep/two.yml", plan("two"));
    repo.write("plans/README.md", "[");
    repo.write("plans-old/three.yaml", "[");
    String second = repo.commit();
    repo.git("gc", "-q");
    assertValid(fetch(source, first), second, true, "one", "two");
  }

  @Test
  void readsABareRepositoryAFileUrlAndALinkedWorktree() throws IOException {
    String commit = repo.commitPlan("one");
    repo.git("clone", "-q", "--bare", ".", dir.resolve("bare.git").toString());
    repo.git("worktree", "add", "-q", dir.resolve("linked").toString());
    for (String url :
        List.of(dir + "/bare.git", repo.directory().toUri().toString(), dir + "/linked")) {
      assertValid(fetchOnce(options(url, ""), null), commit, true, "one");
    }
  }

  @Test
  void readsBelowAPathAndNamesFilesFromTheRoot() throws IOException {
    repo.write("plans/outside.yaml", "[");
    repo.write("ops/dr/plans/one.yaml", plan("one"));
    String commit = repo.commit();
    GitOptions below = options(repo.directory().toString(), "./ops/dr/");
    assertValid(fetchOnce(below, null), commit, true, "one");

    repo.write("ops/dr/policies/bad.yaml", "kind: x");
    repo.commit();
    assertThat(errors(fetchOnce(below, commit)))
        .singleElement()
        .asString()
        .startsWith("ops/dr/policies/bad.yaml:1:7: ");
  }

  @Test
  void aRewoundOrRewrittenBranchDoesNotDescend() throws IOException {
    String base = repo.commitPlan("one");
    String accepted = repo.commitPlan("two");
    repo.git("reset", "-q", "--hard", base);
    assertValid(fetch(source, accepted), base, false, "one");
    String rewritten = repo.commitPlan("three");
    assertValid(fetch(source, accepted), rewritten, false, "one", "three");
    assertValid(fetch(source, base), rewritten, true, "one", "three");
  }

  @Test
  void aRepositoryWithNoPlansIsValidButAMissingOneIsUnreachable() throws IOException {
    assertThat(cause(fetch(source, null))).contains("no branch main");
    String first = repo.commitPlan("one");
    repo.git("rm", "-rq", "plans");
    String emptied = repo.commit();
    assertValid(fetch(source, first), emptied, true);

    repo.git("branch", "-m", "trunk");
    repo.git("tag", "main");
    assertThat(cause(fetch(source, first))).contains("no branch main");
    assertThat(cause(fetchOnce(options(dir + "/none", ""), first)))
        .contains("not a Git repository");
  }

  @Test
  void symlinksAndSubmodulesAreRefusedByName() throws IOException {
    String first = repo.commitPlan("one");
    Files.createSymbolicLink(repo.directory().resolve("plans/more"), Path.of("../../elsewhere"));
    Files.createSymbolicLink(repo.directory().resolve("ops"), Path.of("."));
    repo.git("add", "-A");
    repo.git("update-index", "--add", "--cacheinfo", "160000," + first + ",policies");
    repo.commitIndex();
    assertThat(errors(fetch(source, first)))
        .satisfiesExactly(
            error -> assertThat(error).startsWith("plans/more:1:1: this is a symbolic link"),
            error -> assertThat(error).startsWith("policies:1:1: this is a submodule"));
    assertThat(errors(fetchOnce(options(repo.directory().toString(), "ops/dr"), first)))
        .singleElement()
        .asString()
        .startsWith("ops:1:1: this is a symbolic link");
  }

  @Test
  void anInvalidHeadIsValidatedAgainOnlyWhenTheStoredPlansChange() throws IOException {
    String first = repo.commitPlan("one");
    Plan stored = ((PlanSource.Valid) fetch(source, null)).plans().get(0);
    repo.write("plans/one.yaml", plan("one").replace("name: one", "name: renamed"));
    String renamed = repo.commit();

    PlanSource.Fetched refused = fetch(source, first, stored);
    assertThat(errors(refused))
        .isNotEmpty()
        .allMatch(error -> error.contains("belongs to plan one"));
    assertThat(fetch(source, first, stored)).isSameAs(refused);
    assertValid(fetch(source, first), renamed, true, "renamed");
  }

  @Test
  void aClosedSourceStillAnswers() {
    source.close();
    assertThat(cause(fetch(source, null))).contains("closed");
  }

  @ParameterizedTest
  @ValueSource(
      strings = {
        "ftp://u:hunter2@example.com/r",
        "https://example.com/r?token=hunter2",
        "https://u:hunter2@",
        "ssh://u:hunter2@example.com/r",
        "git@example.com:r.git"
      })
  void anAddressThatCannotWorkIsRefusedAtOnceWithoutItsSecret(String url) {
    GitOptions options = options(url, "");
    assertThatThrownBy(() -> new GitPlanSource(options, TestRepo.DRIVERS))
        .isInstanceOf(IllegalArgumentException.class)
        .hasNoCause()
        .hasMessageNotContaining("hunter2");
    assertThat(options.toString()).doesNotContain("hunter2");
  }

  private static List<String> errors(PlanSource.Fetched fetched) {
    assertThat(fetched).isInstanceOf(PlanSource.Invalid.class);
    return ((PlanSource.Invalid) fetched).errors();
  }
}
