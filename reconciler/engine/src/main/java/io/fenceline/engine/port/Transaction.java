package io.fenceline.engine.port;

import java.util.List;
import org.jspecify.annotations.Nullable;

/** Guarded writes. A key is written at most once; deleting an absent key changes nothing. */
public record Transaction(List<Guard> guards, List<Write> writes) {
  /** The most guards, and the most writes, that etcd takes by default. */
  public static final int MAX_OPERATIONS = 128;

  public Transaction {
    guards = List.copyOf(guards);
    writes = List.copyOf(writes);
    if (guards.size() > MAX_OPERATIONS || writes.size() > MAX_OPERATIONS) {
      throw new IllegalArgumentException(
          "a transaction has at most " + MAX_OPERATIONS + " guards and writes");
    }
    if (writes.stream().map(Write::key).distinct().count() != writes.size()) {
      throw new IllegalArgumentException("a transaction writes each key at most once");
    }
  }

  /** A condition on one key. */
  public sealed interface Guard {
    String key();
  }

  /** The key was last written at this revision; 0 means that it is absent. */
  public record RevisionIs(String key, long revision) implements Guard {}

  /** The key exists and has this value. */
  public record ValueIs(String key, String value) implements Guard {}

  /** A put, or with null text a deletion. */
  public record Write(String key, @Nullable CharSequence text) {
    public @Nullable String value() {
      return text == null ? null : text.toString();
    }
  }
}
