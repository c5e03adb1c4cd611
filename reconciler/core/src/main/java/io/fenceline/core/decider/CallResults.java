package io.fenceline.core.decider;

import io.fenceline.core.debt.PendingPowerOnRule;
import io.fenceline.core.drill.DrillRule;
import io.fenceline.core.route.RouteHolds;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Ledger;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.DeviceCall;
import io.fenceline.model.call.OpenCall;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.plan.TargetName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.DrillReport;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.RouteReport;
import io.fenceline.model.state.TargetState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The first step of every decision. It copies the results of device calls into the plan's state and
 * history, and closes the calls that have finished or expired.
 */
final class CallResults {
  /** Leaves room in one transaction for the calls that follow from these. */
  private static final int MAX_CLOSED_CALLS = 60;

  private static final Duration RECONNECT_GRACE = Facts.SILENT_AFTER.plusSeconds(1);

  private CallResults() {}

  static void apply(Draft draft) {
    List<OpenCall> calls = new ArrayList<>(draft.openCalls());
    calls.sort(Comparator.comparingLong(open -> open.call().issued().value()));
    for (OpenCall open : calls) {
      if (draft.closed().size() >= MAX_CLOSED_CALLS) {
        return;
      }
      CallRecord record = open.record();
      DeviceCall call = open.call();
      CallResult result = record.result();
      if (result != null && record.finished()) {
        close(draft, open, result);
        recordLastInStep(draft, open, result);
      } else if (hasExpired(draft, open)) {
        String detail =
            record.claim() == null
                ? "no node picked up the call in " + SecondsText.format(call.timeout())
                : "node " + record.claim().node() + " never reported the result";
        close(draft, open, CallResult.noAnswer(call.action(), call.issued(), detail));
      } else if (result != null
          && !record.cancelled()
          && targetStateOf(draft, call)
              .filter(target -> target.attemptSince(call.action(), call.issued()).isEmpty())
              .isPresent()) {
        recordResult(draft, call, result);
      }
    }
  }

  /**
   * Whether a call can no longer change its device. The node that runs a change stops at the
   * time-out, which it counts from before the leader could see its claim. A live node gets the same
   * time again to read the device back. Five percent and a second are added for clock drift.
   */
  private static boolean hasExpired(Draft draft, OpenCall open) {
    CallRecord record = open.record();
    if (record.result() != null && open.call().isRepeating() && !record.cancelled()) {
      return false;
    }
    boolean readsBack = record.claim() != null && !draft.isAbandoned(record);
    Duration allowed =
        readsBack ? open.call().timeout().multipliedBy(2) : timeoutIfAbandoned(draft, open.call());
    // After an outage of the store, the executor gets time to reconnect and to say how it went.
    Duration steady = draft.facts().storeConnectedFor();
    Duration age =
        record.claim() == null ? Collections.min(List.of(open.age(), steady)) : open.age();
    return draft.hasReached(age, allowed.plus(allowed.dividedBy(20)).plusSeconds(1))
        && draft.hasReached(steady, RECONNECT_GRACE);
  }

  /**
   * How long to wait for a call whose node has gone. A return to standby may have a time-out of
   * hours. If the restarted node has since repeated it successfully, the old call gets only the
   * target's ordinary time-out.
   */
  private static Duration timeoutIfAbandoned(Draft draft, DeviceCall call) {
    return call.targetIn(draft.state())
        .filter(
            target ->
                call.action() == Action.STANDBY
                    && draft
                        .at(call.site())
                        .of(target)
                        .attemptSince(Action.STANDBY, call.issued().next())
                        .filter(later -> later.is(Outcome.Kind.DONE))
                        .isPresent())
        .map(target -> Collections.min(List.of(target.timeout(), call.timeout())))
        .orElse(call.timeout());
  }

  private static void close(Draft draft, OpenCall open, CallResult result) {
    DeviceCall call = open.call();
    draft.close(open);
    RouteReport route = result.routeReport();
    if (route != null) {
      RouteHolds.record(draft, call, route);
      return;
    }
    if (!draft.plan().sites().containsKey(call.site())) {
      return;
    }
    DrillReport drill = result.drillReport();
    if (drill != null) {
      DrillRule.record(draft, call.site(), drill);
      return;
    }
    if (call.action() == Action.UNFENCE && call.role() == Target.Role.FENCE) {
      new Ledger(draft).voidProofs(call.site());
      if (open.record().claim() != null || result.overtaken()) {
        PendingPowerOnRule.unfenceEnded(draft, call, result.reading());
      }
    }
    if (result.overtaken()) {
      recordLateCall(draft, call);
    } else {
      recordResult(draft, call, result);
    }
  }

  private static void recordLateCall(Draft draft, DeviceCall call) {
    draft.note(
        Event.LATE_CALL,
        call.site(),
        "a call to %s %s/%s finished after its time-out; the site is checked again"
            .formatted(call.action().name().toLowerCase(Locale.ROOT), call.site(), call.target()));
    if (call.action() == Action.UNFENCE && call.role() == Target.Role.FENCE) {
      new Ledger(draft).markMayBeActive(call.site());
    }
    for (Target target : draft.plan().site(call.site()).targets()) {
      draft.updateTarget(
          call.site(),
          target.name(),
          known ->
              target.name().equals(call.target())
                  ? known.withEvidence(null).withConfigured(draft.now())
                  : known.outdated());
    }
  }

  /**
   * Records how long ago a standby was last in step, which a readiness reading also says. The time
   * that the result has spent in the store is added. If it may have been there during an outage,
   * that time is unknown, so the result is dropped and the question is asked again.
   */
  private static void recordLastInStep(Draft draft, OpenCall open, CallResult result) {
    DeviceCall call = open.call();
    String millis = result.value();
    boolean answers =
        call.action() == Action.LAST_IN_STEP
            || (call.action() == Action.READINESS && millis != null);
    TargetState known = targetStateOf(draft, call).orElse(null);
    if (!answers
        || known == null
        || !call.generation().equals(draft.state().generation())
        || open.age().compareTo(draft.facts().storeConnectedFor()) > 0) {
      return;
    }
    Attempt attempt =
        millis == null
            ? new Attempt(
                result.began(), draft.now(), Outcome.failed("it has not been seen in sync"), null)
            : new Attempt(
                result.began(),
                draft.now(),
                Outcome.done(""),
                Long.toString(Long.parseLong(millis) + open.age().toMillis()));
    draft.updateTarget(
        call.site(), call.target(), state -> state.withAttempt(Action.LAST_IN_STEP, attempt));
  }

  /** The target's state, unless the call was about settings that it no longer has. */
  private static Optional<TargetState> targetStateOf(Draft draft, DeviceCall call) {
    return call.targetIn(draft.state()).map(target -> draft.at(call.site()).of(target));
  }

  private static void recordResult(Draft draft, DeviceCall call, CallResult result) {
    TargetState before = targetStateOf(draft, call).orElse(null);
    if (before == null) {
      return;
    }
    recordCommitReport(draft, call, result.commitReport());
    TargetState after =
        withReadiness(draft, withReading(draft, before, call, result), call, result);
    Outcome outcome = result.outcome();
    boolean counts =
        outcome != null
            && call.action() != Action.LAST_IN_STEP
            && call.generation().equals(draft.state().generation())
            && before
                .attempt(call.action())
                .filter(last -> result.began().isBefore(last.began()))
                .isEmpty();
    if (outcome != null && counts) {
      after =
          after.withAttempt(
              call.action(),
              new Attempt(
                  result.began(),
                  draft.now(),
                  outcome,
                  valueOf(call, result),
                  result.switchover()));
      after =
          call.action() == Action.STANDBY || call.action() == Action.RESTART
              ? after.withLatest(null)
              : after;
      noteAttempt(draft, call, before, after, outcome);
      if (call.action() == Action.CATCH_UP || call.action() == Action.CHECK_SWITCHOVER) {
        recordAtSource(draft, call, after.attempt(call.action()).orElseThrow());
      }
    }
    TargetState updated = after;
    draft.updateTarget(call.site(), call.target(), ignored -> updated);
  }

  private static void recordCommitReport(
      Draft draft, DeviceCall call, @Nullable CommitReport report) {
    if (report != null
        && call.generation().equals(draft.state().generation())
        && draft.state().isOwner(call.site())) {
      Map<TargetName, CommitReport> reports = new TreeMap<>(draft.state().replication().reports());
      reports.keySet().removeIf(name -> draft.plan().site(call.site()).target(name).isEmpty());
      reports.put(call.target(), report);
      draft.update(state -> state.withReplication(state.replication().withReports(reports)));
    }
  }

  /** For a call whose answer depends on an argument, the argument. */
  private static @Nullable String valueOf(DeviceCall call, CallResult result) {
    return switch (call.action()) {
      case CATCH_UP -> call.position();
      case CHECK_SWITCHOVER -> call.source() == null ? null : call.source().value();
      default -> result.value();
    };
  }

  /**
   * Stores a result with the other site that the call was about. A destination may catch up from
   * several sites in turn, or an owner be asked about several, and each result is needed.
   */
  private static void recordAtSource(Draft draft, DeviceCall call, Attempt attempt) {
    Site source = call.source() == null ? null : draft.plan().sites().get(call.source());
    if (source != null) {
      call.targetIn(draft.state())
          .flatMap(standby -> StandbyReadiness.counterpart(standby, source))
          .ifPresent(
              old ->
                  draft.updateTarget(
                      source.name(),
                      old.name(),
                      known -> known.withAttempt(call.action(), attempt)));
    }
  }

  private static TargetState withReading(
      Draft draft, TargetState known, DeviceCall call, CallResult result) {
    Reading reading = result.reading();
    Evidence previous = known.evidence();
    boolean superseded =
        (previous != null && result.readBegan().isBefore(previous.began()))
            || (!call.action().changes() && result.readBegan().isBefore(known.lastChanged()));
    if (reading == null || superseded) {
      return known;
    }
    TargetState read =
        known.withEvidence(
            Evidence.afterReading(previous, reading, result.readBegan(), draft.now()));
    return switch (reading.state()) {
      case FENCED -> read.withLastFenced(result.readBegan());
      // Someone may have promoted it after it reported its last position, which is then not final.
      case NOT_FENCED -> read.withAttempt(Action.POSITION, null);
      case UNKNOWN -> read;
    };
  }

  private static TargetState withReadiness(
      Draft draft, TargetState known, DeviceCall call, CallResult result) {
    Readiness readiness = result.readiness();
    ReadinessSample latest = known.latest();
    // The owner that it was measured against must be the present one, and already promoted.
    boolean superseded =
        !call.generation().equals(draft.state().generation())
            || draft.state().phase() == Phase.PROMOTING
            || result.began().isBefore(known.lastChanged())
            || (latest != null && result.began().isBefore(latest.began()));
    if (readiness == null || superseded) {
      return known;
    }
    if (!StandbyReadiness.wasCompared(readiness)) {
      // The commit quorum is the owner's setting, so the last one that was read still stands.
      readiness =
          readiness.withQuorum(
              Stream.of(latest, known.trusted())
                  .flatMap(Stream::ofNullable)
                  .flatMap(sample -> Stream.ofNullable(sample.readiness().quorum()))
                  .findFirst()
                  .orElse(null));
    }
    return known.withLatest(new ReadinessSample(readiness, result.began(), draft.now()));
  }

  /**
   * Writes an attempt into the history. A retry with the same result is left out, so that a dead
   * device does not fill the history.
   */
  private static void noteAttempt(
      Draft draft, DeviceCall call, TargetState before, TargetState after, Outcome outcome) {
    if (call.action() == Action.CHECK_SWITCHOVER
        || (call.action() == Action.PREPARE_SWITCHOVER && !draft.state().isPreparing())
        || (call.action() == Action.FINISH_ARCHIVING && outcome.equals(Outcome.done("")))) {
      return;
    }
    if (outcome.kind() == Outcome.Kind.IN_PROGRESS
        && (call.action() == Action.PREPARE_SWITCHOVER || call.cleanStop())
        && before.attempt(call.action()).filter(last -> last.outcome().equals(outcome)).isEmpty()) {
      draft.note(
          draft.originAt(call.site()),
          Event.PROGRESS,
          call.site(),
          "%s/%s: %s".formatted(call.site(), call.target(), outcome.detail()));
    }
    boolean repeats =
        before
                .attemptSince(call.action(), draft.taskOrStageBeganAt(call.site()))
                .filter(
                    last ->
                        last.is(outcome.kind())
                            && (!last.is(Outcome.Kind.DONE) || call.action().changes()))
                .isPresent()
            && before.reading().state() == after.reading().state()
            && before.reading().durable() == after.reading().durable();
    if (repeats
        || call.action() == Action.ROUTE
        || call.action() == Action.CHECK_RESTART
        || call.action() == Action.PROGRESS
        || outcome.kind() == Outcome.Kind.IN_PROGRESS
        || outcome.kind() == Outcome.Kind.UNSUPPORTED) {
      return;
    }
    boolean shield = call.role() == Target.Role.SHIELD;
    Event event = Event.PROGRESS;
    if (call.action() == Action.FENCE && after.reads(FenceState.FENCED)) {
      event = shield ? Event.SHIELD_RAISED : Event.FENCED;
    } else if (shield && call.action() == Action.UNFENCE && after.reads(FenceState.NOT_FENCED)) {
      event = Event.SHIELD_LOWERED;
    }
    String verb =
        shield ? (call.action() == Action.FENCE ? "raise" : "lower") : words(call.action());

    boolean bothSilent = outcome.kind() == Outcome.Kind.NO_ANSWER && !after.reading().answered();
    String reads =
        call.action().changes() && !bothSilent
            ? "; reads " + SiteEvidence.describe(after.reading())
            : "";
    draft.note(
        draft.originAt(call.site()),
        event,
        call.site(),
        "%s %s/%s: %s%s".formatted(verb, call.site(), call.target(), describe(outcome), reads));
  }

  /** A detail such as "no answer from the BMC" already says how the call ended. */
  private static String describe(Outcome outcome) {
    String kind = words(outcome.kind());
    if (outcome.detail().startsWith(kind)) {
      return outcome.detail();
    }
    return outcome.detail().isEmpty() ? kind : kind + " (" + outcome.detail() + ")";
  }

  private static String words(Enum<?> constant) {
    return constant.name().toLowerCase(Locale.ROOT).replace('_', ' ');
  }
}
