package io.fenceline.review.bot;

import io.fenceline.engine.Node;
import io.fenceline.plans.PlanReader;
import io.fenceline.plans.git.GitOptions;
import io.fenceline.plans.git.PullRequestFetcher;
import io.fenceline.plans.git.TrialMerge;
import io.fenceline.plans.schema.DriverCatalog;
import io.fenceline.review.LiveState;
import io.fenceline.review.Review;
import io.fenceline.review.ReviewPublisher;
import io.fenceline.review.Reviewer;
import io.fenceline.review.forge.Forge;
import io.fenceline.support.DaemonThreads;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/**
 * Runs {@link PullRequestReviews} and {@link RolloutStatus} for the server. Each has a thread of
 * its own, so a slow forge delays nothing else. Only the leader's bot does anything.
 */
public final class ForgeBot implements AutoCloseable {
  private static final Duration POLL_INTERVAL = Duration.ofMillis(200);
  private static final Duration CLOSE_TIMEOUT = Duration.ofSeconds(2);

  private final Node node;
  private final PullRequestFetcher fetcher;
  private final PlanReader reader;
  private final List<Runnable> jobs;
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(2, DaemonThreads.named("fenceline-forge"));

  /** Contacts nobody until it is started. */
  public ForgeBot(
      BotConfig config, GitOptions git, Node node, DriverCatalog drivers, Runnable countFailure) {
    this.node = node;
    this.fetcher = new PullRequestFetcher(git);
    this.reader = PlanReader.inNode(drivers);
    Supplier<Duration> clock = () -> Duration.ofNanos(System.nanoTime());
    ForgeHealth health = new ForgeHealth(clock, countFailure);
    Forge forge = Forge.of(config.forge());
    ReviewPublisher publisher = new ReviewPublisher(forge, config.forge().kind(), config.label());
    jobs =
        List.of(
            new RolloutStatus(node.repository(), forge, config.label(), health, clock),
            new PullRequestReviews(
                node.repository(),
                publisher,
                this::review,
                git.branch(),
                config.review(),
                health,
                clock));
  }

  public void start() {
    for (Runnable job : jobs) {
      var unused =
          threads.scheduleWithFixedDelay(job, 0, POLL_INTERVAL.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  private Review review(String ref) throws IOException {
    try (TrialMerge trialMerge = fetcher.fetch(ref)) {
      return Reviewer.review(
          reader,
          trialMerge,
          (merge, notes) ->
              Optional.of(LiveState.of(node, node.repository(), reader, merge.merged())));
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      threads.awaitTermination(CLOSE_TIMEOUT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
