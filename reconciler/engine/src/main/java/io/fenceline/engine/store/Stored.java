package io.fenceline.engine.store;

import io.fenceline.engine.port.Transaction;
import org.jspecify.annotations.Nullable;
import tools.jackson.databind.JsonNode;

/**
 * A decoded record, and where it came from.
 *
 * @param withUnknownFields the record as it was written, if it has fields that this version lacks
 */
public record Stored<T>(String key, T value, long revision, @Nullable JsonNode withUnknownFields) {

  public Transaction.Guard unchanged() {
    return new Transaction.RevisionIs(key, revision);
  }

  /** Holds while a key is as it was read, which may be absent. */
  public static Transaction.Guard unchanged(String key, @Nullable Stored<?> read) {
    return new Transaction.RevisionIs(key, read == null ? 0 : read.revision);
  }

  public Transaction.Write replacedBy(T next) {
    return new Transaction.Write(key, RecordCodec.encode(next, this));
  }

  public Transaction.Write deleted() {
    return new Transaction.Write(key, null);
  }

  /** This record after a commit of {@link #replacedBy}. */
  public Stored<T> committedAs(T next, long at) {
    return new Stored<>(key, next, at, withUnknownFields);
  }
}
