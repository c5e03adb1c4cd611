package io.fenceline.app.bot;

import io.fenceline.app.forge.Forge;
import io.fenceline.app.review.LiveState;
import io.fenceline.app.review.Publisher;
import io.fenceline.app.review.Review;
import io.fenceline.app.review.Reviewer;
import io.fenceline.app.source.DriverCatalog;
import io.fenceline.app.source.PlanReader;
import io.fenceline.app.source.git.GitOptions;
import io.fenceline.app.source.git.Proposal;
import io.fenceline.app.source.git.Proposals;
import io.fenceline.app.support.Daemons;
import io.fenceline.engine.Node;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.Executors;
import java.util.concurrent.ScheduledExecutorService;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Runs each job on a thread of its own, which nothing else waits for. Both idle on a follower. */
public final class ForgeBot implements AutoCloseable {
  private static final Duration PAUSE = Duration.ofMillis(200);
  private static final Duration CLOSE_WAIT = Duration.ofSeconds(2);

  private final Node node;
  private final Proposals proposals;
  private final PlanReader reader;
  private final List<Runnable> jobs;
  private final ScheduledExecutorService threads =
      Executors.newScheduledThreadPool(2, Daemons.named("fenceline-forge"));

  /** Contacts nobody until it is started. */
  public ForgeBot(
      BotConfig config, GitOptions git, Node node, DriverCatalog drivers, Runnable countFailure) {
    this.node = node;
    this.proposals = new Proposals(git);
    this.reader = new PlanReader(drivers);
    Supplier<Duration> clock = () -> Duration.ofNanos(System.nanoTime());
    ForgeHealth health = new ForgeHealth(clock, countFailure);
    Forge forge = Forge.of(config.forge());
    Publisher publisher = new Publisher(forge, config.forge().kind(), config.label());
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
      var unused = threads.scheduleWithFixedDelay(job, 0, PAUSE.toMillis(), TimeUnit.MILLISECONDS);
    }
  }

  private Review review(String ref) throws IOException {
    try (Proposal proposal = proposals.fetch(ref)) {
      return Reviewer.review(
          reader,
          proposal,
          (merge, notes) ->
              Optional.of(LiveState.of(node, node.repository(), reader, merge.merged())));
    }
  }

  @Override
  public void close() {
    threads.shutdownNow();
    try {
      threads.awaitTermination(CLOSE_WAIT.toMillis(), TimeUnit.MILLISECONDS);
    } catch (InterruptedException e) {
      Thread.currentThread().interrupt();
    }
  }
}
