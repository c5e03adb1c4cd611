package io.fenceline.review.bot;

import io.fenceline.core.planchange.CommitProgress;
import io.fenceline.engine.api.RepositoryApi;
import io.fenceline.review.forge.CommitStatus;
import io.fenceline.review.forge.CommitStatus.State;
import io.fenceline.review.forge.Forge;
import io.fenceline.review.forge.ForgeException;
import java.time.Duration;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;

/** Sets the commit status of the branch's head to applied, moving, held or refused. */
final class RolloutStatus implements Runnable {
  /** A hold may last for days, and each check compares every plan. */
  private static final Duration MIN_CHECK_INTERVAL = Duration.ofSeconds(1);

  private record Posted(String commit, CommitStatus status) {}

  private final RepositoryApi repository;
  private final Forge forge;
  private final String context;
  private final ForgeHealth health;
  private final RetryBackoff backoff;
  private @Nullable Posted last;

  RolloutStatus(
      RepositoryApi repository,
      Forge forge,
      String label,
      ForgeHealth health,
      Supplier<Duration> clock) {
    this.repository = repository;
    this.forge = forge;
    this.context = label + "/apply";
    this.health = health;
    this.backoff = new RetryBackoff(clock);
  }

  @Override
  public void run() {
    if (!repository.leads()) {
      last = null;
    } else if (backoff.isOver() && health.mayCall() && !isSettled()) {
      try {
        Optional<RepositoryApi.Rollout> rollout = repository.rollout();
        if (rollout.isPresent()) {
          report(rollout.get().commit(), rollout.get().progress());
        }
        backoff.succeeded();
      } catch (ForgeException | RuntimeException e) {
        health.failed("set the status of the branch's head", e);
        backoff.failed();
      }
    }
  }

  private boolean isSettled() {
    return last != null
        && last.status().state() == State.SUCCESS
        && repository.head().equals(Optional.of(last.commit()));
  }

  private void report(String commit, CommitProgress progress) throws ForgeException {
    CommitStatus status =
        switch (progress.stage()) {
          case ARRIVING -> null;
          case APPLIED -> new CommitStatus(context, State.SUCCESS, "applied");
          case MOVING -> new CommitStatus(context, State.PENDING, "moving " + progress.detail());
          case HELD -> new CommitStatus(context, State.PENDING, "held: " + progress.detail());
          case REFUSED -> new CommitStatus(context, State.FAILURE, "refused: " + progress.detail());
        };
    if (status == null) {
      return;
    }
    Posted earlier = last;
    Posted now = new Posted(commit, status);
    if (now.equals(earlier)) {
      backoff.waitFor(MIN_CHECK_INTERVAL);
      return;
    }
    forge.status(commit, status);
    last = now;
    // This comes last and is not retried: after a force-push the forge may no longer have the
    // commit.
    if (earlier != null
        && !earlier.commit().equals(commit)
        && earlier.status().state() == State.PENDING) {
      forge.status(
          earlier.commit(),
          new CommitStatus(context, State.PENDING, "superseded; see commit " + commit));
    }
  }
}
