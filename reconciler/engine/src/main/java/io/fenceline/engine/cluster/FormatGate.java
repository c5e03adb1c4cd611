package io.fenceline.engine.cluster;

import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.port.Cancellable;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.model.plan.NodeName;
import java.util.List;
import java.util.Optional;
import java.util.concurrent.CompletableFuture;
import java.util.function.Supplier;
import java.util.regex.Matcher;
import java.util.regex.Pattern;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** The store, less any commit that an older node could not read. */
public final class FormatGate implements Store {
  private static final Logger LOG = LoggerFactory.getLogger(FormatGate.class);

  /** How {@link RecordCodec} starts a record, which spares parsing each one again. */
  private static final Pattern FORMAT = Pattern.compile("\\{\"format\":([0-9]{1,9}),");

  private final Store store;
  private final Supplier<ClusterMembers> roster;
  private Optional<String> logged = Optional.empty();

  public FormatGate(Store store, Supplier<ClusterMembers> roster) {
    this.store = store;
    this.roster = roster;
  }

  /** Logs which nodes must be upgraded, whenever that has changed. One thread calls it. */
  public void logUpgradeAwaited() {
    ClusterMembers now = roster.get();
    // Until this process has reported, the node's own report may be an older build's.
    Optional<String> awaited =
        now.connectivity().currentAsOf() == null ? Optional.empty() : Formats.upgradeAwaited(now);
    if (!awaited.equals(logged)) {
      logged = awaited;
      awaited.ifPresentOrElse(
          LOG::warn, () -> LOG.info("this node no longer waits for an upgrade"));
    }
  }

  /** A refusal is an unknown result, as a full store's is: callers try again, and say why. */
  @Override
  public CompletableFuture<CommitResult> commit(Transaction transaction) {
    for (Transaction.Write write : transaction.writes()) {
      int format = formatOf(write.value());
      if (format > RecordCodec.OLDEST_FORMAT && format > Formats.common(roster.get())) {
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
    return envelope.lookingAt() ? Integer.parseInt(envelope.group(1)) : RecordCodec.OLDEST_FORMAT;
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
