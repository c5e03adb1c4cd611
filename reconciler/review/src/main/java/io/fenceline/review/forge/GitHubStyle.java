package io.fenceline.review.forge;

import java.util.Locale;
import java.util.Map;
import tools.jackson.databind.JsonNode;

/** The part of GitHub's API that Gitea has copied. */
abstract class GitHubStyle implements ForgeDialect {
  final ForgeHttp api;
  private final String repository;
  private final int descriptionLimit;

  GitHubStyle(ForgeHttp api, String project, int descriptionLimit) {
    this.api = api;
    this.repository = "/repos/" + project;
    this.descriptionLimit = descriptionLimit;
  }

  @Override
  public String pullRequestsPath() {
    return repository + "/pulls";
  }

  @Override
  public PullRequest pullRequest(JsonNode json) {
    return new PullRequest(
        json.path("number").asInt(0),
        json.path("state").asString("").equals("open"),
        json.at("/base/ref").asString(""),
        json.at("/head/sha").asString(""));
  }

  @Override
  public String commentsPath(int number) {
    return repository + "/issues/" + number + "/comments";
  }

  @Override
  public String commentPath(int number, long id) {
    return repository + "/issues/comments/" + id;
  }

  @Override
  public String editMethod() {
    return "PATCH";
  }

  @Override
  public String author(JsonNode comment) {
    return comment.at("/user/id").asString("");
  }

  @Override
  public void status(String commit, CommitStatus status) throws ForgeException {
    Map<String, String> body =
        Map.of(
            "state", status.state().name().toLowerCase(Locale.ROOT),
            "context", status.context(),
            "description", status.descriptionWithin(descriptionLimit));
    api.successBody(
        api.send(RequestPurpose.STATUS, "POST", repository + "/statuses/" + commit, body));
  }
}
