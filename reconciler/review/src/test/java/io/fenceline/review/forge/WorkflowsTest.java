package io.fenceline.review.forge;

import static java.nio.charset.StandardCharsets.UTF_8;
import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.engine.store.Sha256;
import io.fenceline.support.TextFile;
import io.fenceline.testkit.Services;
import java.io.IOException;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.BeforeEach;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedClass;
import org.junit.jupiter.params.provider.CsvSource;
import tools.jackson.databind.JsonNode;
import tools.jackson.dataformat.yaml.YAMLMapper;

/** Runs the example workflows' scripts in a real clone, with a java that exits as it is told. */
@ParameterizedClass
@CsvSource({
  ".github/workflows/fenceline.yml, /jobs/diff/steps/2/run, GITHUB",
  ".gitea/workflows/fenceline.yml, /jobs/diff/steps/2/run, GITEA",
  ".gitlab-ci.yml, /fenceline/script/0, GITLAB"
})
class WorkflowsTest {
  private static final String SET_UP =
      """
      git init -q -b main origin && cd origin
      git config user.name Ann && git config user.email ann@example.com
      echo planted >fenceline.jar && git add . && git commit -qm base
      git clone -q . ../clone
      git update-ref "$HEAD_REF" "$(git commit-tree -p main -m fork 'main^{tree}')"
      cd .. && mkdir bin && printf release >release.jar
      cat >bin/java <<'END'
      #!/bin/sh
      [ "$3" != --version ] || exit "$START_STATUS"
      echo "ran $(cat "$2") $3 $4 on $(git log -1 --format=%s refs/fenceline/head)"
      exit "$DIFF_STATUS"
      END
      chmod +x bin/java
      """;

  private record Outcome(int status, String output) {}

  @TempDir Path directory;
  private final ForgeKind kind;
  private final JsonNode workflow;
  private final String script;
  private final Map<String, String> variables = new HashMap<>();

  WorkflowsTest(String file, String pointer, ForgeKind kind) {
    this.kind = kind;
    workflow = new YAMLMapper().readTree(TextFile.bundled("plans-example-repo/" + file));
    script = workflow.at(pointer).asString();
    variables.put("HEAD_REF", kind.headRef(7));
  }

  @BeforeEach
  void checkOut() throws Exception {
    Services.program("git", "git");
    Services.program("curl", "curl");
    variables.putAll(
        Map.of(
            "PATH",
            directory.resolve("bin") + ":" + System.getenv("PATH"),
            "TMPDIR",
            directory.toString(),
            "PULL_REQUEST",
            "7",
            "CI_MERGE_REQUEST_IID",
            "7",
            "FENCELINE_JAR_URL",
            directory.resolve("release.jar").toUri().toString(),
            "FENCELINE_JAR_SHA256",
            Sha256.of("release"),
            "START_STATUS",
            "0",
            "DIFF_STATUS",
            "0"));
    assertThat(bash(directory, SET_UP)).isEqualTo(new Outcome(0, ""));
  }

  @Test
  void passesUnlessThePlansAreInvalid() throws Exception {
    assertThat(script).doesNotContain("${{");
    assertThat(job("DIFF_STATUS", "0").status()).isZero();
    assertThat(job("DIFF_STATUS", "1").status()).isZero();

    Outcome invalid = job("DIFF_STATUS", "2");
    assertThat(invalid.status()).isNotZero();
    assertThat(invalid.output()).contains("ran release diff --comment on fork");
  }

  @Test
  void failsWithoutTheRightJarOrAJavaThatStarts() throws Exception {
    assertThat(job("START_STATUS", "1")).matches(WorkflowsTest::failedEarly);
    assertThat(job("FENCELINE_JAR_SHA256", Sha256.of("other"))).matches(WorkflowsTest::failedEarly);
    assertThat(job("FENCELINE_JAR_SHA256", "")).matches(WorkflowsTest::failedEarly);
  }

  @Test
  void onlyOnGitHubDoesAForkGetItsReviewInTheLog() throws Exception {
    boolean gitHub = kind == ForgeKind.GITHUB;
    variables.put("FROM_FORK", "true");

    Outcome differs = job("DIFF_STATUS", "1");

    assertThat(workflow.path("on").has("pull_request")).isEqualTo(gitHub);
    assertThat(workflow.path("on").has("pull_request_target")).isEqualTo(kind == ForgeKind.GITEA);
    assertThat(differs.status()).isZero();
    assertThat(differs.output())
        .contains(gitHub ? "diff --base on fork" : "diff --comment on fork");
    assertThat(job("DIFF_STATUS", "2").status()).isNotZero();
  }

  private static boolean failedEarly(Outcome outcome) {
    return outcome.status() != 0 && !outcome.output().contains("diff --comment");
  }

  private Outcome job(String variable, String value) throws Exception {
    String usual = variables.put(variable, value);
    Outcome outcome = bash(directory.resolve("clone"), script);
    variables.put(variable, usual);
    return outcome;
  }

  /** With the options that the runners give it. */
  private Outcome bash(Path in, String text) throws IOException, InterruptedException {
    ProcessBuilder builder = new ProcessBuilder("bash", "-e", "-o", "pipefail", "-c", text);
    builder.environment().clear();
    builder.environment().putAll(variables);
    Process process = builder.directory(in.toFile()).redirectErrorStream(true).start();
    String output = new String(process.getInputStream().readAllBytes(), UTF_8);
    return new Outcome(process.waitFor(), output);
  }
}
