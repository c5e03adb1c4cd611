package io.fenceline.engine.store;

import io.fenceline.engine.port.Transaction;
import java.util.ArrayList;
import java.util.Collection;
import java.util.List;
import java.util.Map;
import java.util.function.Function;

/** Cuts a long list of writes into batches that each fit in one etcd transaction. */
public final class WriteBatches {
  /** Leaves room in a transaction for the source record and the guards. */
  public static final int MAX_BLOBS = 100;

  /** A third of etcd's limit on a request, since a character may take three bytes. */
  private static final int MAX_CHARS = 400_000;

  private WriteBatches() {}

  /** The {@code text} function gives the value that an item writes. */
  public static <T> List<List<T>> of(Collection<T> items, int maxItems, Function<T, String> text) {
    List<List<T>> batches = new ArrayList<>();
    List<T> batch = new ArrayList<>();
    int chars = 0;
    for (T item : items) {
      int length = text.apply(item).length();
      if (batches.isEmpty() || batch.size() == maxItems || chars + length > MAX_CHARS) {
        batch = new ArrayList<>();
        batches.add(batch);
        chars = 0;
      }
      batch.add(item);
      chars += length;
    }
    return batches;
  }

  /** The writes of some blobs, which are given as their text by hash. */
  public static List<List<Transaction.Write>> ofBlobs(Map<String, String> blobs) {
    return of(
        blobs.entrySet().stream()
            .map(blob -> new Transaction.Write(StoreKeys.blob(blob.getKey()), blob.getValue()))
            .toList(),
        MAX_BLOBS,
        write -> String.valueOf(write.text()));
  }
}
