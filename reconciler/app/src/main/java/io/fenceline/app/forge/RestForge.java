package io.fenceline.app.forge;

import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What is the same on every forge. */
final class RestForge implements Forge {
  private final ForgeKind kind;
  private final Api api;
  private final Dialect dialect;
  private final Comments comments;

  RestForge(ForgeOptions options, Duration requestTime) {
    this.kind = options.kind();
    this.api = new Api(options, requestTime);
    this.dialect =
        switch (kind) {
          case GITHUB -> new GitHub(api, options);
          case GITLAB -> new GitLab(api, options);
          case GITEA -> new Gitea(api, options);
        };
    this.comments = new Comments(api, dialect);
  }

  @Override
  public List<PullRequest> openPullRequests(String baseBranch) throws ForgeException {
    // By number, since an update between two pages shows an item twice.
    Map<Integer, PullRequest> found = new LinkedHashMap<>();
    api.list(
        Purpose.READ,
        dialect.pullRequestsPath() + "?" + dialect.openQuery(baseBranch),
        json -> {
          PullRequest request = dialect.pullRequest(json);
          // An older Gitea ignores the branch in the query.
          if (isWhole(request) && request.open() && request.baseBranch().equals(baseBranch)) {
            found.putIfAbsent(request.number(), request);
          }
          return found.size() < MAX_PULL_REQUESTS;
        });
    return List.copyOf(found.values());
  }

  @Override
  public Optional<PullRequest> pullRequest(int number) throws ForgeException {
    Reply reply = api.get(Purpose.READ, dialect.pullRequestsPath() + "/" + number);
    if (reply.status() == 404) {
      // A project that is misspelt or hidden from the token answers the same; its list fails too.
      api.list(Purpose.READ, dialect.pullRequestsPath() + "?per_page=1&limit=1", json -> false);
      return Optional.empty();
    }
    PullRequest request = dialect.pullRequest(api.accepted(reply));
    if (request.number() != number) {
      throw api.strange(Purpose.READ);
    }
    return Optional.of(request).filter(RestForge::isWhole);
  }

  @Override
  public void comment(int number, String key, String markdown, boolean createIfAbsent)
      throws ForgeException {
    if (markdown.length() > kind.commentLimit()) {
      throw new ForgeException(
          api.cannot(
              Purpose.COMMENT,
              "it has %d characters, and the limit is %d"
                  .formatted(markdown.length(), kind.commentLimit())));
    }
    comments.keep(number, key, markdown, createIfAbsent);
  }

  @Override
  public void status(String commit, CommitStatus status) throws ForgeException {
    if (!PullRequest.isCommitId(commit)) {
      throw new ForgeException(api.cannot(Purpose.STATUS, "the commit is not given by a full id"));
    }
    dialect.status(commit, status);
  }

  private static boolean isWhole(PullRequest request) {
    return request.number() > 0 && PullRequest.isCommitId(request.headCommit());
  }
}
