package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.OtherStandbys.Standby;
import io.fenceline.core.kernel.Draft;
import io.fenceline.core.kernel.Findings;
import io.fenceline.core.kernel.LastWriter;
import io.fenceline.core.kernel.SiteEvidence;
import io.fenceline.core.kernel.StandbyReadiness;
import io.fenceline.core.kernel.StepResult;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Next;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * Before every grant, has the destination fetch the acknowledged writes that any reachable site
 * holds.
 *
 * <p>If the old owner can be read, its final position covers everything, and a failure to read or
 * reach it blocks the grant until someone accepts the loss. If it cannot be read, the destination
 * catches up from any other standby that holds more, and {@link LossGate} bounds the rest.
 */
final class CatchUp {
  private static final Duration DRAIN_POLL = Duration.ofMillis(500);

  private final Draft draft;
  private final Operation operation;
  private final OwnerChange change;
  private final SiteEvidence destination;
  private final Tick since;

  private CatchUp(Draft draft, Operation operation) {
    this.draft = draft;
    this.operation = operation;
    this.change = OwnerChange.of(operation);
    this.destination = draft.at(operation.to());
    this.since = operation.stageBegan();
  }

  static StepResult run(Draft draft, Operation operation) {
    return draft.plan().observesOnly() || LastWriter.of(draft).equals(Optional.of(operation.to()))
        ? StepResult.DONE
        : new CatchUp(draft, operation).run();
  }

  /** Whether the destination has reached the old owner's final position with every workload. */
  static boolean isComplete(Draft draft, Operation operation) {
    SiteEvidence destination = draft.at(operation.to());
    SiteEvidence source = OwnerChange.of(operation).source(draft).orElse(null);
    return source != null
        && LossLimit.workloadsAtRisk(draft, destination).stream()
            .allMatch(standby -> hasReachedEnd(source, standby, operation));
  }

  /** What the old owner reported for the counterpart of one of the destination's workloads. */
  static Optional<String> finalPosition(SiteEvidence source, Target standby) {
    return StandbyReadiness.counterpart(standby, source.site())
        .flatMap(old -> position(source.of(old), Tick.ZERO));
  }

  static boolean hasReachedEnd(SiteEvidence source, Target standby, Operation operation) {
    return finalPosition(source, standby)
        .flatMap(
            position ->
                StandbyReadiness.counterpart(standby, source.site())
                    .filter(old -> hasReached(source.of(old), position, operation.stageBegan())))
        .isPresent();
  }

  /** A catch-up is also recorded at its source, since the destination may have several. */
  private static boolean hasReached(TargetState source, String position, Tick since) {
    return source
        .attemptSince(Action.CATCH_UP, since)
        .filter(last -> last.is(Outcome.Kind.DONE) && position.equals(last.value()))
        .isPresent();
  }

  static Tick fencedAt(SiteEvidence source, Operation operation) {
    return source.site().requiredFences().stream()
        .map(target -> source.of(target).ended(Action.FENCE))
        .reduce(operation.stageBegan(), Tick::max);
  }

  private StepResult run() {
    SiteEvidence source = change.source(draft).orElse(null);
    StepResult result = StepResult.DONE;
    for (Target standby : destination.site().workloads(Ability.REPLICATION)) {
      result = result.and(source == null ? fromEverySite(standby) : fromOldOwner(source, standby));
    }
    if (result.done() && !acceptsLoss() && !isComplete(draft, operation)) {
      result = awaitReconfiguredSites(source);
    }
    if (operation.kind() == Operation.Kind.PLANNED && !operation.consent().acceptDataLoss()) {
      for (Target standby : destination.site().workloads(Ability.READINESS)) {
        result = standby.can(Ability.REPLICATION) ? result : result.and(drain(standby));
      }
    }
    return result;
  }

  /**
   * A site that cannot be read is normally taken to be dead, and the loss limit decides. But if an
   * admin approved new settings for a site that could be read, it is the settings that may be
   * wrong, and the site still has its writes. So the grant waits until the new settings read it.
   */
  private StepResult awaitReconfiguredSites(@Nullable SiteEvidence source) {
    for (SiteEvidence site : draft.othersThan(destination.name())) {
      if (site.state().reconfigured() == null) {
        continue;
      }
      Action question =
          source == null || source.name().equals(site.name()) ? Action.POSITION : Action.PROGRESS;
      for (Target standby : destination.site().workloads(Ability.REPLICATION)) {
        Standby other =
            StandbyReadiness.counterpart(standby, site.site())
                .map(workload -> new Standby(site, workload))
                .orElse(null);
        if (other != null
            && site.of(other.workload())
                .attempt(question)
                .filter(last -> last.is(Outcome.Kind.DONE))
                .isPresent()) {
          continue;
        }
        if (other != null
            && question == Action.PROGRESS
            && other.isReachable()
            && isDue(other, question, since)) {
          draft.want(site, other.workload(), question);
        }
        return blocked(
            site.name()
                + " has not reported its last position since its settings were changed, and may have writes that "
                + destination.name()
                + " lacks");
      }
    }
    return StepResult.DONE;
  }

  private StepResult fromOldOwner(SiteEvidence source, Target standby) {
    boolean handsOver = change.sparesPower(source.site());
    Target old = StandbyReadiness.counterpart(standby, source.site()).orElse(null);
    if (old == null) {
      return handsOver && !source.site().workloads(Ability.REPLICATION).isEmpty()
          ? blocked(
              source.name()
                  + " has no workload named "
                  + standby.name()
                  + " to give a last position")
          : fromOtherStandbys(source, standby);
    }
    Standby owner = new Standby(source, old);
    if (!handsOver && isStarting(owner)) {
      return StepResult.WAITING;
    }
    if (handsOver
        || finalPosition(source, standby).isPresent()
        || (owner.isReachable() && source.proves(old))) {
      StepResult result = from(owner, standby, Tick.ZERO);
      if (result.obstacles().isEmpty() || !acceptsLoss()) {
        return result;
      }
    }
    return fromOtherStandbys(source, standby);
  }

  private StepResult fromOtherStandbys(SiteEvidence source, Target standby) {
    // Only a reading from after the fence is final: until then the old owner could send more.
    Tick fenced = fencedAt(source, operation);
    if (!StandbyReads.progress(draft, fenced)) {
      return StepResult.WAITING;
    }
    for (Standby other : OtherStandbys.ahead(draft, destination.name(), standby, fenced)) {
      // A higher position on another branch is no part of the last owner's history, unless that
      // standby was following the owner. Then it is the destination that has diverged.
      boolean diverged =
          !other.wasReady()
              && other
                  .site()
                  .of(other.workload())
                  .attemptSince(Action.CATCH_UP, since)
                  .filter(last -> last.is(Outcome.Kind.DIVERGED))
                  .isPresent();
      StepResult result =
          diverged || !(other.isReachable() || hasCaughtUpFrom(other, fenced))
              ? StepResult.DONE
              : from(other, standby, fenced);
      if (!result.done() && (result.obstacles().isEmpty() || !acceptsLoss())) {
        return result;
      }
    }
    long own = new Standby(destination, standby).progress(fenced).orElse(0L);
    return OtherStandbys.quorumUnread(
            draft,
            destination.name(),
            standby,
            other ->
                other
                    .progress(fenced)
                    .filter(
                        held ->
                            held <= own || other.isReachable() || hasCaughtUpFrom(other, fenced))
                    .isPresent())
        .filter(unread -> !acceptsLoss())
        .map(unread -> askAgain(standby, unread))
        .orElse(StepResult.DONE);
  }

  /** Keeps asking the standbys that did not answer, so that the grant goes on once they do. */
  private StepResult askAgain(Target standby, Finding unread) {
    for (Standby other : OtherStandbys.of(draft, destination.name(), standby)) {
      if (other.progress(since).isEmpty()
          && other.isReachable()
          && isDue(other, Action.PROGRESS, since)) {
        draft.want(other.site(), other.workload(), Action.PROGRESS);
      }
    }
    return StepResult.blockedBy(unread);
  }

  /** In a recovery nobody knows who wrote last, unless the named site is still running. */
  private StepResult fromEverySite(Target standby) {
    if (destination.workloadIsActive()) {
      return StepResult.DONE;
    }
    for (Standby other : OtherStandbys.of(draft, destination.name(), standby)) {
      StepResult result =
          isStarting(other)
              ? StepResult.WAITING
              : other.isReachable() && other.site().proves(other.workload())
                  ? from(other, standby, since)
                  : StepResult.DONE;
      if (!result.done() && (result.obstacles().isEmpty() || !acceptsLoss())) {
        return result;
      }
    }
    return StepResult.DONE;
  }

  /**
   * A site can be fenced at another level, or attested, while its workload is stopped or still a
   * primary. Fencing the workload starts it as a standby. True until that has been tried.
   */
  private boolean isStarting(Standby standby) {
    SiteEvidence site = standby.site();
    if (!standby.isReachable() || site.proves(standby.workload())) {
      return false;
    }
    if (isDue(standby, Action.FENCE, since)) {
      draft.want(site, standby.workload(), Action.FENCE);
    }
    return site.of(standby.workload()).attemptSince(Action.FENCE, since).isEmpty();
  }

  /** Reads a site's position, unless it has given one since a tick, and then reaches it. */
  private StepResult from(Standby source, Target standby, Tick readSince) {
    TargetState known = source.site().of(source.workload());
    String position = position(known, readSince).orElse(null);
    if (position != null) {
      return reach(source, standby, position);
    }
    Tick asked = since.max(readSince);
    if (source.isReachable() && isDue(source, Action.POSITION, asked)) {
      draft.want(source.site(), source.workload(), Action.POSITION);
    }
    return source.isReachable() && known.attemptSince(Action.POSITION, asked).isEmpty()
        ? StepResult.WAITING
        : blocked(
            "%s did not report its last position (%s)"
                .formatted(
                    source.site().name(),
                    Findings.describeFailure(
                        source.site(), source.workload(), Action.POSITION, asked)));
  }

  private StepResult reach(Standby source, Target standby, String position) {
    TargetState ofSource = source.site().of(source.workload());
    if (hasReached(ofSource, position, since)) {
      return StepResult.DONE;
    }
    // A last owner that has rebooted is a stopped primary, and can catch up only as a standby.
    if (destination.of(standby).reads(FenceState.UNKNOWN)
        && operation.kind() != Operation.Kind.PLANNED
        && isStarting(new Standby(destination, standby))) {
      return StepResult.WAITING;
    }
    Attempt last =
        ofSource
            .attemptSince(Action.CATCH_UP, since)
            .filter(attempt -> position.equals(attempt.value()))
            .orElse(null);
    if (last == null
        || (!acceptsLoss() && draft.timedOut(last.ended(), draft.plan().fencing().retry()))) {
      draft.want(
          Want.of(destination.site(), standby, Action.CATCH_UP)
              .withPosition(position)
              .withSource(source.site().name()));
    }
    return last == null && destination.canReach(standby, Action.CATCH_UP)
        ? StepResult.WAITING
        : blocked(
            "%s has not reached %s's last position %s (%s)"
                .formatted(
                    destination.name(),
                    source.site().name(),
                    position,
                    Findings.describeFailure(destination, standby, Action.CATCH_UP, since)));
  }

  /**
   * A workload with no positions shows that it has everything by a lag of zero, if it reports one
   * at all.
   */
  private StepResult drain(Target standby) {
    Tick fenced = fencedAt(draft.at(requireNonNull(operation.from())), operation);
    TargetState known = destination.of(standby);
    ReadinessSample sample = known.sampledSince(fenced) ? known.latest() : null;
    Long lag = sample == null ? null : sample.readiness().lagBytes();
    if (StandbyReadiness.measuresNoLag(known.trusted())
        || StandbyReadiness.measuresNoLag(sample)
        || (lag != null && lag == 0)) {
      return StepResult.DONE;
    }
    if (draft.timedOut(fenced, standby.timeout())) {
      return blocked(
          destination.name()
              + (lag == null ? " did not report its lag" : " is still " + lag + " bytes behind"));
    }
    if (sample == null || draft.timedOut(sample.recorded(), DRAIN_POLL)) {
      draft.want(destination, standby, Action.READINESS);
    }
    return StepResult.WAITING;
  }

  private boolean hasCaughtUpFrom(Standby other, Tick readSince) {
    TargetState known = other.site().of(other.workload());
    return position(known, readSince)
        .filter(position -> hasReached(known, position, since))
        .isPresent();
  }

  /** Once a loss is accepted, everything is tried only once. */
  private boolean isDue(Standby standby, Action action, Tick from) {
    return standby
        .site()
        .of(standby.workload())
        .attemptSince(action, from)
        .map(last -> !acceptsLoss() && draft.timedOut(last.ended(), draft.plan().fencing().retry()))
        .orElse(true);
  }

  /** A planned failover goes back instead. */
  private boolean acceptsLoss() {
    return operation.consent().acceptDataLoss() && operation.kind() != Operation.Kind.PLANNED;
  }

  private static Optional<String> position(TargetState workload, Tick since) {
    return workload
        .attemptSince(Action.POSITION, since)
        .filter(attempt -> attempt.is(Outcome.Kind.DONE))
        .map(Attempt::value);
  }

  private StepResult blocked(String message) {
    SiteName source = change.source(draft).map(SiteEvidence::name).orElse(null);
    String other =
        operation.kind() == Operation.Kind.RETURN && source != null
            ? "; or, to stay at " + source + ": " + Next.failover(draft.name(), source)
            : Findings.abortRemedy(draft, operation);
    return StepResult.blockedBy(
        new Finding(
            Finding.Code.CATCH_UP_FAILED,
            operation.to(),
            message,
            "to lose the rest: " + Next.acceptLoss(draft.name(), operation.to()) + other));
  }
}
