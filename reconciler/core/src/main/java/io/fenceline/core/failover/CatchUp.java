package io.fenceline.core.failover;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.failover.OtherStandbys.Standby;
import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Outcome;
import io.fenceline.kernel.Draft;
import io.fenceline.kernel.Findings;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.kernel.StepResult;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * The {@link FailoverSteps} that bring the destination up to date before every grant: it fetches
 * the acknowledged writes that any reachable site holds.
 *
 * <p>If the old owner can be read, its final position covers everything, and a failure to read or
 * reach that position blocks the grant until someone accepts the loss. If it cannot be read, the
 * destination catches up from any other standby that holds more, and {@link LossLimit} bounds the
 * rest.
 */
final class CatchUp {
  private static final Duration DRAIN_POLL_INTERVAL = Duration.ofMillis(500);

  private final Draft draft;
  private final Operation operation;
  private final OwnerChange change;
  private final SiteEvidence destination;
  private final Tick revoked;

  /** The destination's workload that has to catch up. */
  private final Target standby;

  private CatchUp(Draft draft, Operation operation, Target standby) {
    this.draft = draft;
    this.operation = operation;
    this.change = OwnerChange.of(operation);
    this.destination = draft.at(operation.to());
    this.revoked = operation.stageBegan();
    this.standby = standby;
  }

  static StepResult catchUp(Draft draft, Operation operation) {
    SiteEvidence source = OwnerChange.of(operation).source(draft).orElse(null);
    List<CatchUp> workloads =
        workloadsBehind(draft, operation, Ability.REPLICATION).stream()
            .map(standby -> new CatchUp(draft, operation, standby))
            .toList();
    StepResult result = StepResult.DONE;
    for (CatchUp workload : workloads) {
      if (!workload.awaitDestinationStart()) {
        result = result.and(workload.waitingAsBefore());
        continue;
      }
      result =
          result.and(source == null ? workload.fromEverySite() : workload.fromOldOwner(source));
    }
    for (SiteEvidence site : draft.othersThan(operation.to())) {
      for (CatchUp workload : workloads) {
        if (result.done() && site.state().reconfigured() != null) {
          result = workload.awaitReconfiguredSite(site, source);
        }
      }
    }
    return result;
  }

  static StepResult drain(Draft draft, Operation operation) {
    StepResult result = StepResult.DONE;
    for (Target standby : workloadsBehind(draft, operation, Ability.READINESS)) {
      if (!standby.can(Ability.REPLICATION) && !operation.consent().acceptDataLoss()) {
        result = result.and(new CatchUp(draft, operation, standby).awaitZeroLag());
      }
    }
    return result;
  }

  /** None if the destination wrote last, or if another tool moves the plan. */
  private static List<Target> workloadsBehind(
      PlanContext context, Operation operation, Ability ability) {
    return context.plan().observesOnly() || LastWriter.is(context, operation.to())
        ? List.of()
        : context.plan().site(operation.to()).workloads(ability);
  }

  /** Whether every workload of the destination has reached the old owner's final position. */
  static boolean isComplete(PlanContext context, Operation operation) {
    SiteEvidence source = OwnerChange.of(operation).source(context).orElse(null);
    return source != null
        && LossLimit.workloadsAtRisk(context, context.at(operation.to())).stream()
            .allMatch(standby -> hasReachedFinalPosition(source, standby, operation));
  }

  /** What the old owner reported for the counterpart of one of the destination's workloads. */
  static Optional<String> finalPosition(SiteEvidence source, Target standby) {
    return StandbyReadiness.counterpart(standby, source.site())
        .flatMap(old -> position(source.of(old), Tick.ZERO));
  }

  static boolean hasReachedFinalPosition(SiteEvidence source, Target standby, Operation operation) {
    return StandbyReadiness.counterpart(standby, source.site())
        .filter(old -> wasCaughtUpFrom(source.of(old), Tick.ZERO, operation.stageBegan()))
        .isPresent();
  }

  /**
   * Whether a source has reported a position since a tick, and the destination has reached it since
   * the revoke. A catch-up is recorded at its source too, because the destination may have several.
   */
  private static boolean wasCaughtUpFrom(TargetState source, Tick readSince, Tick revoked) {
    Optional<String> reached = valueOf(source, Action.CATCH_UP, revoked);
    return reached.isPresent() && reached.equals(position(source, readSince));
  }

  private static Optional<String> position(TargetState workload, Tick since) {
    return valueOf(workload, Action.POSITION, since);
  }

  private static Optional<String> valueOf(TargetState workload, Action action, Tick since) {
    return workload
        .attemptSince(action, since)
        .filter(attempt -> attempt.is(Outcome.Kind.DONE))
        .map(Attempt::value);
  }

  /** When the last fence call of a site ended, or the revoke if that is later. */
  static Tick fencedAt(SiteEvidence source, Operation operation) {
    return source.site().requiredFences().stream()
        .map(target -> source.of(target).ended(Action.FENCE))
        .reduce(operation.stageBegan(), Tick::max);
  }

  /**
   * A destination that a fence has stopped can catch up only as a running standby. It is started
   * even if there is nothing to fetch: another site may have written, so it must be promoted onto a
   * new branch of the history, and not go on as the primary that it was. True once that has been
   * tried, or is needless or impossible.
   */
  private boolean awaitDestinationStart() {
    Standby server = new Standby(destination, standby);
    if (!server.state().reading().isStoppedStandby()
        || !server.isReachable()
        || change.steps().goesBackIfBlocked()) {
      return true;
    }
    Tick since = revoked.max(server.state().ended(Action.FENCE));
    askIfDue(server, Action.START_STANDBY, since);
    return server.state().attemptSince(Action.START_STANDBY, since).isPresent();
  }

  private StepResult fromOldOwner(SiteEvidence source) {
    boolean handsOver = change.sparesPower(source.site());
    Target old = StandbyReadiness.counterpart(standby, source.site()).orElse(null);
    if (old == null) {
      return handsOver && !source.site().workloads(Ability.REPLICATION).isEmpty()
          ? blocked(
              "%s has no workload named %s to give a last position"
                  .formatted(source.name(), standby.name()))
          : fromOtherStandbys(source);
    }
    Standby owner = new Standby(source, old);
    if (!handsOver && !awaitWorkloadFence(owner)) {
      return StepResult.WAITING;
    }
    if (handsOver || finalPosition(source, standby).isPresent() || owner.isFencedAndReachable()) {
      StepResult result = from(owner, Tick.ZERO);
      if (!isAcceptedLoss(result)) {
        return result;
      }
    }
    return fromOtherStandbys(source);
  }

  private StepResult fromOtherStandbys(SiteEvidence source) {
    // Only a reading from after the fence is final. Until then the old owner could send more.
    Tick fenced = fencedAt(source, operation);
    if (!draft.await(OtherStandbys.missingReads(draft, fenced))) {
      boolean readBefore = OtherStandbys.missingReads(draft, revoked).isEmpty();
      return readBefore ? waitingAsBefore() : StepResult.WAITING;
    }
    StepResult fromMember = fromInSyncSite(stoppedAt(source, operation));
    if (!fromMember.done() && !isAcceptedLoss(fromMember)) {
      return fromMember.obstacles().isEmpty() ? waitingAsBefore() : fromMember;
    }
    for (Standby other : OtherStandbys.ahead(draft, destination.name(), standby, fenced)) {
      if (!isOnAnotherBranch(other) && isAvailable(other, fenced)) {
        StepResult result = from(other, fenced);
        if (!result.done() && !isAcceptedLoss(result)) {
          return result.obstacles().isEmpty() ? waitingAsBefore() : result;
        }
      }
    }
    long own = new Standby(destination, standby).progress(fenced).orElse(0L);
    Predicate<Standby> accountedFor =
        other ->
            other
                .progress(fenced)
                .filter(held -> held <= own || isAvailable(other, fenced))
                .isPresent();
    Optional<Finding> unread =
        OtherStandbys.quorumUnread(draft, destination.name(), standby, accountedFor);
    if (unread.isEmpty() || acceptsLoss()) {
      return StepResult.DONE;
    }
    // The standbys that did not answer are asked again, so that the grant goes on once they do.
    for (Standby other : OtherStandbys.of(draft, destination.name(), standby)) {
      if (other.progress(revoked).isEmpty()) {
        askIfDue(other, Action.PROGRESS, revoked);
      }
    }
    return StepResult.blockedBy(unread.get());
  }

  /**
   * A destination outside the in-sync set catches up from a member even if its own position is as
   * high, because only a catch-up compares the two histories.
   */
  private StepResult fromInSyncSite(Tick fenced) {
    if (InSyncCheck.isInSync(draft, destination.name())) {
      return StepResult.DONE;
    }
    List<Standby> members = InSyncCheck.members(draft, destination.name());
    return members.stream().anyMatch(member -> wasCaughtUpFrom(member.state(), fenced, revoked))
        ? StepResult.DONE
        : members.stream()
            .filter(Standby::isFencedAndReachable)
            .findFirst()
            .map(member -> from(member, fenced))
            .orElse(StepResult.DONE);
  }

  /**
   * Whether the destination has reached the position that a standby had once the old owner was
   * fenced.
   */
  static boolean hasCaughtUpFrom(Standby other, SiteEvidence oldOwner, Operation operation) {
    return wasCaughtUpFrom(other.state(), stoppedAt(oldOwner, operation), operation.stageBegan());
  }

  /**
   * From when the old owner has acknowledged nothing. One that was falsely attested goes on until
   * it is fenced, and that may be by its own node or by hand, with no fence call.
   */
  private static Tick stoppedAt(SiteEvidence oldOwner, Operation operation) {
    return fencedAt(oldOwner, operation).max(GrantSteps.fencedSince(oldOwner));
  }

  /**
   * Each retry of a failing fence has the standbys read again. A plan that is BLOCKED stays so
   * meanwhile, so that its status does not flap and its history does not repeat the obstacle.
   */
  private StepResult waitingAsBefore() {
    return new StepResult(false, operation.obstacles());
  }

  /**
   * A catch-up from a standby can end as DIVERGED. If that standby was following the owner, it is
   * the destination that has diverged. If not, its higher position is no part of the owner's data.
   */
  private boolean isOnAnotherBranch(Standby other) {
    return !other.wasReady()
        && other
            .state()
            .attemptSince(Action.CATCH_UP, revoked)
            .filter(last -> last.is(Outcome.Kind.DIVERGED))
            .isPresent();
  }

  /** Whether the destination can fetch a standby's writes, or has them already. */
  private boolean isAvailable(Standby other, Tick readSince) {
    return other.isReachable() || wasCaughtUpFrom(other.state(), readSince, revoked);
  }

  /**
   * In a recovery nobody knows who wrote last, unless the destination is still running. There is no
   * in-sync set either, so a plan that may lose no write needs every site, or consent.
   */
  private StepResult fromEverySite() {
    if (destination.workloadIsActive()) {
      return StepResult.DONE;
    }
    for (Standby other : OtherStandbys.of(draft, destination.name(), standby)) {
      if (!awaitWorkloadFence(other)) {
        return StepResult.WAITING;
      }
      if (other.isFencedAndReachable()) {
        StepResult result = from(other, revoked);
        if (!result.done() && !isAcceptedLoss(result)) {
          return result;
        }
      }
    }
    if (!InSyncCheck.replacesLossLimit(draft) || acceptsLoss()) {
      return StepResult.DONE;
    }
    return OtherStandbys.of(draft, destination.name(), standby).stream()
        .filter(other -> !wasCaughtUpFrom(other.state(), revoked, revoked))
        .findFirst()
        .map(
            other ->
                blocked(
                    "%s cannot be read, and may have acknowledged writes that %s lacks"
                        .formatted(other.site().name(), destination.name())))
        .orElse(StepResult.DONE);
  }

  /**
   * A site that cannot be read is normally taken to be dead, and the loss limit decides. But if an
   * admin approved new settings for a site that could be read, it is the settings that may be
   * wrong, and the site still has its writes. So the grant waits until the new settings read it.
   */
  private StepResult awaitReconfiguredSite(SiteEvidence site, @Nullable SiteEvidence source) {
    if (acceptsLoss() || isComplete(draft, operation)) {
      return StepResult.DONE;
    }
    Action question =
        source == null || source.name().equals(site.name()) ? Action.POSITION : Action.PROGRESS;
    Target other = StandbyReadiness.counterpart(standby, site.site()).orElse(null);
    if (other != null
        && site.of(other)
            .attempt(question)
            .filter(last -> last.is(Outcome.Kind.DONE))
            .isPresent()) {
      return StepResult.DONE;
    }
    if (other != null && question == Action.PROGRESS) {
      askIfDue(new Standby(site, other), question, revoked);
    }
    return blocked(
        "%s has not reported its last position since its settings were changed, and may have writes that %s lacks"
            .formatted(site.name(), destination.name()));
  }

  /**
   * A site can be fenced at another level, or attested, while its workload is stopped or still a
   * primary. Fencing the workload makes it a standby, which can then report its position and be
   * started. True once that has been tried, or is needless or impossible.
   */
  private boolean awaitWorkloadFence(Standby server) {
    if (!server.isReachable() || server.isFencedAndReachable()) {
      return true;
    }
    askIfDue(server, Action.FENCE, revoked);
    return server.state().attemptSince(Action.FENCE, revoked).isPresent();
  }

  /** Reads a source's position, unless it has reported one since a tick, and then reaches it. */
  private StepResult from(Standby source, Tick readSince) {
    if (wasCaughtUpFrom(source.state(), readSince, revoked)) {
      return StepResult.DONE;
    }
    Optional<String> position = position(source.state(), readSince);
    if (position.isPresent()) {
      return reach(source, position.get());
    }
    Tick asked = revoked.max(readSince);
    askIfDue(source, Action.POSITION, asked);
    if (source.isReachable() && source.state().attemptSince(Action.POSITION, asked).isEmpty()) {
      return StepResult.WAITING;
    }
    String failure =
        Findings.describeFailure(source.site(), source.workload(), Action.POSITION, asked);
    return blocked(
        "%s did not report its last position (%s)".formatted(source.site().name(), failure));
  }

  private StepResult reach(Standby source, String position) {
    // A destination that once owned the plan and has rebooted is a stopped primary, and can catch
    // up only as a standby. An operation that can go back does that instead of repairing it.
    if (destination.of(standby).reads(FenceState.UNKNOWN)
        && !change.steps().goesBackIfBlocked()
        && !awaitWorkloadFence(new Standby(destination, standby))) {
      return StepResult.WAITING;
    }
    // A catch-up that failed before one of the two was started says nothing now.
    Tick started = revoked.max(startedAt(source.state())).max(startedAt(destination.of(standby)));
    Optional<Attempt> last =
        source
            .state()
            .attemptSince(Action.CATCH_UP, started)
            .filter(attempt -> position.equals(attempt.value()));
    if (last.isPresent() && needsStart(source, last.get())) {
      Optional<Attempt> start = source.state().attemptSince(Action.START_STANDBY, revoked);
      if (isDue(start)) {
        draft.want(
            Want.of(source.site().site(), source.workload(), Action.START_STANDBY)
                .withPosition(position));
      }
      if (start.isEmpty()) {
        return waitingAsBefore();
      } else if (!start.get().is(Outcome.Kind.DONE)
          && source.state().reading().isStoppedStandby()) {
        return blocked(
            "%s lacks writes that %s holds, and %s could not be started as a standby to send them (%s)"
                .formatted(
                    destination.name(),
                    source.site().name(),
                    source.site().name(),
                    start.get().outcome().detail()));
      }
    }
    if (isDue(last)) {
      draft.want(
          Want.of(destination.site(), standby, Action.CATCH_UP)
              .withPosition(position)
              .withSource(source.site().name()));
    }
    if (last.isEmpty() && destination.canReach(standby, Action.CATCH_UP)) {
      return StepResult.WAITING;
    }
    String failure = Findings.describeFailure(destination, standby, Action.CATCH_UP, revoked);
    return blocked(
        "%s has not reached %s's last position %s (%s)"
            .formatted(destination.name(), source.site().name(), position, failure));
  }

  /**
   * A fence leaves its workload stopped, and it is started here only if the destination turns out
   * to lack something. One that already runs is asked once too, because it may refuse connections.
   */
  private boolean needsStart(Standby source, Attempt catchUp) {
    return source.workload().can(Ability.STANDBY_START)
        && source.isReachable()
        && catchUp.is(Outcome.Kind.FAILED)
        && (source.state().reading().isStoppedStandby()
            || startedAt(source.state()).isBefore(revoked));
  }

  private static Tick startedAt(TargetState workload) {
    return workload
        .attempt(Action.START_STANDBY)
        .filter(start -> start.is(Outcome.Kind.DONE))
        .map(Attempt::ended)
        .orElse(Tick.ZERO);
  }

  /** A workload that never reports a lag cannot be measured, and is taken on trust. */
  private StepResult awaitZeroLag() {
    Tick fenced = fencedAt(draft.at(requireNonNull(operation.from())), operation);
    TargetState known = destination.of(standby);
    ReadinessSample sample = known.sampledSince(fenced) ? known.latest() : null;
    Long lag = StandbyReadiness.measuredLag(sample);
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
    if (sample == null || draft.timedOut(sample.recorded(), DRAIN_POLL_INTERVAL)) {
      draft.want(destination, standby, Action.READINESS);
    }
    return StepResult.WAITING;
  }

  private void askIfDue(Standby server, Action action, Tick since) {
    if (server.isReachable() && isDue(server.state().attemptSince(action, since))) {
      draft.want(server.site(), server.workload(), action);
    }
  }

  /** Once someone has accepted the loss, a call that failed is not made again. */
  private boolean isDue(Optional<Attempt> last) {
    return last.isEmpty()
        || (!acceptsLoss() && draft.timedOut(last.get().ended(), draft.plan().fencing().retry()));
  }

  private boolean isAcceptedLoss(StepResult result) {
    return !result.obstacles().isEmpty() && acceptsLoss();
  }

  /**
   * An operation that can go back to the old owner does so rather than lose writes. A destination
   * in the in-sync set needs no consent, since what it lacks was never acknowledged, unless it
   * turns out to be on another branch.
   */
  private boolean acceptsLoss() {
    boolean inSync =
        InSyncCheck.isInSync(draft, destination.name())
            && destination
                .of(standby)
                .attemptSince(Action.CATCH_UP, revoked)
                .filter(last -> last.is(Outcome.Kind.DIVERGED))
                .isEmpty();
    return (operation.consent().acceptDataLoss() || inSync) && !change.steps().goesBackIfBlocked();
  }

  private StepResult blocked(String message) {
    return StepResult.blockedBy(new FailoverFindings(draft, operation).catchUpFailed(message));
  }
}
