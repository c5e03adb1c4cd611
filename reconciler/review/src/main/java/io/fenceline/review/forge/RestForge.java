package io.fenceline.review.forge;

import io.fenceline.review.forge.GitHubStyle.GitHub;
import io.fenceline.review.forge.GitHubStyle.Gitea;
import java.time.Duration;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** What is the same on every forge. */
final class RestForge implements Forge {
  private final ForgeKind kind;
  private final ForgeHttp api;
  private final ForgeDialect dialect;
  private final ManagedComments comments;

  RestForge(ForgeOptions options, Duration requestTimeout) {
    this.kind = options.kind();
    this.api = new ForgeHttp(options, requestTimeout);
    this.dialect =
        switch (kind) {
          case GITHUB -> new GitHub(api, options);
          case GITLAB -> new GitLab(api, options);
          case GITEA -> new Gitea(api, options);
        };
    this.comments = new ManagedComments(api, dialect);
  }

  @Override
  public List<PullRequest> openPullRequests(String baseBranch) throws ForgeException {
    // By number, since an update between two pages shows an item twice.
    Map<Integer, PullRequest> found = new LinkedHashMap<>();
    api.list(
        RequestPurpose.READ,
        dialect.pullRequestsPath() + "?" + dialect.openQuery(baseBranch),
        json -> {
          PullRequest request = dialect.pullRequest(json);
          // An older Gitea ignores the branch in the query.
          if (isComplete(request) && request.open() && request.baseBranch().equals(baseBranch)) {
            found.putIfAbsent(request.number(), request);
          }
          return found.size() < MAX_PULL_REQUESTS;
        });
    return List.copyOf(found.values());
  }

  @Override
  public Optional<PullRequest> pullRequest(int number) throws ForgeException {
    ForgeReply reply = api.get(RequestPurpose.READ, dialect.pullRequestsPath() + "/" + number);
    if (reply.status() == 404) {
      // A project that is misspelt or hidden from the token answers the same; its list fails too.
      api.list(
          RequestPurpose.READ, dialect.pullRequestsPath() + "?per_page=1&limit=1", json -> false);
      return Optional.empty();
    }
    PullRequest request = dialect.pullRequest(api.successBody(reply));
    if (request.number() != number) {
      throw api.unexpectedReply(RequestPurpose.READ);
    }
    return Optional.of(request).filter(RestForge::isComplete);
  }

  @Override
  public void comment(int number, String key, String markdown, boolean createIfAbsent)
      throws ForgeException {
    if (markdown.length() > kind.commentLimit()) {
      throw new ForgeException(
          api.cannot(
              RequestPurpose.COMMENT,
              "it has %d characters, and the limit is %d"
                  .formatted(markdown.length(), kind.commentLimit())));
    }
    comments.upsert(number, key, markdown, createIfAbsent);
  }

  @Override
  public void status(String commit, CommitStatus status) throws ForgeException {
    if (!PullRequest.isCommitId(commit)) {
      throw new ForgeException(
          api.cannot(RequestPurpose.STATUS, "the commit is not given by a full id"));
    }
    dialect.status(commit, status);
  }

  private static boolean isComplete(PullRequest request) {
    return request.number() > 0 && PullRequest.isCommitId(request.headCommit());
  }
}
