package io.fenceline.engine.leader;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.decider.BrokenInvariantException;
import io.fenceline.core.decider.Decider;
import io.fenceline.core.decider.Decision;
import io.fenceline.core.whatif.DryRuns;
import io.fenceline.engine.mirror.ClusterMembers;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.mirror.SharedDeviceView;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.QueuedRequest;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Loop;
import io.fenceline.kernel.Facts;
import io.fenceline.kernel.Findings;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import io.fenceline.model.command.Request;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.util.Map;
import org.jspecify.annotations.Nullable;
import org.slf4j.LoggerFactory;

/**
 * Makes one decision for {@link PlanRunner}. It gathers the plan's state, its facts and its oldest
 * request from the mirror, runs the {@link Decider}, and returns the transaction to commit. A
 * request whose client may have given up is refused here, and never reaches the decider.
 */
final class DecisionBuilder {
  /** A request that arrives this soon after an outage of the store may have been sent during it. */
  private static final Duration LATE_ARRIVAL_WINDOW = Duration.ofSeconds(1);

  /** Within this time, every node has either sent a heartbeat or counts as silent. */
  static final Duration HEARTBEAT_WAIT = Facts.SILENT_AFTER.plus(Heartbeat.INTERVAL);

  private DecisionBuilder() {}

  static DecisionTransaction next(
      LeaderTerm term, PlanEntry entry, EvacuationWrites evacuationWrites) {
    Facts.Desired desired = term.mirror().desiredPlans().desired(entry.name());
    Map<String, SharedDeviceView> devices = term.mirror().sharedDevices(entry, desired);
    Facts facts = term.mirror().facts(entry, desired, devices, term.loop());
    Seen<QueuedRequest> request = entry.oldestRequest().orElse(null);
    if (request == null) {
      return decide(entry, facts, devices, null, evacuationWrites);
    }
    ClusterMembers members = term.mirror().members();
    Duration now = term.loop().now();
    QueuedRequest queued = request.value();
    if (now.minus(request.at()).compareTo(QueuedRequest.MAX_AGE) > 0
        || !members.isRunning(queued.node(), queued.incarnation(), now)) {
      return expire(request, "it waited too long, or node " + queued.node() + " stopped");
    }
    // The client of a request from an outage may already have been told that it failed. Wait until
    // its node has had time to withdraw the request, or counts as silent.
    Duration delay = HEARTBEAT_WAIT.minus(facts.storeConnectedFor());
    boolean fromOutage =
        request.at().compareTo(members.connectivity().steadySince().plus(LATE_ARRIVAL_WINDOW)) < 0;
    if (fromOutage && !delay.isNegative()) {
      return decide(entry, facts, devices, null, evacuationWrites)
          .wakingWithin(delay.plusMillis(1));
    }
    // Restoring etcd from a snapshot brings back requests that have since been answered or
    // withdrawn. Such a request runs only if its node still says that it waits for it.
    Mirror.Scan scan = term.mirror().lastScan();
    boolean ofUnknownAge = fromOutage || request.stored().revision() <= scan.revision();
    if (ofUnknownAge && !isAwaited(queued, scan, members)) {
      return now.minus(scan.at()).compareTo(HEARTBEAT_WAIT) > 0
          ? expire(request, "node " + queued.node() + " no longer waits for it")
          : decide(entry, facts, devices, null, evacuationWrites).wakingWithin(Loop.RETRY_DELAY);
    }
    return EvacuationCommandHandler.serve(term, request.stored())
        .orElseGet(
            () ->
                decide(entry, facts, devices, request.stored(), evacuationWrites.withoutRequest()));
  }

  /**
   * Whether the request's node still waits for it. Only a heartbeat after the scan counts, since
   * one that the scan found may come from the same snapshot as the request.
   */
  private static boolean isAwaited(QueuedRequest queued, Mirror.Scan scan, ClusterMembers members) {
    ClusterMembers.SeenHeartbeat author = requireNonNull(members.heartbeats().get(queued.node()));
    return author.stored().revision() > scan.revision()
        && author.value().awaited().contains(queued.request().origin().id());
  }

  private static DecisionTransaction expire(Seen<QueuedRequest> request, String cause) {
    return DecisionTransaction.answering(
        request.stored(),
        Reply.refused(
            new Finding(
                Finding.Code.EXPIRED,
                null,
                "the request was not carried out: " + cause,
                Remedy.manual("send it again"))));
  }

  private static DecisionTransaction decide(
      PlanEntry entry,
      Facts facts,
      Map<String, SharedDeviceView> devices,
      @Nullable Stored<QueuedRequest> request,
      EvacuationWrites evacuationWrites) {
    if (entry.fault().isPresent()) {
      return halt(entry, request, entry.fault().get());
    }
    Facts.Desired desired = facts.desired();
    Plan wanted = facts.desiredPlan();
    PlanState state = entry.state().orElse(null);
    if (state == null && desired != null && wanted != null) {
      state = PlanState.pending(wanted, desired.commit());
    }
    if (state == null && entry.definition() != null) {
      return DecisionTransaction.deletingDefinition(entry);
    }
    if (state == null) {
      return request == null
          ? DecisionTransaction.NOTHING
          : DecisionTransaction.answering(
              request,
              Reply.notFound(
                  new Finding(
                      Finding.Code.NO_SUCH_PLAN,
                      null,
                      "there is no plan " + entry.name(),
                      Remedy.status())));
    }
    try {
      Request asked = request == null ? evacuationWrites.request() : request.value().request();
      Decision decision =
          evacuationWrites.asksOnlyForRefusals()
              ? Decider.decide(state, facts, asked)
              : DryRuns.decide(state, facts, asked);

      return evacuationWrites.addTo(
          DecisionTransaction.of(entry, state.tick(), decision, devices, request), decision);
    } catch (RuntimeException e) {
      LoggerFactory.getLogger(DecisionBuilder.class)
          .error("{}: no decision could be made", entry.name(), e);
      return halt(
          entry,
          request,
          e instanceof BrokenInvariantException ? String.valueOf(e.getMessage()) : e.toString());
    }
  }

  private static DecisionTransaction halt(
      PlanEntry entry, @Nullable Stored<QueuedRequest> request, String cause) {
    DecisionTransaction transaction =
        request == null
            ? DecisionTransaction.NOTHING
            : DecisionTransaction.answering(
                request, Reply.refused(Findings.halted(entry.name(), cause)));
    return transaction.haltedBy(cause);
  }
}
