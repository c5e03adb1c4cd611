package io.fenceline.engine.agent;

import io.fenceline.engine.device.DeviceCaller;
import io.fenceline.engine.device.TaskFactory;
import io.fenceline.engine.journal.NodeJournal;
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
import io.fenceline.kernel.RoutineCheck;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/** Keeps a {@link RoutineCheckRunner} for each routine check that is this node's to make. */
final class RoutineCheckManager {
  private final NodeIdentity self;
  private final Store store;
  private final Loop loop;
  private final Mirror mirror;
  private final NodeJournal journal;
  private final DeviceCaller devices;
  private final boolean mayLead;

  /** By plan, and then by {@link RoutineCheck#id}. */
  private final Map<PlanName, Map<String, RoutineCheckRunner>> runners = new HashMap<>();

  /** How many readiness checks should have ended by each moment. */
  private final TreeMap<Duration, Integer> readinessDeadlines = new TreeMap<>();

  private Set<NodeName> silentNodes = Set.of();

  RoutineCheckManager(
      NodeIdentity self,
      Store store,
      Loop loop,
      Mirror mirror,
      NodeJournal journal,
      DeviceCaller devices,
      boolean mayLead) {
    this.self = self;
    this.store = store;
    this.loop = loop;
    this.mirror = mirror;
    this.journal = journal;
    this.devices = devices;
    this.mayLead = mayLead;
  }

  void sync(PlanEntry entry) {
    PlanName plan = entry.name();
    boolean leading = self.leads(mirror.members().leader());
    List<RoutineCheck> checks =
        journal
            .trustedState(entry)
            .map(state -> RoutineCheck.of(state, self.name(), leading, mayLead))
            .orElse(List.of());
    Map<String, RoutineCheckRunner> before =
        Objects.requireNonNullElse(runners.remove(plan), new TreeMap<>());
    Map<String, RoutineCheckRunner> after = new TreeMap<>();
    for (RoutineCheck check : checks) {
      RoutineCheckRunner runner = before.remove(check.id());
      if (runner == null) {
        runner = new RoutineCheckRunner(plan, check);
      }
      after.put(check.id(), runner);
      runner.update(check);
    }
    before.values().forEach(RoutineCheckRunner::stop);
    if (!after.isEmpty()) {
      runners.put(plan, after);
    }
  }

  /** Other nodes' silence grows only as this node's own heartbeats come back. */
  void heartbeatConfirmed() {
    Set<NodeName> before = silentNodes;
    silentNodes =
        mirror.members().nodes(loop.now()).entrySet().stream()
            .filter(node -> !node.getValue().isLive())
            .map(Map.Entry::getKey)
            .collect(Collectors.toSet());
    if (!silentNodes.equals(before)) {
      new TreeMap<>(runners)
          .values()
          .forEach(ofPlan -> ofPlan.values().forEach(RoutineCheckRunner::bringForwardIfNeeded));
    }
  }

  /**
   * How far the most overdue readiness check is behind, for the heartbeat. An unchanged result is
   * not written, so without this the leader could not tell a steady reading from a stale one.
   */
  Duration readinessChecksLateBy() {
    Duration now = loop.now();
    return readinessDeadlines.isEmpty() || readinessDeadlines.firstKey().compareTo(now) > 0
        ? Duration.ZERO
        : now.minus(readinessDeadlines.firstKey());
  }

  /**
   * Repeats one {@link RoutineCheck}. It writes a result to the store only if that differs from the
   * plan's state, so idle plans cause no writes but heartbeats.
   */
  private final class RoutineCheckRunner {
    /** A node that has just started, or taken the lead, spreads its first checks over this time. */
    private static final Duration FIRST_CHECK_WITHIN = Duration.ofSeconds(5);

    private static final Duration MIN_PAUSE_BETWEEN_CHECKS = Duration.ofMillis(50);

    private static final int TIMER_SLOTS_PER_INTERVAL = 600;

    private record UnwrittenResult(
        Generation generation, boolean frozen, Mirror.Scan scan, CallResult result) {
      /**
       * Whether the mirror has been reloaded since the reading, at a time when the journal cannot
       * detect a lost store: before adoption, or while the plan is frozen. The reading's tick may
       * then be from the lost store, and would pass for a recent one.
       */
      boolean mayPredateStoreLoss(Mirror mirror) {
        return (frozen || generation.equals(Generation.NONE)) && !scan.equals(mirror.lastScan());
      }
    }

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
    private boolean readDuringSilence;

    RoutineCheckRunner(PlanName plan, RoutineCheck check) {
      this.plan = plan;
      this.check = check;
      this.alarm = new Alarm(loop, this::read);
      this.dueAt =
          loop.now()
              .plus(loop.jitter(Collections.min(List.of(check.interval(), FIRST_CHECK_WITHIN))));
      alarm.setAt(dueAt);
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

    private void updateReadinessDeadline() {
      if (readinessDeadline != null) {
        readinessDeadlines.computeIfPresent(
            readinessDeadline, (same, count) -> count == 1 ? null : count - 1);
      }
      readinessDeadline =
          stopped || check.action() != Action.READINESS
              ? null
              : dueAt.plus(check.target().timeout());
      if (readinessDeadline != null) {
        readinessDeadlines.merge(readinessDeadline, 1, Integer::sum);
      }
    }

    /**
     * Moves the next check earlier if its interval has shrunk, the state has no usable reading, or
     * the site's node has just fallen silent.
     */
    private void bringForwardIfNeeded() {
      PlanEntry entry = mirror.plan(plan);
      PlanState state = entry.state().orElse(null);
      if (state == null || reading || stopped) {
        return;
      }
      readDuringSilence &= siteIsSilent(state);
      boolean awaited =
          (check.overdue()
                  && unwritten == null
                  && !writing
                  && !entry.calls().containsKey(check.id())
                  && !state.tick().equals(lastStartTick))
              || (!readDuringSilence && siteIsSilent(state) && check.isRepeatedOnSilence(state));
      Duration latest =
          lastStartedAt == null
              ? (awaited ? loop.now() : dueAt)
              : lastStartedAt.plus(awaited ? MIN_PAUSE_BETWEEN_CHECKS : check.interval());
      if (latest.compareTo(dueAt) < 0) {
        schedule(latest);
      }
    }

    private boolean siteIsSilent(PlanState state) {
      Site site = state.plan().sites().get(check.site());
      return site != null && silentNodes.contains(site.node());
    }

    private void schedule(Duration at) {
      dueAt = Collections.max(List.of(at, loop.now()));
      updateReadinessDeadline();
      alarm.setAt(dueAt);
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
      readDuringSilence = siteIsSilent(state);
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

    /** Always somewhat early, because the interval is the longest that the plan allows. */
    private Duration nextCheckAt(Duration start) {
      Duration early = check.interval().dividedBy(10);
      Duration period = check.interval().minus(early);
      if (!check.target().isShared()) {
        Duration next = start.plus(period).minus(loop.jitter(early));
        // Rounded down to a slot, so that many checks share a wake-up. That costs more than a
        // check.
        return next.minusNanos(
            Math.floorMod(
                next.toNanos(), check.interval().toNanos() / TIMER_SLOTS_PER_INTERVAL + 1));
      }
      // All plans on a shared device get the same moments, so that they share one reading.
      long offset = check.target().device().hashCode() * 1_000_000L;
      return start
          .plus(period)
          .minusNanos(Math.floorMod(start.toNanos() + offset, period.toNanos()));
    }

    /** A reading in the middle of a change would mislead. The change's own read-back follows. */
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
      UnwrittenResult pending = unwritten;
      if (pending == null || writing || stopped || state == null) {
        return;
      }
      Seen<CallRecord> earlier = entry.calls().get(check.id());
      boolean known =
          (earlier == null || !check.published())
              ? !check.differsFromState(state, pending.result())
              : pending.result().equals(earlier.value().result());
      if (known || pending.mayPredateStoreLoss(mirror)) {
        unwritten = null;
        return;
      }
      String key = StoreKeys.call(plan, check.id());
      // The guard on the state keeps a write that lands late from bringing an old reading back.
      Transaction transaction =
          new Transaction(
              List.of(
                  entry.stateUnchanged(),
                  Stored.unchanged(key, earlier == null ? null : earlier.stored())),
              List.of(
                  RecordCodec.put(
                      key,
                      check.toCallRecord(pending.generation(), self.name(), pending.result()))));
      writing = true;
      loop.when(
          store.commit(transaction),
          result -> {
            writing = false;
            if (result instanceof CommitResult.Committed) {
              unwritten = pending.equals(unwritten) ? null : unwritten;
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
}
