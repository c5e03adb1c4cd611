package io.fenceline.engine.port;

import java.util.List;
import java.util.Map;
import java.util.concurrent.CompletableFuture;

/** A node's own durable memory, which needs no quorum. One process has it open at a time. */
public interface Journal extends AutoCloseable {
  /** Everything that it held when it was opened. */
  Map<String, String> contents();

  /** Applies the writes as one, in the order of the calls, and completes once they are synced. */
  CompletableFuture<Void> write(List<Transaction.Write> writes);

  @Override
  void close();
}
