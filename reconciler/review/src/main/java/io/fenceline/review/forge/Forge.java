package io.fenceline.review.forge;

import java.time.Duration;
import java.util.List;
import java.util.Optional;

/**
 * One project on a forge. Calls block, may come from several threads, and end when the thread is
 * interrupted. None waits out a rate limit: see {@link ForgeException#retryAfter}.
 */
public interface Forge {
  /** The most that {@link #openPullRequests} returns. */
  int MAX_PULL_REQUESTS = 500;

  /** How long one request may take, from connecting to the last byte of its reply. */
  Duration REQUEST_TIMEOUT = Duration.ofSeconds(20);

  /** Contacts nobody yet. An unusable CA file is a {@code Failure}. */
  static Forge of(ForgeOptions options) {
    return new RestForge(options, REQUEST_TIMEOUT);
  }

  /** Those that would merge into this branch, the most recently updated first. */
  List<PullRequest> openPullRequests(String baseBranch) throws ForgeException;

  /** Empty if there is none of that number, or it has no commit. */
  Optional<PullRequest> pullRequest(int number) throws ForgeException;

  /**
   * Makes this token's one comment for a key say this. Other accounts' comments are never touched.
   *
   * @param key any text; it is not shown
   * @param markdown at most {@link ForgeKind#commentLimit} long
   * @param createIfAbsent false to correct an earlier comment only
   */
  void comment(int number, String key, String markdown, boolean createIfAbsent)
      throws ForgeException;

  /** Sets a status on a commit, named by its full id. */
  void status(String commit, CommitStatus status) throws ForgeException;
}
