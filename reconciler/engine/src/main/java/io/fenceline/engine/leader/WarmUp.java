package io.fenceline.engine.leader;

import io.fenceline.core.decider.Decider;
import io.fenceline.core.decider.Decision;
import io.fenceline.core.kernel.Facts;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.engine.port.Devices;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.HashedPlan;
import io.fenceline.engine.store.HistoryRecord;
import io.fenceline.engine.store.PlanStateRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.command.Command;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import io.fenceline.model.state.Timers;
import java.time.Duration;
import java.time.Instant;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * Plays failovers of a plan against made-up devices, and drops them. It has no port, so nothing
 * comes of it but code that is loaded and compiled before a real one, which is a process's first.
 */
public final class WarmUp {
  private static final int ROUNDS = 5;
  private static final int MAX_DECISIONS = 24;
  private static final Duration STEP = Duration.ofMillis(100);
  private static final Duration LONG_AGO = Duration.ofHours(1);

  private final Site owner;
  private final boolean crashed;
  private final Map<List<Object>, Reading> changed = new HashMap<>();
  private final Map<Tick, Duration> firstSeen = new HashMap<>();
  private PlanState state;
  private List<OpenCall> calls = List.of();
  private Duration now = Duration.ZERO;

  private WarmUp(PlanState active, boolean crashed) {
    this.state = active;
    this.owner = active.plan().site(active.upstream());
    this.crashed = crashed;
  }

  /** Takes the state of an active plan. */
  public static void run(PlanState active) {
    for (int round = 0; round < ROUNDS; round++) {
      play(active, true);
      play(active, false);
    }
  }

  /** A check of the owner's probe, which a node that has never led has never made. */
  public static Optional<Devices.Task> probe(PlanState active) {
    Site owner = active.plan().site(active.upstream());
    return Optional.ofNullable(owner.probe())
        .map(
            probe ->
                new Devices.Task(
                    active.plan().name(),
                    owner.name(),
                    probe,
                    Action.CHECK,
                    active.generation(),
                    active.tick(),
                    probe.timeout(),
                    null,
                    null,
                    null,
                    false,
                    true));
  }

  /** Returns the last state of a failover after a crash, or of a planned one. */
  public static PlanState play(PlanState active, boolean crashed) {
    WarmUp game = new WarmUp(active, crashed);
    Request request = crashed && active.plan().failover().automatic() ? null : game.request();
    for (int i = 0; i < MAX_DECISIONS && !game.isOver(); i++) {
      request = game.decide(request).reply() == null ? request : null;
    }
    return game.state;
  }

  private boolean isOver() {
    return state.phase() == Phase.ACTIVE && !state.isOwner(owner.name());
  }

  private Request request() {
    SiteName to =
        state.sites().keySet().stream()
            .filter(site -> !state.isOwner(site))
            .findFirst()
            .orElse(owner.name());
    return new Request(
        new Origin(new OperationId("warm-up"), "", ""),
        Command.Failover.to(to).withPlanned(!crashed).withAcceptDataLoss(true));
  }

  private Decision decide(@Nullable Request request) {
    Decision decision = Decider.decide(state, facts(), request);
    state = decision.state();
    for (Transaction.Write write :
        PlanStateRecord.writes(state, new HashedPlan("", state.plan()))) {
      RecordCodec.decode(write.key(), String.valueOf(write.text()), PlanStateRecord.class);
    }
    var unused = RecordCodec.encode(new HistoryRecord(decision.history()));
    calls = decision.issued().stream().map(this::answer).toList();
    now = now.plus(STEP);
    return decision;
  }

  private Facts facts() {
    Map<NodeName, Facts.NodeFacts> nodes = new TreeMap<>();
    for (Site site : state.plan().sites().values()) {
      Duration silence = isDown(site) ? LONG_AGO : Duration.ZERO;
      nodes.put(
          site.node(),
          new Facts.NodeFacts(
              "", silence, Facts.SILENT_AFTER, silence, Duration.ZERO, null, null, Map.of()));
    }
    Map<Tick, Duration> ages = new HashMap<>();
    Timers.of(state)
        .forEach(tick -> ages.put(tick, now.minus(firstSeen.computeIfAbsent(tick, same -> now))));
    return new Facts(
        null,
        nodes,
        calls,
        ages,
        new Facts.Desired(state.sync().commit(), state.plan()),
        LONG_AGO,
        Duration.ZERO,
        Generation.NONE,
        Tick.ZERO,
        Map.of(),
        Map.of(),
        null,
        Instant.EPOCH,
        now);
  }

  private boolean isDown(Site site) {
    return crashed && site.equals(owner);
  }

  private OpenCall answer(DeviceCall call) {
    CallRecord record = CallRecord.issued(call).finishedWith(result(call));
    return new OpenCall(throughCodec(record, CallRecord.class), Duration.ZERO);
  }

  private CallResult result(DeviceCall call) {
    Tick tick = call.issued();
    Action action = call.action();
    Target target = call.targetIn(state).orElseThrow();
    boolean onItsHost = target.runOn() == Place.SITE || target.role() == Target.Role.PROBE;
    boolean probesStandby = target.role() == Target.Role.PROBE && !state.isOwner(call.site());
    if (probesStandby || (onItsHost && isDown(state.plan().site(call.site())))) {
      return CallResult.noAnswer(action, tick, "");
    }
    List<Object> device = List.of(call.site(), call.target());
    if (action.changes()) {
      changed.put(
          device, action == Action.UNFENCE ? Reading.notFenced("") : Reading.fenced(true, ""));
    }
    Reading reading =
        changed.getOrDefault(device, state.site(call.site()).target(call.target()).reading());
    return switch (action) {
      case CHECK -> CallResult.of(tick, reading);
      case READINESS -> CallResult.of(tick, new Readiness(true, 0L, ""));
      default ->
          CallResult.of(tick, Outcome.done(""), "0")
              .withReadBack(tick, action.changes() ? reading : null);
    };
  }

  private static <T> T throughCodec(T value, Class<T> type) {
    return RecordCodec.decode("warm-up", RecordCodec.encode(value), type);
  }
}
