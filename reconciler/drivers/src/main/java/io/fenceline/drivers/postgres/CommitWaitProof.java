package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import java.time.Duration;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.TimeUnit;
import java.util.concurrent.TimeoutException;
import org.jspecify.annotations.Nullable;

/**
 * Shows that a primary's commits really wait, after a reload has set synchronous_standby_names.
 * They do so only once the checkpointer has taken up the reload, whatever pg_stat_replication says.
 * On a busy server, a commit is soon seen waiting. On a quiet one, a checkpoint is cheap.
 */
final class CommitWaitProof {
  private static final Duration WATCH_TIME = Duration.ofMillis(100);
  private static final Duration CHECKPOINT_TIMEOUT = Duration.ofMinutes(10);

  private static final String A_COMMIT_WAITS =
      "select exists (select from pg_stat_activity where wait_event = 'SyncRep' and query_start > pg_conf_load_time())";

  private final LocalServer server;
  private @Nullable CompletableFuture<Void> checkpoints;
  private boolean proven;

  /** Make it only once a session has seen the new setting. */
  CommitWaitProof(LocalServer server) {
    this.server = server;
  }

  /**
   * Works on the proof, and returns whether it is complete.
   *
   * @param pause when to stop waiting for it
   */
  boolean advance(Deadline pause, Deadline deadline) {
    proven =
        proven
            || Deadlines.pollUntil(
                Deadlines.cappedAt(pause, WATCH_TIME),
                Duration.ofMillis(5),
                () -> server.value(A_COMMIT_WAITS, deadline).equals("t"))
            || awaitCheckpoints(pause, deadline);
    return proven;
  }

  private boolean awaitCheckpoints(Deadline pause, Deadline deadline) {
    if (checkpoints == null) {
      Psql psql = server.psql(deadline).unpooled();
      // The first may have been taken up just before the reload was.
      checkpoints =
          CompletableFuture.runAsync(
              () -> psql.runOnce(Deadline.after(CHECKPOINT_TIMEOUT), "checkpoint", "checkpoint"),
              work -> {
                Thread thread = new Thread(work, "commit-wait-proof");
                thread.setDaemon(true);
                thread.start();
              });
    }
    try {
      checkpoints.get(pause.remaining().toNanos(), TimeUnit.NANOSECONDS);
      return true;
    } catch (TimeoutException stillRunning) {
      return false;
    } catch (ExecutionException e) {
      checkpoints = null;
      throw new DeviceException(
          "cannot confirm that commits wait, because a checkpoint failed: "
              + Objects.requireNonNullElse(e.getCause(), e).getMessage());
    } catch (InterruptedException e) {
      throw Deadlines.interrupted();
    }
  }
}
