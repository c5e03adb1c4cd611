package io.fenceline.engine.api;

import java.util.ArrayList;
import java.util.Iterator;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/** The lines of a backup, without their endings, a batch at a time. */
public interface BackupLines {
  /** The next batch; an empty one is the end. It is not asked for until the last has come. */
  CompletableFuture<List<String>> next();

  /** Lines that are all in hand, as one batch. */
  static BackupLines of(List<String> lines) {
    Iterator<List<String>> batches = List.of(lines).iterator();
    return () -> CompletableFuture.completedFuture(batches.hasNext() ? batches.next() : List.of());
  }

  /** Every line that is left, in memory. */
  default CompletableFuture<List<String>> all() {
    return collect(new ArrayList<>());
  }

  private CompletableFuture<List<String>> collect(List<String> before) {
    return next()
        .thenCompose(
            batch ->
                before.addAll(batch) ? collect(before) : CompletableFuture.completedFuture(before));
  }
}
