package io.fenceline.engine.journal;

import io.fenceline.engine.port.Journal;
import java.time.Duration;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Finds out that the journal cannot be written before a promotion needs it. It has no timer: each
 * heartbeat takes the last check's result and starts the next check.
 */
public final class JournalMonitor {
  private static final Logger LOG = LoggerFactory.getLogger(JournalMonitor.class);
  private static final Duration HUNG_AFTER = Duration.ofSeconds(10);

  private final Journal journal;
  private final Runnable onWritable;
  private @Nullable CompletableFuture<Optional<String>> check;
  private Duration checkBegan = Duration.ZERO;
  private @Nullable String problem;

  /**
   * @param onWritable runs after each check that passes
   */
  public JournalMonitor(Journal journal, Runnable onWritable) {
    this.journal = journal;
    this.onWritable = onWritable;
  }

  /** Why the journal cannot be written; null if it can. */
  public @Nullable String poll(Duration now) {
    if (check != null && !check.isDone()) {
      if (now.minus(checkBegan).compareTo(HUNG_AFTER) > 0) {
        setProblem("its disk has not answered for over " + HUNG_AFTER.toSeconds() + " s");
      }
      return problem;
    }
    if (check != null) {
      setProblem(check.join().orElse(null));
      if (problem == null) {
        onWritable.run();
      }
    }
    check = journal.findProblem();
    checkBegan = now;
    return problem;
  }

  private void setProblem(@Nullable String found) {
    if (found != null && problem == null) {
      LOG.error(
          "the journal cannot be written, so no site of this node can be promoted: {}", found);
    } else if (found == null && problem != null) {
      LOG.info("the journal can be written again");
    }
    problem = found;
  }
}
