package io.fenceline.engine.agent;

import io.fenceline.core.kernel.RoutineCheck;
import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.TaskFactory;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Repeats one routine check, and writes its result only when that is news. */
final class RoutineCheckRunner {
  /** A node that has just started, or just taken the lead, reads everything within this. */
  private static final Duration FIRST_CHECK_WITHIN = Duration.ofSeconds(5);

  private static final Duration MIN_PAUSE_BETWEEN_CHECKS = Duration.ofMillis(50);

  private static final int TIMER_SLOTS_PER_INTERVAL = 600;

  private record UnwrittenResult(
      Generation generation, boolean frozen, Mirror.Scan scan, CallResult result) {
    /** Before its adoption, and while it is frozen, a plan's ticks may go back unnoticed. */
    boolean mayPredateStoreLoss(Mirror mirror) {
      return (frozen || generation.equals(Generation.NONE)) && !scan.equals(mirror.lastScan());
    }
  }

  private final NodeIdentity self;
  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final DeviceCaller devices;
  private final ReadinessDeadlines readinessDeadlines;
  private final PlanName plan;
  private final Alarm alarm;
  private RoutineCheck check;
  private Duration dueAt;
  private @Nullable Duration readinessDeadline;
  private @Nullable Duration lastStartedAt;
  private @Nullable Tick lastStartTick;
  private @Nullable UnwrittenResult unwritten;
  private boolean reading;
  private boolean writing;
  private boolean stopped;

  RoutineCheckRunner(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      DeviceCaller devices,
      ReadinessDeadlines readinessDeadlines,
      PlanName plan,
      RoutineCheck check) {
    this.self = self;
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.devices = devices;
    this.readinessDeadlines = readinessDeadlines;
    this.plan = plan;
    this.check = check;
    this.alarm = new Alarm(loop, this::read);
    this.dueAt =
        loop.now()
            .plus(loop.jitter(Collections.min(List.of(check.interval(), FIRST_CHECK_WITHIN))));
    alarm.set(dueAt.minus(loop.now()));
  }

  void update(RoutineCheck next) {
    check = next;
    updateReadinessDeadline();
    writeIfChanged();
    bringForwardIfNeeded();
  }

  void stop() {
    stopped = true;
    updateReadinessDeadline();
    alarm.cancel();
  }

  /** Keeps on file when the next reading of readiness should be in hand. */
  private void updateReadinessDeadline() {
    if (readinessDeadline != null) {
      readinessDeadlines.remove(readinessDeadline);
    }
    readinessDeadline =
        stopped || check.action() != Action.READINESS ? null : dueAt.plus(check.target().timeout());
    if (readinessDeadline != null) {
      readinessDeadlines.add(readinessDeadline);
    }
  }

  private void bringForwardIfNeeded() {
    PlanEntry entry = mirror.plan(plan);
    PlanState state = entry.state().orElse(null);
    if (state == null || reading || stopped) {
      return;
    }
    boolean awaited =
        check.overdue()
            && unwritten == null
            && !writing
            && !entry.calls().containsKey(check.id())
            && !state.tick().equals(lastStartTick);
    Duration latest =
        lastStartedAt == null
            ? (awaited ? loop.now() : dueAt)
            : lastStartedAt.plus(awaited ? MIN_PAUSE_BETWEEN_CHECKS : check.interval());
    if (latest.compareTo(dueAt) < 0) {
      schedule(latest);
    }
  }

  private void schedule(Duration at) {
    dueAt = Collections.max(List.of(at, loop.now()));
    updateReadinessDeadline();
    alarm.set(dueAt.minus(loop.now()));
  }

  private void read() {
    PlanEntry entry = mirror.plan(plan);
    PlanState state = entry.state().orElse(null);
    if (state == null || isBeingChanged(entry)) {
      schedule(loop.now().plus(Loop.RETRY_DELAY));
      return;
    }
    Duration start = loop.now();
    Mirror.Scan scan = mirror.lastScan();
    reading = true;
    lastStartedAt = start;
    lastStartTick = state.tick();
    devices.perform(
        TaskFactory.forRoutineCheck(state, check),
        result -> {
          reading = false;
          if (stopped) {
            return;
          }
          unwritten =
              new UnwrittenResult(state.generation(), state.isFrozenOrRetired(), scan, result);
          schedule(
              Collections.max(
                  List.of(nextCheckAt(start), loop.now().plus(MIN_PAUSE_BETWEEN_CHECKS))));
          writeIfChanged();
          bringForwardIfNeeded();
        });
  }

  /** Never later than the interval, which is a promise. */
  private Duration nextCheckAt(Duration start) {
    Duration early = check.interval().dividedBy(10);
    Duration period = check.interval().minus(early);
    if (!check.target().isShared()) {
      Duration next = start.plus(period).minus(loop.jitter(early));
      // Many plans' checks then share a wake-up, which costs more than a check does.
      return next.minusNanos(
          Math.floorMod(next.toNanos(), check.interval().toNanos() / TIMER_SLOTS_PER_INTERVAL + 1));
    }
    // On the device's own beat, so that its plans share the reading.
    long offset = check.target().device().hashCode() * 1_000_000L;
    return start.plus(period).minusNanos(Math.floorMod(start.toNanos() + offset, period.toNanos()));
  }

  /** Half-way through a change a device reads as neither; the read-back will tell. */
  private boolean isBeingChanged(PlanEntry entry) {
    TargetName target = check.target().name();
    return (check.target().isShield()
            && devices.queue().isBusy(new TargetRef(plan, check.site(), target)))
        || entry.calls().values().stream()
            .map(Seen::value)
            .anyMatch(
                record ->
                    record.call().isAt(check.site(), target)
                        && record.call().action().changes()
                        && record.result() == null
                        && self.claim().equals(record.claim()));
  }

  private void writeIfChanged() {
    PlanEntry entry = mirror.plan(plan);
    PlanState state = entry.state().orElse(null);
    UnwrittenResult unwrittenResult = unwritten;
    if (unwrittenResult == null || writing || stopped || state == null) {
      return;
    }
    Seen<CallRecord> earlier = entry.calls().get(check.id());
    boolean known =
        (earlier == null || !check.published())
            ? !check.differsFromState(state, unwrittenResult.result())
            : unwrittenResult.result().equals(earlier.value().result());
    if (known || unwrittenResult.mayPredateStoreLoss(mirror)) {
      unwritten = null;
      return;
    }
    String key = StoreKeys.call(plan, check.id());
    // Guarded by the state too, so that a copy that lands late cannot bring an old reading back.
    Transaction transaction =
        new Transaction(
            List.of(
                entry.stateUnchanged(),
                Stored.unchanged(key, earlier == null ? null : earlier.stored())),
            List.of(
                RecordCodec.put(
                    key,
                    check.toCallRecord(
                        unwrittenResult.generation(), self.name(), unwrittenResult.result()))));
    writing = true;
    loop.when(
        store.commit(transaction),
        result -> {
          writing = false;
          if (result instanceof CommitResult.Committed) {
            unwritten = unwrittenResult.equals(unwritten) ? null : unwritten;
            bringForwardIfNeeded();
          }
          // After a conflict, the change that caused it has arrived or is on its way.
          if (result instanceof CommitResult.Conflict && !mirror.plan(plan).equals(entry)) {
            writeIfChanged();
          } else if (unwritten != null) {
            loop.retry(this::writeIfChanged);
          }
        });
  }
}
