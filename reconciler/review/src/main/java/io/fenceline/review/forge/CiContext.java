package io.fenceline.review.forge;

import java.util.Map;

/** The pull request that a CI job runs for. {@code headCommit} is never a trial merge. */
public record CiContext(ForgeOptions forge, int number, String baseBranch, String headCommit) {
  /**
   * Reads the variables of GitHub Actions, Gitea or Forgejo Actions, or GitLab CI. Throws a {@code
   * Failure} that says what is missing.
   */
  public static CiContext from(Map<String, String> environment) {
    return new CiVariables(environment).context();
  }
}
