package io.fenceline.core.whatif;

import io.fenceline.core.decider.Decider;
import io.fenceline.core.decider.Decision;
import io.fenceline.core.route.RouteTargets;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.RoutineCheck;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RouteHold;
import io.fenceline.model.state.RouteReport;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * Runs the real {@link Decider} over and over on {@link AssumedDevices}, and commits nothing. It
 * stands in for the leader's loop, the nodes that make the calls, and the clock. It knows nothing
 * about operations or their steps. {@link DryRuns}, {@link Previews} and the warm-up call it.
 */
public final class WhatIf {
  /** A failover takes about 15. Only a call that is retried until a long time-out needs more. */
  private static final int MAX_DECISIONS = 300;

  /** One decision, what it was made on, and the calls that it has made or repeated. */
  public record Round(PlanContext before, Decision decision, List<DeviceCall> calls) {}

  /**
   * All that happened in one run.
   *
   * @param reply to the request, if there was one
   */
  public record Trace(List<Round> rounds, @Nullable Reply reply) {
    /** Where the run leaves the plan. */
    public PlanContext end() {
      Round last = rounds.get(rounds.size() - 1);
      return new PlanContext(
          last.decision().state(), factsAfter(last.decision(), last.before().facts()));
    }

    /** The history entry that ended the requested operation; empty if it has not ended. */
    Optional<HistoryEntry> ending() {
      OperationId operation = reply == null ? null : reply.operation();
      return rounds.stream()
          .flatMap(round -> round.decision().history().stream())
          .filter(entry -> operation != null && operation.equals(entry.operation()))
          .filter(
              entry ->
                  entry.event() == HistoryEntry.Event.COMPLETED
                      || entry.event() == HistoryEntry.Event.FAILED)
          .findFirst();
    }

    /** What last blocked the operation. Its obstacles are cleared for a moment at some retries. */
    List<Finding> lastObstacles() {
      return rounds.stream()
          .flatMap(round -> Stream.ofNullable(round.decision().state().operation()))
          .map(Operation::obstacles)
          .filter(obstacles -> !obstacles.isEmpty())
          .reduce(List.of(), (earlier, later) -> later);
    }

    boolean everOwesFence(SiteName site) {
      return rounds.stream()
          .anyMatch(round -> round.decision().state().site(site).exposure().debt() != null);
    }

    boolean wasAccepted() {
      return reply != null && reply.operation() != null;
    }
  }

  /** A record that the store would hold, and when it was written, in time since the run began. */
  private record Written(CallRecord record, Duration at) {}

  private final Facts initial;
  private final AssumedDevices devices;
  private final List<Round> rounds = new ArrayList<>();
  private final Map<Tick, Duration> committedAt = new HashMap<>();
  private final Map<String, Written> openCalls = new LinkedHashMap<>();
  private final Map<String, Written> comingResults = new LinkedHashMap<>();
  private PlanState state;
  private @Nullable Reply reply;
  private Duration elapsed = Duration.ZERO;
  private @Nullable Duration firstBlocked;

  private WhatIf(PlanState state, Facts facts, AssumedDevices devices) {
    this.state = state;
    this.initial = facts;
    this.devices = devices;
    facts.ages().forEach((tick, age) -> committedAt.put(tick, age.negated()));
    for (OpenCall open : facts.calls()) {
      openCalls.put(open.call().id(), new Written(open.record(), open.age().negated()));
    }
  }

  /**
   * Decides until no call is left to answer. Time passes only while the request, or the operation
   * that it started, waits for a timer. So the trace leaves out what follows much later, such as
   * lowering the shields after two rechecks.
   */
  public static Trace run(
      PlanState state, Facts facts, @Nullable Request request, AssumedDevices devices) {
    return new WhatIf(state, facts, devices).run(request);
  }

  /** The facts once a decision is committed. If the journals were ahead, it has frozen the plan. */
  static Facts factsAfter(Decision decision, Facts facts) {
    List<OpenCall> calls = new ArrayList<>(facts.calls());
    calls.removeIf(open -> decision.closed().contains(open.call()));
    decision
        .issued()
        .forEach(call -> calls.add(new OpenCall(CallRecord.issued(call), Duration.ZERO)));
    return facts.withCalls(calls).withJournalGeneration(Generation.NONE);
  }

  private Trace run(@Nullable Request request) {
    Trace trace;
    Duration wakeIn;
    do {
      Decision decision = decide(reply == null ? request : null);
      trace = new Trace(rounds, reply);
      wakeIn = request != null && isInProgress(trace) ? decision.wakeIn() : null;
    } while (rounds.size() < MAX_DECISIONS && advance(wakeIn));
    return trace;
  }

  private boolean isInProgress(Trace trace) {
    Operation operation = state.operation();
    boolean blocked = operation != null && !operation.obstacles().isEmpty();
    if (blocked && firstBlocked == null) {
      firstBlocked = elapsed;
    }
    // A blocked operation keeps retrying. By the end of the back-off it has retried every call.
    boolean stuck =
        blocked
            && firstBlocked != null
            && elapsed.minus(firstBlocked).compareTo(state.plan().fencing().backoff()) > 0;

    return reply == null || (trace.wasAccepted() && !stuck && trace.ending().isEmpty());
  }

  private Decision decide(@Nullable Request request) {
    boolean first = rounds.isEmpty();
    PlanContext before = new PlanContext(state, first ? initial : facts());
    Decision decision = Decider.decide(state, before.facts(), request);
    state = decision.state();
    devices.setState(state);
    reply = reply == null ? decision.reply() : reply;
    committedAt.putIfAbsent(state.tick(), elapsed);
    for (DeviceCall closed : decision.closed()) {
      openCalls.remove(closed.id());
      comingResults.remove(closed.id());
    }
    for (CallRecord cancelled : decision.cancelled()) {
      write(cancelled.finishedWith(CallResult.notMade(state.tick())), AssumedDevices.CALL_TIME);
    }

    List<DeviceCall> calls = new ArrayList<>();
    if (first) {
      calls.addAll(resumeOpenCalls(before));
    }

    for (DeviceCall call : decision.issued()) {
      openCalls.put(call.id(), new Written(CallRecord.issued(call), elapsed));
      perform(CallRecord.issued(call));
      calls.add(call);
    }

    runOverdueChecks();
    answerHolds();
    rounds.add(new Round(before, decision, calls));
    return decision;
  }

  /**
   * Ends the calls that were under way at the start. Returns those that their nodes keep repeating.
   */
  private List<DeviceCall> resumeOpenCalls(PlanContext start) {
    List<CallRecord> running =
        openCalls.values().stream()
            .map(Written::record)
            .filter(record -> !record.finished() && !comingResults.containsKey(record.call().id()))
            .filter(record -> start.isLive(record.call().node()) && !start.isAbandoned(record))
            .toList();
    running.forEach(this::perform);
    return running.stream().map(CallRecord::call).filter(DeviceCall::isRepeating).toList();
  }

  private void perform(CallRecord record) {
    DeviceCall call = record.call();
    CallResult result = devices.perform(call, elapsed).orElse(null);
    if (result == null) {
      return;
    }
    boolean repeats = call.isRepeating() && result.wentUnanswered() && !record.cancelled();
    CallRecord answered = repeats ? record.withResult(result) : record.finishedWith(result);
    write(answered, devices.timeTaken(call, result));
  }

  /** The decider does not ask for every reading: it marks some as due, and the nodes take them. */
  private void runOverdueChecks() {
    for (Site site : state.plan().sites().values()) {
      for (RoutineCheck check : RoutineCheck.of(state, site.node(), true, true)) {
        if (check.overdue()
            && check.site().equals(site.name())
            && devices.answersRoutineCheck(site, check.target())
            && !comingResults.containsKey(check.id())) {
          perform(
              check.toCallRecord(
                  state.generation(), site.node(), CallResult.notMade(state.tick())));
        }
      }
    }
  }

  /** A route is assumed to follow a hold if its node is live. */
  private void answerHolds() {
    RouteHold hold = state.routing().hold();
    if (hold == null) {
      return;
    }
    PlanContext context = new PlanContext(state, facts());
    for (RouteInstance instance : RouteInstance.of(state.plan())) {
      RouteReport last = state.routing().reports().get(instance.id());
      if (hold.routes().contains(instance.id())
          && context.isLive(instance.node())
          && !comingResults.containsKey(instance.id())
          && (last == null || !last.hasTried(hold) || hold.ended())) {
        RouteReport report =
            new RouteReport(
                state.generation(),
                RouteTargets.settings(state, instance),
                RouteTargets.wanted(state, instance).orElse(null),
                hold.since(),
                !hold.ended(),
                null);
        NodeName node =
            Objects.requireNonNullElse(instance.node(), state.plan().site(state.upstream()).node());
        write(RouteTargets.toCallRecord(state, instance, node, report), AssumedDevices.CALL_TIME);
      }
    }
  }

  private void write(CallRecord record, Duration delay) {
    comingResults.put(record.call().id(), new Written(record, elapsed.plus(delay)));
  }

  /** Moves the clock to the next result or timer. Returns false if there is neither. */
  private boolean advance(@Nullable Duration wakeIn) {
    Duration next = wakeIn == null ? null : elapsed.plus(wakeIn);
    for (Written result : comingResults.values()) {
      next = next == null || result.at().compareTo(next) < 0 ? result.at() : next;
    }
    if (next == null) {
      return false;
    }
    elapsed = next;
    comingResults.forEach(
        (id, result) -> {
          if (result.at().equals(elapsed)) {
            openCalls.put(id, result);
          }
        });
    comingResults.values().removeIf(result -> result.at().equals(elapsed));
    return true;
  }

  private Facts facts() {
    Map<Tick, Duration> ages = new HashMap<>();
    committedAt.forEach((tick, at) -> ages.put(tick, elapsed.minus(at)));
    return initial
        .withNodes(devices.nodes(elapsed))
        .withOtherDeviceUsers(devices.sharers())
        .withCalls(
            openCalls.values().stream()
                .map(open -> new OpenCall(open.record(), elapsed.minus(open.at())))
                .toList())
        .withAges(ages)
        .withStoreConnectedFor(initial.storeConnectedFor().plus(elapsed))
        // If the journals were ahead of the store, the first decision has frozen the plan.
        .withJournalGeneration(Generation.NONE);
  }
}
