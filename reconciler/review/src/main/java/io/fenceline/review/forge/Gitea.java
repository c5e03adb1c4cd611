package io.fenceline.review.forge;

import java.util.Optional;

/** Gitea and Forgejo. */
final class Gitea extends GitHubStyle {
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
    // A person's token is refused for its scopes, which an Actions token does not have.
    return user.message().contains("scope") ? Optional.empty() : Optional.of(ACTIONS_ACCOUNT);
  }
}
