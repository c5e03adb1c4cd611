package io.fenceline.review.bot;

import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.engine.store.Sha256;
import io.fenceline.review.Review;
import io.fenceline.review.ReviewPublisher;
import io.fenceline.review.forge.CommitStatus;
import io.fenceline.review.forge.ForgeException;
import io.fenceline.review.forge.PullRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/**
 * Keeps the review comment and status of each open pull request up to date. A webhook only triggers
 * a listing of the open pull requests, so one that is late, repeated or lost does no harm.
 */
final class PullRequestReviews implements Runnable {
  /** The least time between two listings, however many hooks arrive. */
  private static final Duration MIN_LISTING_INTERVAL = Duration.ofSeconds(1);

  /** Reviews a ref of the repository. */
  interface Source {
    Review review(String ref) throws IOException;
  }

  private record ListingTrigger(long prompt, Optional<String> branchHead) {}

  /** One pull request at one commit. */
  private static final class Entry {
    final PullRequest pull;
    final RetryBackoff backoff;
    boolean due = true;
    @Nullable CommitStatus status;
    @Nullable String commentHash;

    Entry(PullRequest pull, RetryBackoff backoff) {
      this.pull = pull;
      this.backoff = backoff;
    }
  }

  private final RepositoryApi repository;
  private final ReviewPublisher publisher;
  private final Source source;
  private final String branch;
  private final Duration period;
  private final ForgeHealth health;
  private final Supplier<Duration> clock;
  private final RetryBackoff listing;
  private final Map<PullRequest, Entry> open = new LinkedHashMap<>();
  private @Nullable ListingTrigger listedOn;
  private Duration sweptAt = Duration.ZERO;

  PullRequestReviews(
      RepositoryApi repository,
      ReviewPublisher publisher,
      Source source,
      String branch,
      Duration period,
      ForgeHealth health,
      Supplier<Duration> clock) {
    this.repository = repository;
    this.publisher = publisher;
    this.source = source;
    this.branch = branch;
    this.period = period;
    this.health = health;
    this.clock = clock;
    this.listing = new RetryBackoff(clock);
  }

  /** Reviews one at a time, so that a new push need not wait behind all the others. */
  @Override
  public void run() {
    if (!repository.leads()) {
      open.clear();
      listedOn = null;
      return;
    }
    if (health.mayCall() && listing.isOver()) {
      list();
    }
    if (health.mayCall()) {
      open.values().stream()
          .filter(entry -> entry.due && entry.backoff.isOver())
          .findFirst()
          .ifPresent(this::review);
    }
  }

  private void list() {
    ListingTrigger now = new ListingTrigger(repository.lastGitRefreshRequest(), repository.head());
    boolean sweep =
        listedOn == null
            || !listedOn.branchHead().equals(now.branchHead())
            || clock.get().minus(sweptAt).compareTo(period) >= 0;
    if (!sweep && now.equals(listedOn)) {
      return;
    }
    try {
      trackOnly(publisher.forge().openPullRequests(branch));
    } catch (ForgeException | RuntimeException e) {
      health.failed("list the open pull requests", e);
      listing.failed();
      return;
    }
    listing.succeeded();
    listing.waitFor(MIN_LISTING_INTERVAL);
    listedOn = now;
    if (sweep) {
      sweptAt = clock.get();
      open.values().forEach(entry -> entry.due = true);
    }
  }

  private void trackOnly(List<PullRequest> pulls) {
    Map<PullRequest, Entry> known = new HashMap<>(open);
    open.clear();
    for (PullRequest pull : pulls) {
      open.put(pull, known.getOrDefault(pull, new Entry(pull, new RetryBackoff(clock))));
    }
  }

  private void review(Entry entry) {
    int number = entry.pull.number();
    try {
      Review review = source.review(publisher.kind().headRef(number));
      if (!review.head().equals(entry.pull.headCommit())) {
        // A forge moves its ref and its record of the head one after the other. Ask for both again.
        listedOn = listedOn == null ? null : new ListingTrigger(-1, listedOn.branchHead());
        entry.backoff.failed();
        return;
      }
      if (!repository.leads()) {
        return;
      }
      boolean statusIsSet = setStatus(entry, review);
      if (health.mayCall()) {
        comment(entry, review);
        entry.due = !statusIsSet;
      }
      if (entry.due) {
        entry.backoff.failed();
      } else {
        entry.backoff.succeeded();
      }
    } catch (IOException | ForgeException | RuntimeException e) {
      health.failed("review pull request " + number, e);
      entry.backoff.failed();
      if (e instanceof IOException && entry.status == null && health.mayCall()) {
        postUnreviewed(entry, String.valueOf(e.getMessage()));
      }
    }
  }

  /**
   * Replaces the comment, so that the review of an earlier commit is not mistaken for this one's.
   */
  private void postUnreviewed(Entry entry, String cause) {
    try {
      entry.status = publisher.postUnreviewed(entry.pull, cause);
    } catch (ForgeException e) {
      health.failed("write on pull request " + entry.pull.number(), e);
    }
  }

  /** Returns whether the forge now has this review's status. */
  private boolean setStatus(Entry entry, Review review) {
    CommitStatus status = publisher.status(review);
    try {
      if (!status.equals(entry.status)) {
        publisher.postStatus(review);
        entry.status = status;
      }
      return true;
    } catch (ForgeException e) {
      health.failed("set the status of pull request " + entry.pull.number(), e);
      return false;
    }
  }

  private void comment(Entry entry, Review review) throws ForgeException {
    // The text changes whenever the branch moves. Most pull requests touch no plan file and have no
    // comment, so skip the calls to the forge for those.
    String hash = review.touchesPlanFiles() ? Sha256.of(publisher.comment(review)) : "";
    if (!hash.equals(entry.commentHash)) {
      publisher.postComment(entry.pull.number(), review);
      entry.commentHash = hash;
    }
  }
}
