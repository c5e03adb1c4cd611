package io.fenceline.review.forge;

import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import tools.jackson.databind.JsonNode;

/** The dialects of GitHub and of Gitea, which copies most of GitHub's API. */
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

  /** github.com, and GitHub Enterprise. */
  static final class GitHub extends GitHubStyle {
    private static final int DESCRIPTION_LIMIT = 140;

    private final String graphQlPath;

    GitHub(ForgeHttp api, ForgeOptions options) {
      super(api, options.project(), DESCRIPTION_LIMIT);
      this.graphQlPath =
          options.apiUrl().getPath().endsWith("/api/v3") ? "/../graphql" : "/graphql";
    }

    @Override
    public String openQuery(String baseBranch) {
      return "state=open&sort=updated&direction=desc&per_page=100&base="
          + ForgeHttp.escape(baseBranch);
    }

    @Override
    public Optional<String> account() throws ForgeException {
      ForgeReply user = api.get(RequestPurpose.IDENTIFY, "/user");
      if (!user.isDenied()) {
        return api.successBody(user).path("id").asStringOpt();
      }
      // Actions and App tokens are no users, but GraphQL names the bot that they write as.
      ForgeReply viewer =
          api.send(
              RequestPurpose.IDENTIFY,
              "POST",
              graphQlPath,
              Map.of("query", "{viewer{databaseId}}"));
      return viewer.isDenied()
          ? Optional.empty()
          : api.successBody(viewer).at("/data/viewer/databaseId").asStringOpt();
    }
  }

  /** Gitea and Forgejo. */
  static final class Gitea extends GitHubStyle {
    private static final int DESCRIPTION_LIMIT = 255;

    /** The built-in account that every Actions job writes as. */
    private static final String ACTIONS_ACCOUNT = "-2";

    Gitea(ForgeHttp api, ForgeOptions options) {
      super(api, options.project(), DESCRIPTION_LIMIT);
    }

    @Override
    public String openQuery(String baseBranch) {
      return "state=open&sort=recentupdate&limit=50&base_branch=" + ForgeHttp.escape(baseBranch);
    }

    @Override
    public Optional<String> account() throws ForgeException {
      ForgeReply user = api.get(RequestPurpose.IDENTIFY, "/user");
      if (!user.isDenied()) {
        return api.successBody(user).path("id").asStringOpt();
      }
      // A personal token is refused with a message about its scopes. An Actions token has no
      // scopes.
      return user.message().contains("scope") ? Optional.empty() : Optional.of(ACTIONS_ACCOUNT);
    }
  }
}
