package io.fenceline.engine.cluster;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.MemberRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * Claims the node's name in the store at start, and again if the claim is lost. If another process
 * holds the name, this watches that process's heartbeats. It takes the name once they have stopped,
 * and halts the node if they go on.
 */
public final class Membership {
  /**
   * The holder counts as dead once this many reads, an interval apart, have found its heartbeat
   * unchanged.
   */
  private static final int UNCHANGED_READS_UNTIL_SILENT = 8;

  /**
   * The holder counts as alive after this many new heartbeats in a row, each sent later than the
   * one before. One is not enough, since the last writes of a dead process can land late and in any
   * order.
   */
  private static final int HEARTBEATS_UNTIL_ALIVE = 6;

  private final Store store;
  private final Loop loop;
  private final NodeIdentity self;
  private final Runnable onJoined;
  private final Consumer<String> onRefused;
  private boolean joinedBefore;
  private volatile @Nullable String lastFailure;

  public Membership(
      Store store, Loop loop, NodeIdentity self, Runnable onJoined, Consumer<String> onRefused) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.onJoined = onJoined;
    this.onRefused = onRefused;
  }

  public void join() {
    read(StoreKeys.member(self.name()), MemberRecord.class, this::holderRead);
  }

  /** Why the node has not been able to claim its name. Any thread may ask. */
  public Optional<String> lastFailure() {
    return Optional.ofNullable(lastFailure);
  }

  private void tryAgain(String cause) {
    lastFailure = cause;
    loop.retry(this::join);
  }

  private void holderRead(@Nullable Stored<MemberRecord> holder) {
    if (holder != null && holder.value().equals(self.member())) {
      joinedBefore = true;
      lastFailure = null;
      onJoined.run();
    } else if (holder == null
        || (!joinedBefore && holder.value().journal().equals(self.member().journal()))) {
      // Only one process can have a journal open. A holder with this node's journal has therefore
      // ended.
      takeName(List.of(Stored.unchanged(StoreKeys.member(self.name()), holder)));
    } else {
      awaitHolderSilence(holder, null, 0, 0);
    }
  }

  private void awaitHolderSilence(
      Stored<MemberRecord> holder, @Nullable Stored<Heartbeat> last, int reads, int advances) {
    String key = StoreKeys.heartbeat(self.name());
    read(
        key,
        Heartbeat.class,
        report -> {
          if (revision(report) < revision(last)) {
            // The store was restored from a snapshot, which says nothing about the holder.
            join();
          } else if (reads > 0 && revision(report) > revision(last)) {
            int inOrder = follows(report, last) ? advances + 1 : 0;
            if (inOrder == HEARTBEATS_UNTIL_ALIVE) {
              onRefused.accept(
                  "another process is running as node "
                      + self.name()
                      + ". Stop it, or give this one its own --node");
            } else {
              loop.after(Heartbeat.INTERVAL, () -> awaitHolderSilence(holder, report, 1, inOrder));
            }
          } else if (reads < UNCHANGED_READS_UNTIL_SILENT) {
            loop.after(
                Heartbeat.INTERVAL, () -> awaitHolderSilence(holder, report, reads + 1, advances));
          } else {
            takeName(List.of(holder.unchanged(), Stored.unchanged(key, report)));
          }
        });
  }

  private static long revision(@Nullable Stored<Heartbeat> report) {
    return report == null ? 0 : report.revision();
  }

  private static boolean follows(
      @Nullable Stored<Heartbeat> report, @Nullable Stored<Heartbeat> last) {
    return report != null
        && (last == null || report.value().sent().compareTo(last.value().sent()) > 0);
  }

  private <T> void read(String key, Class<T> type, Consumer<@Nullable Stored<T>> then) {
    loop.when(
        store.get(key),
        found -> {
          try {
            then.accept(found.map(entry -> RecordCodec.decode(entry, type)).orElse(null));
          } catch (UnreadableRecordException e) {
            onRefused.accept(String.valueOf(e.getMessage()));
          }
        },
        this::tryAgain);
  }

  private void takeName(List<Transaction.Guard> guards) {
    Transaction taking =
        new Transaction(
            guards, List.of(RecordCodec.put(StoreKeys.member(self.name()), self.member())));
    loop.when(
        store.commit(taking),
        result -> {
          if (result instanceof CommitResult.Committed) {
            join();
          } else if (result instanceof CommitResult.Unknown unknown) {
            tryAgain(unknown.cause());
          } else {
            loop.retry(this::join);
          }
        });
  }
}
