package io.fenceline.engine.leader;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Reply;
import io.fenceline.core.decide.BrokenInvariantException;
import io.fenceline.core.decide.Decider;
import io.fenceline.core.decide.Decision;
import io.fenceline.core.evidence.Facts;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.mirror.DeviceView;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Roster;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.records.QueuedRequest;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/** Puts a plan's records before the core, and answers the requests that must not reach it. */
final class Steps {
  /** A request that arrives this soon after a break may have been sent during it. */
  private static final Duration LANDED_LATE = Duration.ofSeconds(1);

  /** By then a node has either reported or is silent. */
  static final Duration TIME_TO_SPEAK = Facts.SILENT_AFTER.plus(Report.INTERVAL);

  private Steps() {}

  static Step next(Term term, PlanEntry entry, Escort escort) {
    Facts.Desired desired = term.mirror().content().desired(entry.name());
    Map<String, DeviceView> devices = term.mirror().sharedDevices(entry, desired);
    Facts facts = term.mirror().facts(entry, desired, devices, term.loop());
    Seen<QueuedRequest> request = entry.oldestRequest().orElse(null);
    if (request == null) {
      return decide(entry, facts, devices, null, escort);
    }
    Roster roster = term.mirror().roster();
    Duration now = term.loop().now();
    QueuedRequest queued = request.value();
    if (now.minus(request.at()).compareTo(QueuedRequest.LIFE) > 0
        || !roster.isRunning(queued.node(), queued.incarnation(), now)) {
      return expire(request, "it waited too long, or node " + queued.node() + " stopped");
    }
    // Its author may have been told that it failed. Give them time to withdraw it, or to be found
    // gone.
    Duration hold = TIME_TO_SPEAK.minus(facts.steadyFor());
    boolean fromBreak =
        request.at().compareTo(roster.hearing().steadySince().plus(LANDED_LATE)) < 0;
    if (fromBreak && !hold.isNegative()) {
      return decide(entry, facts, devices, null, escort).wakingWithin(hold.plusMillis(1));
    }
    // A snapshot brings back requests that were answered or withdrawn after it was taken.
    Mirror.Scan scan = term.mirror().lastScan();
    boolean ofUnknownAge = fromBreak || request.stored().revision() <= scan.revision();
    if (ofUnknownAge && !isAwaited(queued, scan, roster)) {
      return now.minus(scan.at()).compareTo(TIME_TO_SPEAK) > 0
          ? expire(request, "node " + queued.node() + " no longer waits for it")
          : decide(entry, facts, devices, null, escort).wakingWithin(Loop.RETRY);
    }
    return EvacuationDesk.serve(term, request.stored())
        .orElseGet(() -> decide(entry, facts, devices, request.stored(), escort.silent()));
  }

  /** A report that the scan found may be as old as the request, so only a later one counts. */
  private static boolean isAwaited(QueuedRequest queued, Mirror.Scan scan, Roster roster) {
    Roster.Sign author = requireNonNull(roster.reports().get(queued.node()));
    return author.stored().revision() > scan.revision()
        && author.value().awaited().contains(queued.request().origin().id());
  }

  private static Step expire(Seen<QueuedRequest> request, String cause) {
    return Step.answering(
        request.stored(),
        Reply.refused(
            new Finding(
                Finding.Code.EXPIRED,
                null,
                "the request was not carried out: " + cause,
                "send it again")));
  }

  private static Step decide(
      PlanEntry entry,
      Facts facts,
      Map<String, DeviceView> devices,
      @Nullable Stored<QueuedRequest> request,
      Escort escort) {
    if (entry.fault().isPresent()) {
      return halt(entry, request, entry.fault().get());
    }
    Facts.Desired desired = facts.desired();
    Plan wanted = facts.wanted();
    PlanState state =
        entry
            .state()
            .orElse(
                desired == null || wanted == null
                    ? null
                    : PlanState.pending(wanted, desired.commit()));
    if (state == null) {
      return request == null
          ? Step.NOTHING
          : Step.answering(
              request,
              Reply.notFound(
                  new Finding(
                      Finding.Code.NO_SUCH_PLAN,
                      null,
                      "there is no plan " + entry.name(),
                      "fenceline status")));
    }
    try {
      Decision decision =
          Decider.decide(
              state, facts, request == null ? escort.request() : request.value().request());
      return escort.join(Step.of(entry, state.tick(), decision, devices, request), decision);
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(Steps.class).error("{}: no decision could be made", entry.name(), e);
      return halt(
          entry,
          request,
          e instanceof BrokenInvariantException ? String.valueOf(e.getMessage()) : e.toString());
    }
  }

  private static Step halt(PlanEntry entry, @Nullable Stored<QueuedRequest> request, String cause) {
    Step step =
        request == null
            ? Step.NOTHING
            : Step.answering(request, Reply.refused(Troubles.halted(entry.name(), cause)));
    return step.haltedBy(cause);
  }
}
