package io.fenceline.review.forge;

import java.time.Duration;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** GitLab, where pull requests are merge requests and comments are notes. */
final class GitLab implements ForgeDialect {
  private static final int DESCRIPTION_LIMIT = 255;
  private static final int CONFLICT = 409;
  private static final int CONFLICT_TRIES = 3;
  private static final Duration CONFLICT_WAIT = Duration.ofSeconds(2);

  private final ForgeHttp api;
  private final String project;

  GitLab(ForgeHttp api, ForgeOptions options) {
    this.api = api;
    this.project = "/projects/" + ForgeHttp.escape(options.project());
  }

  @Override
  public String pullRequestsPath() {
    return project + "/merge_requests";
  }

  @Override
  public String openQuery(String baseBranch) {
    return "state=opened&order_by=updated_at&sort=desc&per_page=100&target_branch="
        + ForgeHttp.escape(baseBranch);
  }

  @Override
  public PullRequest pullRequest(JsonNode json) {
    return new PullRequest(
        json.path("iid").asInt(0),
        json.path("state").asString("").equals("opened"),
        json.path("target_branch").asString(""),
        json.path("sha").asString(""));
  }

  @Override
  public String commentsPath(int number) {
    return pullRequestsPath() + "/" + number + "/notes";
  }

  @Override
  public String commentPath(int number, long id) {
    return commentsPath(number) + "/" + id;
  }

  @Override
  public String editMethod() {
    return "PUT";
  }

  @Override
  public String author(JsonNode comment) {
    return comment.at("/author/id").asString("");
  }

  @Override
  public Optional<String> account() throws ForgeException {
    ForgeReply user = api.get(RequestPurpose.IDENTIFY, "/user");
    return user.isDenied() ? Optional.empty() : api.successBody(user).path("id").asStringOpt();
  }

  @Override
  public void status(String commit, CommitStatus status) throws ForgeException {
    String state =
        switch (status.state()) {
          case PENDING -> "pending";
          case SUCCESS -> "success";
          case FAILURE -> "failed";
        };
    ForgeReply reply =
        postStatus(
            commit,
            Map.of(
                "state", state,
                "name", status.context(),
                "description", status.descriptionWithin(DESCRIPTION_LIMIT)));
    if (reply.status() == 404 && reply.message().contains("References for commit")) {
      throw new ForgeException(
          api.cannot(
              RequestPurpose.STATUS,
              "GitLab takes none for a commit that has no branch or pipeline here, such as a fork's"));
    }
    boolean alreadySo =
        reply.status() == 400
            && reply.message().contains("Cannot transition status")
            && reply.message().contains("from :" + state);
    if (!alreadySo) {
      api.successBody(reply);
    }
  }

  /** GitLab takes one status at a time for a commit, and refuses the others. */
  private ForgeReply postStatus(String commit, Map<String, String> body) throws ForgeException {
    for (int tries = 1; ; tries++) {
      ForgeReply reply =
          api.send(RequestPurpose.STATUS, "POST", project + "/statuses/" + commit, body);
      if (reply.status() != CONFLICT) {
        return reply;
      }
      if (tries == CONFLICT_TRIES) {
        throw new ForgeException(api.refusal(reply), CONFLICT_WAIT);
      }
    }
  }
}
