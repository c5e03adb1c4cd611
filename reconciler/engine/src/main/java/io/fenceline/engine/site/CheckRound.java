package io.fenceline.engine.site;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.calls.CallResult;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.core.site.RoutineCheck;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Tick;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Repeats one routine check, and writes its result only when that is news. */
final class CheckRound {
  /** A node that has just started, or just taken the lead, reads everything within this. */
  private static final Duration FIRST_WITHIN = Duration.ofSeconds(5);

  private static final Duration LEAST_SPACING = Duration.ofMillis(50);

  private static final int STEPS_IN_AN_INTERVAL = 600;

  private record Found(Generation generation, boolean frozen, Mirror.Scan scan, CallResult result) {
    /** Before its adoption, and while it is frozen, a plan's ticks may go back unnoticed. */
    boolean mayPredateALoss(Mirror mirror) {
      return (frozen || generation.equals(Generation.NONE)) && !scan.equals(mirror.lastScan());
    }
  }

  private final Workshop shop;
  private final Expectations expectations;
  private final PlanName plan;
  private final Alarm alarm;
  private RoutineCheck check;
  private Duration due;
  private @Nullable Duration expected;
  private @Nullable Duration lastStart;
  private @Nullable Tick lastBegan;
  private @Nullable Found unwritten;
  private boolean reading;
  private boolean writing;
  private boolean stopped;

  CheckRound(Workshop shop, Expectations expectations, PlanName plan, RoutineCheck check) {
    this.shop = shop;
    this.expectations = expectations;
    this.plan = plan;
    this.check = check;
    this.alarm = new Alarm(shop.loop(), this::read);
    this.due =
        shop.loop()
            .now()
            .plus(shop.loop().jitter(Collections.min(List.of(check.interval(), FIRST_WITHIN))));
    alarm.set(due.minus(shop.loop().now()));
  }

  void update(RoutineCheck next) {
    check = next;
    expect();
    write();
    hurry();
  }

  void stop() {
    stopped = true;
    expect();
    alarm.cancel();
  }

  /** Keeps on file when the next reading of readiness should be in hand. */
  private void expect() {
    if (expected != null) {
      expectations.remove(expected);
    }
    expected =
        stopped || check.action() != Action.READINESS ? null : due.plus(check.target().timeout());
    if (expected != null) {
      expectations.add(expected);
    }
  }

  private void hurry() {
    PlanEntry entry = shop.mirror().plan(plan);
    PlanState state = entry.state().orElse(null);
    if (state == null || reading || stopped) {
      return;
    }
    boolean awaited =
        check.overdue()
            && unwritten == null
            && !writing
            && !entry.calls().containsKey(check.id())
            && !state.tick().equals(lastBegan);
    Duration latest =
        lastStart == null
            ? (awaited ? shop.loop().now() : due)
            : lastStart.plus(awaited ? LEAST_SPACING : check.interval());
    if (latest.compareTo(due) < 0) {
      schedule(latest);
    }
  }

  private void schedule(Duration at) {
    due = Collections.max(List.of(at, shop.loop().now()));
    expect();
    alarm.set(due.minus(shop.loop().now()));
  }

  private void read() {
    PlanEntry entry = shop.mirror().plan(plan);
    PlanState state = entry.state().orElse(null);
    if (state == null || isBeingChanged(entry)) {
      schedule(shop.loop().now().plus(Loop.RETRY));
      return;
    }
    Duration start = shop.loop().now();
    Mirror.Scan scan = shop.mirror().lastScan();
    reading = true;
    lastStart = start;
    lastBegan = state.tick();
    shop.perform(
        shop.task(state, check),
        result -> {
          reading = false;
          if (stopped) {
            return;
          }
          unwritten = new Found(state.generation(), state.isFrozenOrRetired(), scan, result);
          schedule(
              Collections.max(List.of(nextAfter(start), shop.loop().now().plus(LEAST_SPACING))));
          write();
          hurry();
        });
  }

  /** Never later than the interval, which is a promise. */
  private Duration nextAfter(Duration start) {
    Duration early = check.interval().dividedBy(10);
    Duration period = check.interval().minus(early);
    if (!check.target().isShared()) {
      Duration next = start.plus(period).minus(shop.loop().jitter(early));
      // Many plans' checks then share a wake-up, which costs more than a check does.
      return next.minusNanos(
          Math.floorMod(next.toNanos(), check.interval().toNanos() / STEPS_IN_AN_INTERVAL + 1));
    }
    // On the device's own beat, so that its plans share the reading.
    long offset = check.target().device().hashCode() * 1_000_000L;
    return start.plus(period).minusNanos(Math.floorMod(start.toNanos() + offset, period.toNanos()));
  }

  /** Half-way through a change a device reads as neither; the read-back will tell. */
  private boolean isBeingChanged(PlanEntry entry) {
    TargetName target = check.target().name();
    return (check.target().isShield()
            && shop.queue().isBusy(new TargetQueue.Key(plan, check.site(), target)))
        || entry.calls().values().stream()
            .map(Seen::value)
            .anyMatch(
                record ->
                    record.call().isAt(check.site(), target)
                        && record.call().action().changes()
                        && record.result() == null
                        && shop.self().claim().equals(record.claim()));
  }

  private void write() {
    PlanEntry entry = shop.mirror().plan(plan);
    PlanState state = entry.state().orElse(null);
    Found found = unwritten;
    if (found == null || writing || stopped || state == null) {
      return;
    }
    Seen<CallRecord> earlier = entry.calls().get(check.id());
    boolean known =
        (earlier == null || !check.published())
            ? !check.isNews(state, found.result())
            : found.result().equals(earlier.value().result());
    if (known || found.mayPredateALoss(shop.mirror())) {
      unwritten = null;
      return;
    }
    String key = Keys.call(plan, check.id());
    // Guarded by the state too, so that a copy that lands late cannot bring an old reading back.
    Transaction transaction =
        new Transaction(
            List.of(
                entry.stateUnchanged(),
                Stored.unchanged(key, earlier == null ? null : earlier.stored())),
            List.of(
                Codec.put(
                    key, check.report(found.generation(), shop.self().name(), found.result()))));
    writing = true;
    shop.loop()
        .when(
            shop.store().commit(transaction),
            result -> {
              writing = false;
              if (result instanceof CommitResult.Committed) {
                unwritten = found.equals(unwritten) ? null : unwritten;
                hurry();
              }
              // After a conflict, the change that caused it has arrived or is on its way.
              if (result instanceof CommitResult.Conflict
                  && !shop.mirror().plan(plan).equals(entry)) {
                write();
              } else if (unwritten != null) {
                shop.loop().retry(this::write);
              }
            });
  }
}
