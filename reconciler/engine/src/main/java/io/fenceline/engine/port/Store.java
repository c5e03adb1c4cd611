package io.fenceline.engine.port;

import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import org.jspecify.annotations.Nullable;

/**
 * A linearizable key-value store with revisions. Keys are relative to the adapter's own prefix.
 *
 * <p>Every future completes within {@link #DEADLINE}. A read that cannot fails with {@link
 * StoreUnavailableException}; a commit never fails, but may be {@link CommitResult.Unknown}.
 */
public interface Store extends AutoCloseable {
  /** Short enough for a lease request to be refused within two seconds. */
  Duration DEADLINE = Duration.ofMillis(1500);

  /** A linearizable read that begins no earlier than this call. */
  CompletableFuture<Optional<Entry>> get(String key);

  /**
   * Reads keys with a prefix, in byte order. A page may be shorter than the limit and still have
   * more.
   *
   * @param afterKey the last key of the previous page, or null to start
   * @param revision 0 for a linearizable read of the present, or the first page's revision; a
   *     revision that the store no longer holds fails the read
   */
  CompletableFuture<Page> scan(String prefix, @Nullable String afterKey, int limit, long revision);

  /** Follows every change under a prefix after a revision, until it is cancelled or breaks. */
  Cancellable watch(String prefix, long afterRevision, Watcher watcher);

  /**
   * Applies all of a transaction's writes at one revision, if all of its guards hold. Never
   * resends.
   */
  CompletableFuture<CommitResult> commit(Transaction transaction);

  /**
   * Discards the versions before a revision. Scans and watches that need them then fail. It
   * succeeds if they are already gone, and does nothing in a store that limits its own history, or
   * that does not let this user compact.
   */
  CompletableFuture<Void> compact(long revision);

  /**
   * The store's members, or empty for an embedded store. Unlike the other calls, this may take
   * several deadlines. A member that does not answer is listed as such, and does not fail the call.
   */
  default CompletableFuture<Optional<StoreLayout>> layout() {
    return CompletableFuture.completedFuture(Optional.empty());
  }

  /** Whether the records outlive the loss of this node. */
  boolean highlyAvailable();

  @Override
  void close();

  /** A key, its value and the revision of its last write. */
  record Entry(String key, CharSequence text, long revision) {
    public String value() {
      return text.toString();
    }
  }

  /** Part of a scan, as of one revision of the store. */
  record Page(List<Entry> entries, boolean more, long revision) {
    /** Where the next page begins, if there is more. */
    public String lastKey() {
      return entries.get(entries.size() - 1).key();
    }
  }

  /** One write as a watch sees it; null text is a deletion. */
  record Change(String key, @Nullable CharSequence text, long revision) {
    public @Nullable String value() {
      return text == null ? null : text.toString();
    }

    /** What the key holds after the write; null after a deletion. */
    public @Nullable Entry entry() {
      return text == null ? null : new Entry(key, text, revision);
    }
  }

  /** Called one at a time, in order. */
  interface Watcher {
    /** One or more whole revisions, with none skipped. */
    void changed(List<Change> changes);

    /** The watch is over and may have missed changes: scan again. */
    void broken(String cause);
  }
}
