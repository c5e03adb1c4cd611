package io.fenceline.review.bot;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.core.planchange.CommitProgress;
import io.fenceline.core.planchange.CommitProgress.Stage;
import io.fenceline.review.forge.ForgeException;
import java.time.Duration;
import org.junit.jupiter.api.Test;

class RolloutStatusTest extends BotFixture {
  private final Runnable job = new RolloutStatus(this, this, "fenceline", health, () -> now);

  @Test
  void eachChangeIsPostedOnce() {
    progress = new CommitProgress(Stage.ARRIVING, "");
    assertThat(run(job, 5)).isEmpty();
    progress = new CommitProgress(Stage.HELD, "erp: why");
    assertThat(run(job, 60)).containsExactly("status base1 PENDING held: erp: why");
    progress = CommitProgress.APPLIED;
    assertThat(run(job, 60)).containsExactly("status base1 SUCCESS applied");
  }

  @Test
  void aRefusedCommitThatIsLaterTrustedIsCorrected() {
    progress = new CommitProgress(Stage.REFUSED, "unknown key");
    assertThat(run(job, 5)).containsExactly("status base1 FAILURE refused: unknown key");
    progress = CommitProgress.APPLIED;
    assertThat(run(job, 5)).containsExactly("status base1 SUCCESS applied");
  }

  @Test
  void aPendingCommitPointsToTheOneThatOvertookItEvenIfThatFails() {
    progress = new CommitProgress(Stage.MOVING, "erp to dc2");
    run(job, 1);
    head = "base2";
    progress = CommitProgress.APPLIED;
    refusals.put("status base1", new ForgeException("no such commit"));

    assertThat(run(job, 60))
        .containsExactly(
            "status base2 SUCCESS applied", "status base1 PENDING superseded; see commit base2");
  }

  @Test
  void aFollowerPostsNothing() {
    leads = false;
    assertThat(run(job, 60)).isEmpty();
  }

  @Test
  void aForgeThatIsDownIsRetriedWithBackOffAndGetsTheLatestStatus() {
    refusals.put("status", new ForgeException("down"));
    assertThat(run(job, 60)).hasSize(6);
    assertThat(failures).isEqualTo(6);

    refusals.clear();
    head = "base2";
    assertThat(run(job, 60)).containsExactly("status base2 SUCCESS applied");
  }

  @Test
  void aRateLimitIsWaitedOut() {
    refusals.put("status", new ForgeException("slow down", Duration.ofSeconds(90)));
    assertThat(run(job, 1)).hasSize(1);
    refusals.clear();

    assertThat(run(job, 89)).isEmpty();
    assertThat(run(job, 1)).containsExactly("status base1 SUCCESS applied");
  }
}
