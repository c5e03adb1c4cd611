package io.fenceline.review.forge;

/** Why a request is made, so that a refusal can name the permission that the token lacks. */
enum RequestPurpose {
  READ(
      "read pull requests",
      "'Pull requests: read'",
      "the read_api scope and the Reporter role",
      "the read:repository scope"),
  IDENTIFY("name the token's account", "to be valid", "the api scope", "the read:user scope"),
  COMMENT(
      "keep the comment",
      "'Pull requests: write', which a fork's pull_request run never has",
      "the api scope and the Reporter role",
      "the write:issue scope"),
  STATUS(
      "set the commit status",
      "'Commit statuses: write'",
      "the api scope and the Developer role, or the right to merge on a protected branch",
      "the write:repository scope and write access");

  private final String action;
  private final String onGitHub;
  private final String onGitLab;
  private final String onGitea;

  RequestPurpose(String action, String onGitHub, String onGitLab, String onGitea) {
    this.action = action;
    this.onGitHub = onGitHub;
    this.onGitLab = onGitLab;
    this.onGitea = onGitea;
  }

  /** Completes "cannot". */
  String action() {
    return action;
  }

  /** Completes "the token needs". */
  String permission(ForgeKind kind) {
    return switch (kind) {
      case GITHUB -> onGitHub;
      case GITLAB -> onGitLab;
      case GITEA -> onGitea;
    };
  }
}
