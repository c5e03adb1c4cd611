package io.fenceline.review.forge;

/** A pull request, or GitLab's merge request. {@code headCommit} is a full id in lower case. */
public record PullRequest(int number, boolean open, String baseBranch, String headCommit) {
  static boolean isCommitId(String text) {
    return text.matches("[0-9a-f]{40}|[0-9a-f]{64}");
  }
}
