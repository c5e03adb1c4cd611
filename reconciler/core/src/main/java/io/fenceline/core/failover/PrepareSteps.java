package io.fenceline.core.failover;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.Preflight;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Origin;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.Operation.LagWait;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;
import java.util.Objects;

/**
 * The {@link FailoverSteps} that get a planned failover ready while the owner still serves. They
 * may take minutes, and leave nothing to undo. So an abort or an unplanned failover simply ends
 * them.
 */
final class PrepareSteps {
  private static final Duration LAG_POLL = Duration.ofMillis(250);
  private static final Duration LAG_PROGRESS_INTERVAL = Duration.ofSeconds(3);

  /** The switchover is called off if the standby's lag reaches no new low for this long. */
  private static final Duration LAG_STALL = Duration.ofSeconds(30);

  /** After this long a busy owner has enough unflushed work to make another preparation pay. */
  private static final Duration PREPARATION_LIFETIME = Duration.ofSeconds(2);

  private PrepareSteps() {}

  static StepResult prepareOwner(Draft draft, Operation operation) {
    SiteEvidence owner = draft.owner().orElseThrow();
    StepResult result = StepResult.DONE;
    for (Target workload : SwitchoverChecks.unfencedWorkloads(owner)) {
      Attempt last =
          owner
              .of(workload)
              .attemptSince(Action.PREPARE_SWITCHOVER, operation.stageBegan())
              .orElse(null);
      if (!owner.canReach(workload, Action.PREPARE_SWITCHOVER)) {
        return cannotPrepare(draft, operation, workload, "its node is silent");
      } else if (last == null || last.is(Outcome.Kind.IN_PROGRESS)) {
        draft.want(
            Want.of(owner.site(), workload, Action.PREPARE_SWITCHOVER).withSource(operation.to()));
        result = StepResult.WAITING;
      } else if (!last.is(Outcome.Kind.DONE)) {
        return cannotPrepare(draft, operation, workload, last.outcome().detail());
      }
    }
    return result;
  }

  private static StepResult cannotPrepare(
      Draft draft, Operation operation, Target workload, String cause) {
    Remedy retry =
        Remedy.plannedFailover(draft.name(), operation.to()).withAdvice("fix that, then: ");
    return StepResult.blockedBy(
        new SwitchoverChecks(draft, change(draft, operation))
            .cannotHandOver(workload, cause, retry));
  }

  /** A flush makes a burst of log, so only a reading from after the owner's preparation counts. */
  static StepResult awaitStandby(Draft draft, Operation operation) {
    SiteEvidence standby = draft.at(operation.to());
    Tick prepared = ownerPreparedAt(draft).max(operation.stageBegan());
    Finding lagging = null;
    long lag = 0;
    for (Target workload : readinessSources(standby, operation)) {
      StepResult ready = awaitReady(draft, standby, workload, prepared);
      if (!ready.done()) {
        return ready;
      }
      ReadinessSample latest = Objects.requireNonNull(standby.of(workload).latest());
      if (!StandbyReadiness.isReadyWithinMaxLag(latest.readiness(), draft.plan())) {
        lagging = Findings.standbyLagging(draft.plan(), standby.name(), latest.readiness());
        lag += Objects.requireNonNull(latest.readiness().lagBytes());
        if (draft.timedOut(latest.recorded(), LAG_POLL)) {
          draft.want(standby, workload, Action.READINESS);
        }
      }
    }
    return lagging == null ? StepResult.DONE : awaitFallingLag(draft, operation, lag, lagging);
  }

  private static StepResult awaitFallingLag(
      Draft draft, Operation operation, long lag, Finding lagging) {
    LagWait wait = operation.lagWait();
    if (wait == null
        || (lag < wait.bytes() && draft.timedOut(wait.since(), LAG_PROGRESS_INTERVAL))) {
      draft.setOperation(operation.withLagWait(new LagWait(lag, draft.now())));
      draft.note(
          operation.origin(),
          Event.PROGRESS,
          operation.to(),
          "waiting for %s, which is %d bytes behind".formatted(operation.to(), lag));
    } else if (draft.timedOut(wait.since(), LAG_STALL)) {
      return StepResult.blockedBy(
          FailoverAdvice.withoutLossyFailover(
              lagging.withMessage(lagging.message() + ", and is not catching up")));
    }
    return StepResult.WAITING;
  }

  /** If the standby took long, the owner is prepared once more. Only once, so that this ends. */
  static StepResult endPreparation(Draft draft, Operation operation) {
    boolean repeat =
        operation.lagWait() != null
            && !operation.preparedAgain()
            && draft.age(ownerPreparedAt(draft)).compareTo(PREPARATION_LIFETIME) > 0;
    Operation.Stage next = repeat ? Operation.Stage.PREPARE : Operation.Stage.RAISE;
    draft.setOperation(operation.entering(next, draft.now()).withPreparedAgain(repeat));
    return StepResult.DONE;
  }

  /**
   * The request was judged before the preparation, which may have been minutes ago. What would now
   * turn the switchover back calls it off instead, while the owner is untouched.
   */
  static StepResult recheckBeforeRevoke(Draft draft, Operation operation) {
    OwnerChange change = change(draft, operation);
    if (!SwitchoverChecks.prepares(draft, change)) {
      return StepResult.DONE;
    }
    SiteEvidence standby = draft.at(operation.to());
    List<Finding> obstacles = Eligibility.destinationUnavailable(draft, standby);
    if (obstacles.isEmpty()) {
      obstacles = Eligibility.blockers(draft, change, operation.consent().attestations().keySet());
    }
    StepResult result = new StepResult(obstacles.isEmpty(), obstacles);
    for (Target workload : readinessSources(standby, operation)) {
      ReadinessSample latest = standby.of(workload).latest();
      boolean recent =
          latest != null && draft.age(latest.recorded()).compareTo(Preflight.READ_TIMEOUT) < 0;
      result = result.and(awaitReady(draft, standby, workload, recent ? Tick.ZERO : draft.now()));
    }
    return result;
  }

  /** Done once a reading since the tick says that the standby is ready, whatever its lag. */
  private static StepResult awaitReady(
      Draft draft, SiteEvidence standby, Target workload, Tick since) {
    ReadinessSample latest = standby.of(workload).latest();
    if (!standby.canReach(workload, Action.READINESS)) {
      return StepResult.blockedBy(Findings.silentNode(standby.site()));
    }
    if (latest == null || !standby.of(workload).sampledSince(since)) {
      draft.want(standby, workload, Action.READINESS);
      return StepResult.WAITING;
    }
    return latest.readiness().ready()
        ? StepResult.DONE
        : StepResult.blockedBy(
            FailoverAdvice.withoutLossyFailover(
                Findings.standbyNotReady(
                    draft.name(), standby.name(), workload, latest.readiness())));
  }

  /** Whoever accepts a loss of data has waived the standby's readiness. */
  private static List<Target> readinessSources(SiteEvidence standby, Operation operation) {
    return operation.consent().acceptDataLoss()
        ? List.of()
        : standby.site().workloads(Ability.READINESS);
  }

  /** Ends a switchover that is still preparing, because another operation is about to start. */
  static void giveWayTo(Draft draft, Origin successor) {
    Operation current = draft.state().operation();
    if (current != null && current.isPreparing()) {
      draft.setOperation(null);
      draft.note(
          current.origin(),
          Event.FAILED,
          current.to(),
          "replaced by operation " + successor.id() + " before anything was revoked");
    }
  }

  private static Tick ownerPreparedAt(Draft draft) {
    SiteEvidence owner = draft.owner().orElseThrow();
    return owner.site().workloads().stream()
        .map(workload -> owner.of(workload).ended(Action.PREPARE_SWITCHOVER))
        .reduce(Tick.ZERO, Tick::max);
  }

  /** Before the revoke, the operation does not name the site that it takes the plan from. */
  private static OwnerChange change(Draft draft, Operation operation) {
    return new OwnerChange(operation.kind(), operation.to(), draft.state().ownership().owner());
  }
}
