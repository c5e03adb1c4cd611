package io.fenceline.cli.e2e.git;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.cli.command.CommandRun;
import io.fenceline.cli.command.GitClone;
import io.fenceline.cli.command.TestCluster;
import io.fenceline.cli.view.Exit;
import io.fenceline.review.forge.FakeForge;
import io.fenceline.review.forge.FakeGitHub;
import io.fenceline.review.forge.FakeGitLab;
import io.fenceline.review.forge.ForgeKind;
import io.fenceline.review.forge.PullRequest;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.stream.Stream;
import org.eclipse.jgit.api.Git;
import org.eclipse.jgit.lib.ObjectId;
import org.eclipse.jgit.lib.RefUpdate;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.EnumSource;

/** Comments from CI and from the server, on the contract servers for GitHub and GitLab. */
class HostedForgesTest {
  private static final int NUMBER = 7;
  private static final String FILE = "plans/erp.yaml";
  private static final Duration WAIT_TIMEOUT = Duration.ofMinutes(2);

  @TempDir Path directory;
  private TestCluster cluster;
  private GitClone clone;
  private ForgeKind kind = ForgeKind.GITHUB;
  private FakeForge forge;

  @BeforeEach
  void branch() throws Exception {
    cluster = new TestCluster(directory);
    clone = new GitClone(directory.resolve("repo"));
    setRef("refs/remotes/origin/main", clone.commit("README", "plans"));
    clone.on("change");
  }

  @AfterEach
  void stop() {
    cluster.close();
    if (forge != null) {
      forge.close();
    }
  }

  @ParameterizedTest
  @CsvSource({"GITHUB, failure", "GITLAB, failed"})
  void aCiJobFindsItsPullRequestAndKeepsOneComment(ForgeKind which, String failed)
      throws Exception {
    open(which);
    String invalid = push(TestCluster.PLAN + "retierd: true\n");
    job(invalid).expect(Exit.COULD_NOT_RUN);
    FakeForge.Comment first = forge.comments(NUMBER).get(0);
    assertThat(first.body()).contains("did you mean \"retired\"?");
    assertThat(forge.statuses(invalid)).extracting(FakeForge.Status::state).containsExactly(failed);

    String valid = push(TestCluster.PLAN + "retired: true\n");
    job(valid).expect(Exit.NO);
    assertThat(job(invalid).err()).contains("has moved on");

    assertThat(forge.statuses(valid))
        .extracting(FakeForge.Status::state)
        .containsExactly("success");
    assertThat(forge.comments(NUMBER)).hasSize(1);
    assertThat(forge.comments(NUMBER).get(0).id()).isEqualTo(first.id());
    assertThat(forge.comments(NUMBER).get(0).body()).contains("erp is retired");

    job(push(TestCluster.PLAN)).expect(Exit.DONE);
    assertThat(forge.comments(NUMBER).get(0).body()).contains("no plan changes");
  }

  @ParameterizedTest
  @EnumSource(names = {"GITHUB", "GITLAB"})
  void aCiJobSendsItsTokenOverPlainHttpOffLoopbackOnlyIfAllowed(ForgeKind which) throws Exception {
    open(which);
    String commit = push(TestCluster.PLAN + "retired: true\n");
    // This spelling does not count as loopback, and still leads to the test's own server.
    String url = forge.apiUrl().toString().replace(forge.apiUrl().getHost(), "[::ffff:127.0.0.1]");

    assertThat(job(commit, url).expect(Exit.COULD_NOT_RUN).err())
        .contains("unencrypted", "--allow-plain-http");
    assertThat(forge.statuses(commit)).isEmpty();
    assertThat(forge.comments(NUMBER)).isEmpty();

    job(commit, url, "--allow-plain-http").expect(Exit.NO);
    assertThat(forge.comments(NUMBER)).hasSize(1);
  }

  @Test
  void aCiJobThatMayNotWriteStillPrintsTheReview() throws Exception {
    open(ForgeKind.GITHUB);
    forge.intercept(
        request ->
            Optional.of(
                new FakeForge.Response(403, Map.of(), Map.of("message", "no " + forge.token()))));

    CommandRun run = job(push(TestCluster.PLAN + "retired: true\n")).expect(Exit.COULD_NOT_RUN);

    assertThat(run.out()).contains("erp is retired");
    assertThat(run.err()).contains("403").doesNotContain(forge.token());
  }

  @ParameterizedTest
  @EnumSource(names = {"GITHUB", "GITLAB"})
  void theServerCommentsWithTheLiveState(ForgeKind which) throws Exception {
    open(which);
    serve();
    cluster.awaitReady();

    push(TestCluster.PLAN + "move: {to: dc2, from_generation: 1}\n");

    await()
        .atMost(WAIT_TIMEOUT)
        .untilAsserted(
            () ->
                assertThat(forge.comments(NUMBER))
                    .singleElement()
                    .asString()
                    .contains("moves from dc1 to dc2 when this is merged"));
  }

  @Test
  void aForgeThatHangsDelaysNeitherACommitNorAFailover() throws Exception {
    open(ForgeKind.GITHUB);
    CompletableFuture<Optional<FakeForge.Response>> never = new CompletableFuture<>();
    forge.intercept(request -> never.join());
    try {
      serve();
      cluster.awaitReady();
      await().atMost(WAIT_TIMEOUT).until(() -> forge.requests().size() >= 2);

      clone.on("main").commit(FILE, TestCluster.PLAN + "move: {to: dc2, from_generation: 1}\n");

      cluster.awaitOutput("history erp", "dc2 is active at generation 2");
    } finally {
      never.complete(Optional.empty());
    }
  }

  @ParameterizedTest
  @CsvSource(
      delimiter = '|',
      textBlock =
          """
          --forge=github                            | --forge needs --forge-token-file
          --forge-token-file=token                  | need --forge
          --forge=bitbucket --forge-token-file=FILE | is not a forge
          --forge=github --forge-token-file=FILE    | give --forge-url and --forge-project
          --webhook-secret-file=FILE.empty          | must hold the secret
          --webhook-secret-file=FILE.missing        | no such file
          """)
  void flagsThatCannotWorkStopTheStart(String flags, String message) throws Exception {
    String file = Files.writeString(directory.resolve("secret"), "x").toString();
    Files.writeString(directory.resolve("secret.empty"), "\n");

    assertThatThrownBy(() -> cluster.start("n1", flags.replace("FILE", file).split(" ", -1)))
        .hasMessageContaining(message);
  }

  private void open(ForgeKind which) {
    kind = which;
    forge = which == ForgeKind.GITHUB ? new FakeGitHub() : new FakeGitLab();
  }

  /** Through a configuration file, whose keys include the forge's. */
  private void serve() throws Exception {
    Files.writeString(directory.resolve("forge.token"), forge.token());
    String settings =
        """
        forge: %s
        forge_url: %s
        forge_project: %s
        forge_token_file: forge.token
        review_seconds: 1
        """
            .formatted(kind, forge.apiUrl(), FakeForge.PROJECT);
    cluster.start("n1", "--config=" + Files.writeString(directory.resolve("node.yaml"), settings));
  }

  private String push(String plan) throws Exception {
    String commit = clone.commit(FILE, plan);
    setRef(kind.headRef(NUMBER), commit);
    forge.put(new PullRequest(NUMBER, true, "main", commit));
    return commit;
  }

  private void setRef(String name, String commit) throws Exception {
    try (Git git = Git.open(clone.directory().toFile())) {
      RefUpdate update = git.getRepository().updateRef(name);
      update.setNewObjectId(ObjectId.fromString(commit));
      update.forceUpdate();
    }
  }

  private CommandRun job(String commit) throws Exception {
    return job(commit, forge.apiUrl().toString());
  }

  private CommandRun job(String commit, String apiUrl, String... flags) throws Exception {
    String event =
        "{\"pull_request\":{\"number\":%d,\"base\":{\"ref\":\"main\"},\"head\":{\"sha\":\"%s\"}}}"
            .formatted(NUMBER, commit);
    Map<String, String> variables =
        kind == ForgeKind.GITHUB
            ? Map.of(
                "GITHUB_ACTIONS",
                "true",
                "GITHUB_API_URL",
                apiUrl,
                "GITHUB_REPOSITORY",
                FakeForge.PROJECT,
                "GITHUB_TOKEN",
                forge.token(),
                "GITHUB_EVENT_PATH",
                Files.writeString(directory.resolve("event"), event).toString(),
                "FENCELINE_SERVER",
                "")
            : Map.of(
                "GITLAB_CI",
                "true",
                "CI_API_V4_URL",
                apiUrl,
                "CI_MERGE_REQUEST_PROJECT_PATH",
                FakeForge.PROJECT,
                "CI_MERGE_REQUEST_IID",
                "" + NUMBER,
                "CI_MERGE_REQUEST_TARGET_BRANCH_NAME",
                "main",
                "CI_COMMIT_SHA",
                commit,
                "FENCELINE_FORGE_TOKEN",
                forge.token());
    Stream<String> command = Stream.of("diff", "--comment", "--repo=" + clone.directory());
    return CommandRun.of(
        variables, Stream.concat(command, Stream.of(flags)).toArray(String[]::new));
  }
}
