package io.fenceline.app.forge;

import java.util.Map;
import java.util.Optional;

/** github.com, and GitHub Enterprise. */
final class GitHub extends GitHubStyle {
  private static final int DESCRIPTION_LIMIT = 140;

  private final String graphQlPath;

  GitHub(Api api, ForgeOptions options) {
    super(api, options.project(), DESCRIPTION_LIMIT);
    this.graphQlPath = options.apiUrl().getPath().endsWith("/api/v3") ? "/../graphql" : "/graphql";
  }

  @Override
  public String openQuery(String baseBranch) {
    return "state=open&sort=updated&direction=desc&per_page=100&base=" + Api.escape(baseBranch);
  }

  @Override
  public Optional<String> account() throws ForgeException {
    Reply user = api.get(Purpose.IDENTIFY, "/user");
    if (!user.isDenied()) {
      return api.accepted(user).path("id").asStringOpt();
    }
    // Actions and App tokens are no users, but GraphQL names the bot that they write as.
    Reply viewer =
        api.send(Purpose.IDENTIFY, "POST", graphQlPath, Map.of("query", "{viewer{databaseId}}"));
    return viewer.isDenied()
        ? Optional.empty()
        : api.accepted(viewer).at("/data/viewer/databaseId").asStringOpt();
  }
}
