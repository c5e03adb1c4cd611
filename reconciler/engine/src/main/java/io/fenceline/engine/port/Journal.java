package io.fenceline.engine.port;

import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;

/**
 * A node's own durable storage, which works without the store. Only one process can have it open.
 */
public interface Journal extends AutoCloseable {
  /** Everything that it held when it was opened. */
  Map<String, String> contents();

  /** Applies the writes as one, in the order of the calls, and completes once they are synced. */
  CompletableFuture<Void> write(List<Transaction.Write> writes);

  /**
   * Why a write would fail now, if it would. It is called twice a second, so it must be cheap. The
   * future never fails.
   */
  CompletableFuture<Optional<String>> findProblem();

  @Override
  void close();
}
