package io.fenceline.engine.backup;

import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.function.Function;

/** Cuts writes into transactions that the store takes. */
final class WriteBatches {
  /** Half of a transaction, as a move is two operations, less room for other guards. */
  private static final int MAX_ITEMS = 60;

  /** A third of the store's limit on a request, as a character may take three bytes. */
  private static final int MAX_CHARS = 400_000;

  private WriteBatches() {}

  static <T> List<List<T>> of(Collection<T> items, Function<T, String> text) {
    List<List<T>> batches = new ArrayList<>();
    List<T> batch = new ArrayList<>();
    int chars = 0;
    for (T item : items) {
      int length = text.apply(item).length();
      if (batches.isEmpty() || batch.size() == MAX_ITEMS || chars + length > MAX_CHARS) {
        batch = new ArrayList<>();
        batches.add(batch);
        chars = 0;
      }
      batch.add(item);
      chars += length;
    }
    return batches;
  }
}
