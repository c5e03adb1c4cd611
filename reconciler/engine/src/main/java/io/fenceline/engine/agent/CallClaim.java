package io.fenceline.engine.agent;

import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.plan.PlanName;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;

/**
 * This node's writes to one call's record: it claims the call, and records how it went. Each write
 * is guarded by the revision last seen, so it fails if the leader has cancelled or closed the call.
 */
final class CallClaim {
  private final NodeIdentity self;
  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final PlanName plan;
  private Stored<CallRecord> record;

  CallClaim(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      PlanName plan,
      Stored<CallRecord> record) {
    this.self = self;
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.plan = plan;
    this.record = record;
  }

  /** Whether this process holds the claim. It is unknown if the store did not answer. */
  enum Status {
    HELD,
    LOST,
    UNKNOWN
  }

  PlanName plan() {
    return plan;
  }

  DeviceCall call() {
    return record.value().call();
  }

  boolean hasAttempt() {
    return record.value().result() != null;
  }

  boolean isCancelled() {
    return record.value().cancelled();
  }

  boolean isUnchangedInMirror() {
    Seen<CallRecord> seen = mirror.plan(plan).calls().get(call().id());
    return seen != null
        && seen.stored().revision() == record.revision()
        && seen.value().equals(record.value());
  }

  /** Claims the call, if the conditions hold. It may be repeated after {@link Status#UNKNOWN}. */
  void acquire(List<Transaction.Guard> conditions, Consumer<Status> then) {
    CallRecord claimed = record.value().withClaim(self.claim());
    write(
        claimed,
        conditions,
        result -> {
          if (result instanceof CommitResult.Conflict) {
            // The conflict may be with an earlier try of this same claim, whose reply was lost.
            confirm(then);
          } else {
            then.accept(result instanceof CommitResult.Committed ? Status.HELD : Status.UNKNOWN);
          }
        });
  }

  /** Reads the record from the store, to learn whether this process still holds the claim. */
  void confirm(Consumer<Status> then) {
    reread(
        open ->
            then.accept(
                open && self.claim().equals(record.value().claim()) ? Status.HELD : Status.LOST),
        () -> then.accept(Status.UNKNOWN));
  }

  /**
   * Records how an attempt of a repeating call went, and leaves the call open. The callback gets
   * whether that is known to be written.
   */
  void recordAttempt(CallResult result, Consumer<Boolean> then) {
    write(
        record.value().withResult(result),
        List.of(),
        answer -> then.accept(answer instanceof CommitResult.Committed));
  }

  /**
   * Retries until the result is written, or the leader has closed the call. The callback gets
   * whether the result was written.
   */
  void finish(CallResult result, Consumer<Boolean> then) {
    write(
        record.value().finishedWith(result),
        List.of(),
        answer -> {
          Runnable again = () -> finish(result, then);
          if (answer instanceof CommitResult.Committed) {
            then.accept(true);
          } else if (answer instanceof CommitResult.Unknown) {
            loop.retry(again);
          } else {
            Runnable closed = () -> then.accept(false);
            reread(open -> (open ? again : closed).run(), () -> loop.retry(again));
          }
        });
  }

  /**
   * Tells the leader, in a new record, that the device may have changed after it closed the call.
   */
  void reportLateChange(Runnable then) {
    DeviceCall call = call();
    DeviceCall notice =
        new DeviceCall(
            "late~" + call.id(),
            call.issued(),
            call.generation(),
            call.site(),
            call.target(),
            call.role(),
            call.action(),
            call.node(),
            call.timeout(),
            null,
            null,
            false,
            null,
            false);
    String key = StoreKeys.call(plan, notice.id());
    CallRecord overtaken =
        CallRecord.issued(notice).finishedWith(CallResult.overtakenAt(call.issued()));
    loop.when(
        store.commit(
            new Transaction(
                List.of(Stored.unchanged(key, null)), List.of(RecordCodec.put(key, overtaken)))),
        answer -> {
          if (answer instanceof CommitResult.Unknown) {
            loop.retry(() -> reportLateChange(then));
          } else {
            then.run();
          }
        });
  }

  private void write(
      CallRecord next, List<Transaction.Guard> conditions, Consumer<CommitResult> then) {
    List<Transaction.Guard> guards = new ArrayList<>(conditions);
    guards.add(record.unchanged());
    loop.when(
        store.commit(new Transaction(guards, List.of(record.replacedBy(next)))),
        result -> {
          if (result instanceof CommitResult.Committed committed) {
            record = record.committedAs(next, committed.revision());
          }
          then.accept(result);
        });
  }

  /** The callback gets whether the call is still open, and not claimed by another process. */
  private void reread(Consumer<Boolean> then, Runnable failed) {
    loop.when(
        store.get(record.key()),
        found -> {
          Stored<CallRecord> now = found.flatMap(CallClaim::decodeIfReadable).orElse(null);
          boolean open =
              now != null
                  && now.value().call().equals(call())
                  && !now.value().finished()
                  && (now.value().claim() == null || self.claim().equals(now.value().claim()));
          if (now != null && open) {
            record = now;
          }
          then.accept(open);
        },
        cause -> failed.run());
  }

  /** An unreadable record counts as a lost claim. The mirror reports it as the plan's fault. */
  private static Optional<Stored<CallRecord>> decodeIfReadable(Store.Entry entry) {
    try {
      return Optional.of(RecordCodec.decode(entry, CallRecord.class));
    } catch (UnreadableRecordException e) {
      return Optional.empty();
    }
  }
}
