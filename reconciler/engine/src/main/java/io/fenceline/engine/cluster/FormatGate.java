package io.fenceline.engine.cluster;

import io.fenceline.core.plan.NodeName;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.engine.port.Transaction;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;

/**
 * The store, less any commit that a peer could not read. A build that has a newer format asks
 * {@link Formats#common} which to write; this is for the place that forgets to.
 */
public final class FormatGate implements Store {
  /** How {@link Codec} starts a record, which spares parsing each one again. */
  private static final Pattern FORMAT = Pattern.compile("\\{\"format\":([0-9]{1,9}),");

  private final Store store;
  private final Supplier<Roster> roster;

  public FormatGate(Store store, Supplier<Roster> roster) {
    this.store = store;
    this.roster = roster;
  }

  /** A refusal is an unknown result, as a full store's is: callers try again, and say why. */
  @Override
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    for (Transaction.Write write : transaction.writes()) {
      int format = formatOf(write.value());
      if (format > Formats.OLDEST && format > Formats.common(roster.get())) {
        List<NodeName> older = Formats.below(format, roster.get());
        return CompletableFuture.completedFuture(
            new CommitResult.Unknown(
                "%s is not written, as it is in format %d, %s"
                    .formatted(
                        write.key(),
                        format,
                        older.isEmpty()
                            ? "and no node has said that it reads that"
                            : "which these nodes cannot read: " + older + "; upgrade them")));
      }
    }
    return store.commit(transaction);
  }

  private static int formatOf(@Nullable String value) {
    Matcher envelope = FORMAT.matcher(value == null ? "" : value);
    return envelope.lookingAt() ? Integer.parseInt(envelope.group(1)) : Formats.OLDEST;
  }

  @Override
  public CompletableFuture<Optional<Entry>> get(String key) {
    return store.get(key);
  }

  @Override
  public CompletableFuture<Page> scan(
      String prefix, @Nullable String afterKey, int limit, long revision) {
    return store.scan(prefix, afterKey, limit, revision);
  }

  @Override
  public Cancellable watch(String prefix, long afterRevision, Watcher watcher) {
    return store.watch(prefix, afterRevision, watcher);
  }

  @Override
  public CompletableFuture<Void> compact(long revision) {
    return store.compact(revision);
  }

  @Override
  public CompletableFuture<Optional<StoreLayout>> layout() {
    return store.layout();
  }

  @Override
  public boolean highlyAvailable() {
    return store.highlyAvailable();
  }

  @Override
  public void close() {
    store.close();
  }
}
