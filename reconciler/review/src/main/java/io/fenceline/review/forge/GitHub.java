package io.fenceline.review.forge;

import java.util.Map;
import java.util.Optional;

/** github.com, and GitHub Enterprise. */
final class GitHub extends GitHubStyle {
  private static final int DESCRIPTION_LIMIT = 140;

  private final String graphQlPath;

  GitHub(ForgeHttp api, ForgeOptions options) {
    super(api, options.project(), DESCRIPTION_LIMIT);
    this.graphQlPath = options.apiUrl().getPath().endsWith("/api/v3") ? "/../graphql" : "/graphql";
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
            RequestPurpose.IDENTIFY, "POST", graphQlPath, Map.of("query", "{viewer{databaseId}}"));
    return viewer.isDenied()
        ? Optional.empty()
        : api.successBody(viewer).at("/data/viewer/databaseId").asStringOpt();
  }
}
