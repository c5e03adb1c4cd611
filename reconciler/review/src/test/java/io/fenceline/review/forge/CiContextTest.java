package io.fenceline.review.forge;

import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import io.fenceline.support.UserException;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.HashMap;
import java.util.Map;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;
import org.junit.jupiter.params.provider.ValueSource;

class CiContextTest {
  private static final String HEAD = "a".repeat(40);
  private static final String TRIAL_MERGE = "f".repeat(40);
  private static final String EVENT =
      """
      {"pull_request": {"number": 7, "base": {"ref": "main"},
        "head": {"sha": "%s", "repo": {"full_name": "fork/plans"}}}}
      """
          .formatted(HEAD);

  @TempDir Path directory;
  private final Map<String, String> environment = new HashMap<>();

  @ParameterizedTest
  @ValueSource(strings = {"pull_request", "pull_request_target"})
  void onGitHubTheHeadComesFromTheEvent(String event) throws IOException {
    actions(EVENT);
    set("GITHUB_EVENT_NAME=" + event + " FENCELINE_FORGE_TOKEN= GITEA_TOKEN=other");

    assertFound("GitHub project ops/plans at https://example.com/api/v3", "job");
    assertThat(CiContext.from(environment).forge().caFile()).isNull();
  }

  @Test
  void fencelinesOwnVariablesComeFirst() throws IOException {
    actions(EVENT);
    set("FENCELINE_FORGE_TOKEN=own FENCELINE_FORGE_CA_FILE=ca.pem");

    assertFound("GitHub project ops/plans at https://example.com/api/v3", "own");
    assertThat(CiContext.from(environment).forge().caFile()).isEqualTo(Path.of("ca.pem"));
  }

  @ParameterizedTest
  @CsvSource({
    "GITEA_ACTIONS=true GITHUB_API_URL= GITEA_TOKEN=gitea, gitea",
    "FORGEJO_ACTIONS=true GITHUB_API_URL=, job",
    "GITHUB_API_URL=https://example.com/api/v1, job"
  })
  void giteaAndForgejoAreNotTakenForGitHub(String variables, String token) throws IOException {
    actions(EVENT);
    set(variables);

    assertFound("Gitea project ops/plans at https://example.com/api/v1", token);
  }

  @ParameterizedTest
  @ValueSource(booleans = {false, true})
  void onGitLabItIsTheTargetProjectAndTheSourcesHead(boolean mergedResults) {
    gitLab();
    if (mergedResults) {
      set("CI_MERGE_REQUEST_EVENT_TYPE=merged_result CI_COMMIT_SHA=" + TRIAL_MERGE);
      set("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=" + HEAD);
    }

    assertFound("GitLab project ops/db/plans at https://example.com/api/v4", "own");
  }

  @ParameterizedTest
  @CsvSource({
    "GITLAB_CI=, not a CI job",
    "CI_MERGE_REQUEST_IID=, merge request pipeline",
    "CI_MERGE_REQUEST_IID=x, no number",
    "FENCELINE_FORGE_TOKEN= GITHUB_TOKEN=other, FENCELINE_FORGE_TOKEN must be",
    "FENCELINE_FORGE_TOKEN=job, CI_JOB_TOKEN cannot",
    "CI_MERGE_REQUEST_EVENT_TYPE=merge_train, CI_MERGE_REQUEST_SOURCE_BRANCH_SHA",
    "CI_COMMIT_SHA=--all, no full commit id",
    "CI_API_V4_URL=https://^, not a URL"
  })
  void saysWhatGitLabLacks(String variables, String complaint) {
    gitLab();
    set(variables);

    assertRefused(complaint);
  }

  @ParameterizedTest
  @CsvSource({
    "GITHUB_EVENT_NAME=push, {}, event (push) has no pull request",
    "GITHUB_EVENT_NAME=push, {, is not JSON",
    "GITHUB_EVENT_PATH=, {}, GITHUB_EVENT_PATH",
    "GITHUB_TOKEN=, '{\"pull_request\": {}}', FENCELINE_FORGE_TOKEN or GITHUB_TOKEN",
    "CI=true, '{\"pull_request\": {\"number\": 7}}', no base branch"
  })
  void saysWhatActionsLacks(String variables, String event, String complaint) throws IOException {
    actions(event);
    set(variables);

    assertRefused(complaint);
  }

  private void actions(String event) throws IOException {
    Path file = Files.writeString(directory.resolve("event.json"), event);
    environment.put("GITHUB_EVENT_PATH", file.toString());
    set(
        "GITHUB_ACTIONS=true GITHUB_REPOSITORY=ops/plans GITHUB_TOKEN=job GITHUB_SHA="
            + TRIAL_MERGE);
    set("GITHUB_SERVER_URL=https://example.com/ GITHUB_API_URL=https://example.com/api/v3");
  }

  private void gitLab() {
    set("GITLAB_CI=true CI_API_V4_URL=https://example.com/api/v4 CI_COMMIT_SHA=" + HEAD);
    set("CI_PROJECT_PATH=fork/plans CI_MERGE_REQUEST_PROJECT_PATH=ops/db/plans");
    set("CI_MERGE_REQUEST_IID=7 CI_MERGE_REQUEST_TARGET_BRANCH_NAME=main");
    set("CI_MERGE_REQUEST_EVENT_TYPE=detached CI_MERGE_REQUEST_SOURCE_BRANCH_SHA=");
    set("CI_JOB_TOKEN=job FENCELINE_FORGE_TOKEN=own");
  }

  private void set(String variables) {
    for (String variable : variables.split(" ", -1)) {
      String[] parts = variable.split("=", 2);
      environment.put(parts[0], parts[1]);
    }
  }

  private void assertFound(String project, String token) {
    CiContext found = CiContext.from(environment);
    assertThat(found).isEqualTo(new CiContext(found.forge(), 7, "main", HEAD));
    assertThat(found.forge()).hasToString(project);
    assertThat(found.forge().token().get()).isEqualTo(token);
  }

  private void assertRefused(String complaint) {
    assertThatThrownBy(() -> CiContext.from(environment))
        .isInstanceOf(UserException.class)
        .hasMessageContaining(complaint);
  }
}
