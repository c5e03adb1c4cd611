package io.fenceline.review.forge;

import io.fenceline.support.Printable;
import io.fenceline.support.TextFile;
import io.fenceline.support.UserException;
import java.net.URI;
import java.net.URISyntaxException;
import java.nio.file.Path;
import java.util.Map;
import java.util.Optional;
import java.util.stream.Stream;
import tools.jackson.core.JacksonException;
import tools.jackson.databind.JsonNode;

/** The pull request that a CI job runs for. {@code headCommit} is never a trial merge. */
public record CiContext(ForgeOptions forge, int number, String baseBranch, String headCommit) {
  /**
   * Reads the variables of GitHub Actions, Gitea or Forgejo Actions, or GitLab CI. Throws a {@code
   * UserException} that says what is missing.
   */
  public static CiContext from(Map<String, String> environment) {
    return new CiVariables(environment).context();
  }

  /** Finds the pull request in a CI job's environment, where an empty variable counts as unset. */
  private static final class CiVariables {
    private static final String TOKEN = "FENCELINE_FORGE_TOKEN";
    private static final int MAX_EVENT_BYTES = 25 << 20;

    private final Map<String, String> environment;

    CiVariables(Map<String, String> environment) {
      this.environment = environment;
    }

    CiContext context() {
      if (first("GITLAB_CI").isPresent()) {
        return gitLab();
      }
      if (first("GITHUB_ACTIONS", "GITEA_ACTIONS", "FORGEJO_ACTIONS").isPresent()) {
        return actions();
      }
      throw new UserException(
          "this is not a CI job of GitHub, GitLab, Gitea or Forgejo: none of GITHUB_ACTIONS,"
              + " GITLAB_CI, GITEA_ACTIONS and FORGEJO_ACTIONS is set");
    }

    private CiContext gitLab() {
      if (first("CI_MERGE_REQUEST_IID").isEmpty()) {
        throw new UserException(
            "CI_MERGE_REQUEST_IID is not set; run the job in a merge request pipeline, with the rule"
                + " $CI_PIPELINE_SOURCE == \"merge_request_event\"");
      }
      String token =
          first(TOKEN)
              .filter(given -> !given.equals(environment.get("CI_JOB_TOKEN")))
              .orElseThrow(
                  () ->
                      new UserException(
                          TOKEN
                              + " must be an access token with the api scope; CI_JOB_TOKEN cannot"
                              + " comment, and a protected variable does not reach this job"));
      // CI_PROJECT_PATH may be the fork, and with merged results CI_COMMIT_SHA is the trial merge.
      String project = required("CI_MERGE_REQUEST_PROJECT_PATH", "CI_MERGE_REQUEST_PROJECT_ID");
      boolean merged = !first("CI_MERGE_REQUEST_EVENT_TYPE").orElse("detached").equals("detached");
      return checked(
          options(ForgeKind.GITLAB, required("CI_API_V4_URL"), project, token),
          required("CI_MERGE_REQUEST_IID"),
          required("CI_MERGE_REQUEST_TARGET_BRANCH_NAME"),
          merged
              ? required("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA")
              : required("CI_MERGE_REQUEST_SOURCE_BRANCH_SHA", "CI_COMMIT_SHA"));
    }

    private CiContext actions() {
      // GITHUB_SHA is a trial merge under pull_request, and the base under pull_request_target.
      JsonNode request = event().path("pull_request");
      if (!request.isObject()) {
        throw new UserException(
            "this job's event (%s) has no pull request; run it on pull_request or pull_request_target"
                .formatted(Printable.line(first("GITHUB_EVENT_NAME").orElse("unnamed"))));
      }
      Optional<String> apiUrl = first("GITHUB_API_URL", "FORGEJO_API_URL");
      String project = required("GITHUB_REPOSITORY", "FORGEJO_REPOSITORY");
      boolean gitea =
          first("GITEA_ACTIONS", "FORGEJO_ACTIONS").isPresent()
              || apiUrl.filter(url -> url.endsWith("/api/v1")).isPresent();
      ForgeOptions options =
          gitea
              ? options(
                  ForgeKind.GITEA,
                  apiUrl.orElseGet(
                      () -> required("GITHUB_SERVER_URL").replaceFirst("/+$", "") + "/api/v1"),
                  project,
                  required(TOKEN, "GITEA_TOKEN", "FORGEJO_TOKEN", "GITHUB_TOKEN"))
              : options(
                  ForgeKind.GITHUB,
                  required("GITHUB_API_URL"),
                  project,
                  required(TOKEN, "GITHUB_TOKEN"));
      return checked(
          options,
          request.path("number").asString(""),
          request.at("/base/ref").asString(""),
          request.at("/head/sha").asString(""));
    }

    private JsonNode event() {
      Path file = Path.of(required("GITHUB_EVENT_PATH", "FORGEJO_EVENT_PATH"));
      try {
        return ForgeHttp.JSON.readTree(TextFile.read(file, MAX_EVENT_BYTES));
      } catch (JacksonException e) {
        throw new UserException("the job's event file " + file + " is not JSON");
      }
    }

    private ForgeOptions options(ForgeKind kind, String apiUrl, String project, String token) {
      Path caFile = first("FENCELINE_FORGE_CA_FILE").map(Path::of).orElse(null);
      try {
        return new ForgeOptions(kind, new URI(apiUrl), project, () -> token, caFile);
      } catch (URISyntaxException e) {
        throw new UserException("the API URL that the CI gives is not a URL");
      }
    }

    private static CiContext checked(ForgeOptions forge, String number, String base, String head) {
      if (!number.matches("[1-9][0-9]{0,8}")) {
        throw new UserException("the CI gives no number for the pull request");
      }
      if (base.isEmpty() || !Printable.isPlain(base)) {
        throw new UserException("the CI gives no base branch for the pull request");
      }
      if (!PullRequest.isCommitId(head)) {
        throw new UserException("the CI gives no full commit id for the pull request's head");
      }
      return new CiContext(forge, Integer.parseInt(number), base, head);
    }

    private String required(String... names) {
      return first(names)
          .orElseThrow(
              () -> new UserException("the job needs the variable " + String.join(" or ", names)));
    }

    private Optional<String> first(String... names) {
      return Stream.of(names)
          .map(name -> environment.getOrDefault(name, "").strip())
          .filter(value -> !value.isEmpty())
          .findFirst();
    }
  }
}
