package io.fenceline.review.bot;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.review.Review;
import io.fenceline.review.ReviewPublisher;
import io.fenceline.review.forge.ForgeException;
import io.fenceline.review.forge.ForgeKind;
import io.fenceline.review.forge.PullRequest;
import java.io.IOException;
import java.time.Duration;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class PullRequestReviewsTest extends BotFixture {
  private static final String VALID = " SUCCESS no plan changes";

  private final Map<String, String> refs = new HashMap<>();
  private final Runnable job =
      new PullRequestReviews(
          this,
          new ReviewPublisher(this, ForgeKind.GITHUB, "fenceline"),
          this::review,
          "main",
          Duration.ofMinutes(5),
          health,
          () -> now);
  private boolean touches = true;
  private List<String> notes = List.of();

  @Test
  void aHookForAPushUpdatesThatPullRequestAlone() {
    push(1, "a");
    push(2, "b");
    run(job, 5);

    push(2, "c");
    assertThat(run(job, 5)).isEmpty();
    requestGitRefresh();

    assertThat(run(job, 5)).containsExactly("list", "status c" + VALID, "comment 2");
  }

  @Test
  void lateAndRepeatedHooksWriteNothingAndCostOneListingASecond() {
    push(1, "a");
    run(job, 5);

    List<String> calls =
        run(
            () -> {
              requestGitRefresh();
              job.run();
            },
            10);

    assertThat(calls).hasSize(10).containsOnly("list");
  }

  @Test
  void aLostHookAndAChangeOfTheLiveStateAreFoundByTheNextSweep() {
    push(1, "a");
    run(job, 5);
    assertThat(run(job, 300)).containsExactly("list");

    push(2, "b");
    notes = List.of("the move has gone stale");

    assertThat(run(job, 300)).containsExactly("list", "comment 1", "status b" + VALID, "comment 2");
  }

  @Test
  void aMovedBaseReplacesTheComment() {
    push(1, "a");
    run(job, 5);
    head = "base2";

    assertThat(run(job, 5)).containsExactly("list", "comment 1");
  }

  @Test
  void aPullRequestThatTouchesNoPlanGetsAStatusAndNoNewComment() {
    touches = false;
    push(1, "a");
    assertThat(run(job, 5)).containsExactly("list", "status a" + VALID, "correct 1");

    head = "base2";
    assertThat(run(job, 5)).containsExactly("list");
  }

  @Test
  void nothingIsPostedUntilTheRefAndTheListingAgree() {
    push(1, "a");
    refs.put(ForgeKind.GITHUB.headRef(1), "b");
    assertThat(run(job, 5)).containsOnly("list");

    push(1, "b");
    assertThat(run(job, 10)).containsExactly("list", "status b" + VALID, "comment 1");
  }

  @Test
  void oneThatCannotBeFetchedOrCommentedOnHoldsUpNoOther() {
    push(1, "a");
    push(2, "b");
    push(3, "c");
    refs.remove(ForgeKind.GITHUB.headRef(1));
    refusals.put("comment 2", new ForgeException("the conversation is locked"));

    assertThat(run(job, 1))
        .containsExactly(
            "list",
            "correct 1",
            "status a PENDING not reviewed: it has no ref refs/pull/1/head",
            "status b" + VALID,
            "comment 2",
            "status c" + VALID,
            "comment 3");
    assertThat(failures).isEqualTo(2);

    refusals.clear();
    assertThat(run(job, 5)).containsExactly("comment 2");
  }

  @Test
  void aStatusThatIsRefusedDoesNotCostTheComment() {
    push(1, "a");
    refusals.put("status", new ForgeException("the commit is a fork's"));

    assertThat(run(job, 2))
        .containsExactly("list", "status a" + VALID, "comment 1", "status a" + VALID);
  }

  @Test
  void aRateLimitStopsEveryCallUntilItIsOver() {
    push(1, "a");
    push(2, "b");
    refusals.put("comment", new ForgeException("slow down", Duration.ofSeconds(60)));
    run(job, 1);
    refusals.clear();
    requestGitRefresh();

    assertThat(run(job, 59)).isEmpty();
    assertThat(run(job, 5)).containsExactly("list", "comment 1", "status b" + VALID, "comment 2");
  }

  @Test
  void onlyTheLeaderReviewsAndANewOneStartsAfresh() {
    push(1, "a");
    leads = false;
    requestGitRefresh();
    assertThat(run(job, 600)).isEmpty();

    leads = true;
    assertThat(run(job, 5)).containsExactly("list", "status a" + VALID, "comment 1");
  }

  private void push(int number, String commit) {
    pulls.removeIf(pull -> pull.number() == number);
    pulls.add(new PullRequest(number, true, "main", commit));
    refs.put(ForgeKind.GITHUB.headRef(number), commit);
  }

  private Review review(String ref) throws IOException {
    if (!refs.containsKey(ref)) {
      throw new IOException("it has no ref " + ref);
    }
    return new Review(
        head,
        refs.get(ref),
        Review.Result.SAME,
        touches,
        List.of(),
        List.of(),
        List.of(),
        notes,
        null);
  }
}
