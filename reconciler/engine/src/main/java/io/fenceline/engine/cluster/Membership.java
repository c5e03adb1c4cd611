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

  /** One that has died may still have a few reports on their way. */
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
    loop.when(
        store.get(Keys.member(self.name())),
        found -> {
          try {
            consider(found.map(entry -> Codec.decode(entry, Member.class)).orElse(null));
          } catch (UnreadableRecordException e) {
            onRefused.accept(String.valueOf(e.getMessage()));
          }
        },
        this::tryAgain);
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
      outwait(holder, 0, 0, 0);
    }
  }

  private void outwait(Stored<Member> holder, long lastReport, int reads, int changes) {
    String key = Keys.report(self.name());
    loop.when(
        store.get(key),
        found -> {
          long report = found.map(Store.Entry::revision).orElse(0L);
          boolean changed = reads > 0 && report > lastReport;
          if (report < lastReport) {
            // The store has gone back, which is no sign of another process.
            join();
          } else if (changed && changes + 1 == REPORTS_OF_A_LIVE_HOLDER) {
            onRefused.accept(
                "another process is running as node "
                    + self.name()
                    + ". Stop it, or give this one its own --node");
          } else if (changed) {
            loop.after(Report.INTERVAL, () -> outwait(holder, report, 1, changes + 1));
          } else if (reads < READS_TO_OUTWAIT) {
            loop.after(Report.INTERVAL, () -> outwait(holder, report, reads + 1, changes));
          } else {
            take(List.of(holder.unchanged(), new Transaction.RevisionIs(key, report)));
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
