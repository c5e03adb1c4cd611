package io.fenceline.engine.store;

import io.fenceline.engine.port.Transaction;
import org.jspecify.annotations.Nullable;

/** A decoded record, with its key and the revision of its last write. */
public record Stored<T>(String key, T value, long revision) {
  /** A guard that holds until the record is written again. */
  public Transaction.Guard unchanged() {
    return new Transaction.RevisionIs(key, revision);
  }

  /** The same for a key that may have been absent when it was read. */
  public static Transaction.Guard unchanged(String key, @Nullable Stored<?> read) {
    return new Transaction.RevisionIs(key, read == null ? 0 : read.revision);
  }

  public Transaction.Write replacedBy(T next) {
    return RecordCodec.put(key, next);
  }

  public Transaction.Write deleted() {
    return new Transaction.Write(key, null);
  }

  /** This record after a commit of {@link #replacedBy}. */
  public Stored<T> committedAs(T next, long at) {
    return new Stored<>(key, next, at);
  }
}
