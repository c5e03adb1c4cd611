package io.fenceline.engine.cluster;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Member;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.records.UnreadableRecordException;
import io.fenceline.engine.support.Identity;
import io.fenceline.engine.support.Loop;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** Takes a node's name, unless another live process has it. */
public final class Membership {
  /** Reads of the holder's report, an interval apart, that must find it unchanged. */
  private static final int READS_TO_OUTWAIT = 8;

  /**
   * In a row, each sent after the last. Those of a process that has died land late, in any order.
   */
  private static final int REPORTS_OF_A_LIVE_HOLDER = 6;

  private final Store store;
  private final Loop loop;
  private final Identity self;
  private final Runnable onJoined;
  private final Consumer<String> onRefused;
  private boolean joinedBefore;
  private volatile @Nullable String trouble;

  public Membership(
      Store store, Loop loop, Identity self, Runnable onJoined, Consumer<String> onRefused) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.onJoined = onJoined;
    this.onRefused = onRefused;
  }

  public void join() {
    read(Keys.member(self.name()), Member.class, this::consider);
  }

  /** Why the store has not let it join. Any thread may ask. */
  public Optional<String> trouble() {
    return Optional.ofNullable(trouble);
  }

  private void tryAgain(String cause) {
    trouble = cause;
    loop.retry(this::join);
  }

  private void consider(@Nullable Stored<Member> holder) {
    if (holder != null && holder.value().equals(self.member())) {
      joinedBefore = true;
      trouble = null;
      onJoined.run();
    } else if (holder == null
        || (!joinedBefore && holder.value().journal().equals(self.member().journal()))) {
      // One process at a time has a journal open, so an earlier holder with this one has ended.
      take(List.of(Stored.unchanged(Keys.member(self.name()), holder)));
    } else {
      outwait(holder, null, 0, 0);
    }
  }

  private void outwait(
      Stored<Member> holder, @Nullable Stored<Report> last, int reads, int advances) {
    String key = Keys.report(self.name());
    read(
        key,
        Report.class,
        report -> {
          if (revision(report) < revision(last)) {
            // The store has gone back, which is no sign of another process.
            join();
          } else if (reads > 0 && revision(report) > revision(last)) {
            int inOrder = follows(report, last) ? advances + 1 : 0;
            if (inOrder == REPORTS_OF_A_LIVE_HOLDER) {
              onRefused.accept(
                  "another process is running as node "
                      + self.name()
                      + ". Stop it, or give this one its own --node");
            } else {
              loop.after(Report.INTERVAL, () -> outwait(holder, report, 1, inOrder));
            }
          } else if (reads < READS_TO_OUTWAIT) {
            loop.after(Report.INTERVAL, () -> outwait(holder, report, reads + 1, advances));
          } else {
            take(List.of(holder.unchanged(), Stored.unchanged(key, report)));
          }
        });
  }

  private static long revision(@Nullable Stored<Report> report) {
    return report == null ? 0 : report.revision();
  }

  private static boolean follows(@Nullable Stored<Report> report, @Nullable Stored<Report> last) {
    return report != null
        && (last == null || report.value().sent().compareTo(last.value().sent()) > 0);
  }

  private <T> void read(String key, Class<T> type, Consumer<@Nullable Stored<T>> then) {
    loop.when(
        store.get(key),
        found -> {
          try {
            then.accept(found.map(entry -> Codec.decode(entry, type)).orElse(null));
          } catch (UnreadableRecordException e) {
            onRefused.accept(String.valueOf(e.getMessage()));
          }
        },
        this::tryAgain);
  }

  private void take(List<Transaction.Guard> guards) {
    Transaction taking =
        new Transaction(guards, List.of(Codec.put(Keys.member(self.name()), self.member())));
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
