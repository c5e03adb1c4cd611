package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.calls.Want;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.LastWriter;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Course;
import io.fenceline.core.judge.LossLimit;
import io.fenceline.core.judge.OtherStandbys;
import io.fenceline.core.judge.OtherStandbys.Standby;
import io.fenceline.core.judge.Troubles;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Attempt;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.Sample;
import io.fenceline.core.state.TargetState;
import io.fenceline.core.state.Tick;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import java.time.Duration;
import java.util.Optional;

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
  private final Course course;
  private final SiteEvidence destination;
  private final Tick since;

  private CatchUp(Draft draft, Operation operation) {
    this.draft = draft;
    this.operation = operation;
    this.course = Course.of(operation);
    this.destination = draft.at(operation.to());
    this.since = operation.stageBegan();
  }

  static Gate run(Draft draft, Operation operation) {
    return draft.plan().observesOnly() || LastWriter.of(draft).equals(Optional.of(operation.to()))
        ? Gate.OPEN
        : new CatchUp(draft, operation).run();
  }

  /** Whether the destination has reached the old owner's final position with every workload. */
  static boolean isComplete(Draft draft, Operation operation) {
    SiteEvidence destination = draft.at(operation.to());
    SiteEvidence source = Course.of(operation).source(draft).orElse(null);
    return source != null
        && LossLimit.measured(draft, destination).stream()
            .allMatch(standby -> hasReachedEnd(source, standby, operation));
  }

  /** What the old owner reported for the counterpart of one of the destination's workloads. */
  static Optional<String> finalPosition(SiteEvidence source, Target standby) {
    return Standing.counterpart(standby, source.site())
        .flatMap(old -> position(source.of(old), Tick.ZERO));
  }

  static boolean hasReachedEnd(SiteEvidence source, Target standby, Operation operation) {
    return finalPosition(source, standby)
        .flatMap(
            position ->
                Standing.counterpart(standby, source.site())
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
    return source.site().provers().stream()
        .map(target -> source.of(target).ended(Action.FENCE))
        .reduce(operation.stageBegan(), Tick::max);
  }

  private Gate run() {
    SiteEvidence source = course.source(draft).orElse(null);
    Gate gate = Gate.OPEN;
    for (Target standby : destination.site().workloads(Ability.REPLICATION)) {
      gate = gate.and(source == null ? fromEverySite(standby) : fromOldOwner(source, standby));
    }
    if (operation.kind() == Operation.Kind.PLANNED && !operation.consent().acceptDataLoss()) {
      for (Target standby : destination.site().workloads(Ability.READINESS)) {
        gate = standby.can(Ability.REPLICATION) ? gate : gate.and(drain(standby));
      }
    }
    return gate;
  }

  private Gate fromOldOwner(SiteEvidence source, Target standby) {
    boolean handsOver = course.sparesPower(source.site());
    Target old = Standing.counterpart(standby, source.site()).orElse(null);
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
      return Gate.TRYING;
    }
    if (handsOver
        || finalPosition(source, standby).isPresent()
        || (owner.isReachable() && source.proves(old))) {
      Gate gate = from(owner, standby, Tick.ZERO);
      if (gate.obstacles().isEmpty() || !acceptsLoss()) {
        return gate;
      }
    }
    return fromOtherStandbys(source, standby);
  }

  private Gate fromOtherStandbys(SiteEvidence source, Target standby) {
    // Only a reading from after the fence is final: until then the old owner could send more.
    Tick fenced = fencedAt(source, operation);
    if (!StandbyReads.progress(draft, fenced)) {
      return Gate.TRYING;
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
      Gate gate =
          diverged || !(other.isReachable() || hasCaughtUpFrom(other, fenced))
              ? Gate.OPEN
              : from(other, standby, fenced);
      if (!gate.open() && (gate.obstacles().isEmpty() || !acceptsLoss())) {
        return gate;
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
        .orElse(Gate.OPEN);
  }

  /** Keeps asking the standbys that did not answer, so that the grant goes on once they do. */
  private Gate askAgain(Target standby, Finding unread) {
    for (Standby other : OtherStandbys.of(draft, destination.name(), standby)) {
      if (other.progress(since).isEmpty()
          && other.isReachable()
          && isDue(other, Action.PROGRESS, since)) {
        draft.want(other.site(), other.workload(), Action.PROGRESS);
      }
    }
    return Gate.blockedBy(unread);
  }

  /** In a recovery nobody knows who wrote last, unless the named site is still running. */
  private Gate fromEverySite(Target standby) {
    if (destination.workloadIsActive()) {
      return Gate.OPEN;
    }
    for (Standby other : OtherStandbys.of(draft, destination.name(), standby)) {
      Gate gate =
          isStarting(other)
              ? Gate.TRYING
              : other.isReachable() && other.site().proves(other.workload())
                  ? from(other, standby, since)
                  : Gate.OPEN;
      if (!gate.open() && (gate.obstacles().isEmpty() || !acceptsLoss())) {
        return gate;
      }
    }
    return Gate.OPEN;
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
  private Gate from(Standby source, Target standby, Tick readSince) {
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
        ? Gate.TRYING
        : blocked(
            "%s did not report its last position (%s)"
                .formatted(
                    source.site().name(),
                    Troubles.shortfall(source.site(), source.workload(), Action.POSITION, asked)));
  }

  private Gate reach(Standby source, Target standby, String position) {
    TargetState ofSource = source.site().of(source.workload());
    if (hasReached(ofSource, position, since)) {
      return Gate.OPEN;
    }
    // A last owner that has rebooted is a stopped primary, and can catch up only as a standby.
    if (destination.of(standby).reads(FenceState.UNKNOWN)
        && operation.kind() != Operation.Kind.PLANNED
        && isStarting(new Standby(destination, standby))) {
      return Gate.TRYING;
    }
    Attempt last =
        ofSource
            .attemptSince(Action.CATCH_UP, since)
            .filter(attempt -> position.equals(attempt.value()))
            .orElse(null);
    if (last == null
        || (!acceptsLoss() && draft.hasRun(last.ended(), draft.plan().fencing().retry()))) {
      draft.want(
          Want.of(destination.site(), standby, Action.CATCH_UP)
              .withPosition(position)
              .withSource(source.site().name()));
    }
    return last == null && destination.canReach(standby, Action.CATCH_UP)
        ? Gate.TRYING
        : blocked(
            "%s has not reached %s's last position %s (%s)"
                .formatted(
                    destination.name(),
                    source.site().name(),
                    position,
                    Troubles.shortfall(destination, standby, Action.CATCH_UP, since)));
  }

  /**
   * A workload with no positions shows that it has everything by a lag of zero, if it reports one
   * at all.
   */
  private Gate drain(Target standby) {
    Tick fenced = fencedAt(draft.at(requireNonNull(operation.from())), operation);
    TargetState known = destination.of(standby);
    Sample sample = known.sampledSince(fenced) ? known.latest() : null;
    Long lag = sample == null ? null : sample.readiness().lagBytes();
    if (Standing.measuresNoLag(known.trusted())
        || Standing.measuresNoLag(sample)
        || (lag != null && lag == 0)) {
      return Gate.OPEN;
    }
    if (draft.hasRun(fenced, standby.timeout())) {
      return blocked(
          destination.name()
              + (lag == null ? " did not report its lag" : " is still " + lag + " bytes behind"));
    }
    if (sample == null || draft.hasRun(sample.recorded(), DRAIN_POLL)) {
      draft.want(destination, standby, Action.READINESS);
    }
    return Gate.TRYING;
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
        .map(last -> !acceptsLoss() && draft.hasRun(last.ended(), draft.plan().fencing().retry()))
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

  private Gate blocked(String message) {
    SiteName source = course.source(draft).map(SiteEvidence::name).orElse(null);
    String other =
        operation.kind() == Operation.Kind.RETURN && source != null
            ? "; or, to stay at " + source + ": " + Next.failover(draft.name(), source)
            : Troubles.goingBack(draft, operation);
    return Gate.blockedBy(
        new Finding(
            Finding.Code.CATCH_UP_FAILED,
            operation.to(),
            message,
            "to lose the rest: " + Next.acceptLoss(draft.name(), operation.to()) + other));
  }
}
