package io.fenceline.core.rules;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.calls.Want;
import io.fenceline.core.command.Finding;
import io.fenceline.core.command.Next;
import io.fenceline.core.draft.Draft;
import io.fenceline.core.evidence.SiteEvidence;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.judge.Course;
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
import io.fenceline.driver.Outcome;
import java.time.Duration;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Has the destination reach the last position that the old workload reported. */
final class CatchUp {
  private static final Duration DRAIN_POLL = Duration.ofMillis(500);

  private CatchUp() {}

  static Gate run(Draft draft, Operation operation) {
    SiteEvidence destination = draft.at(operation.to());
    Gate gate = Gate.OPEN;
    for (Target standby : destination.site().workloads(Ability.REPLICATION)) {
      gate = gate.and(catchUp(draft, operation, destination, standby));
    }
    if (operation.kind() == Operation.Kind.PLANNED && !operation.consent().acceptDataLoss()) {
      for (Target standby : destination.site().workloads(Ability.READINESS)) {
        gate =
            standby.can(Ability.REPLICATION)
                ? gate
                : gate.and(drain(draft, operation, destination, standby));
      }
    }
    return gate;
  }

  /**
   * A workload with no positions shows that it has everything by a lag of zero, if it reports one
   * at all.
   */
  private static Gate drain(
      Draft draft, Operation operation, SiteEvidence destination, Target standby) {
    Tick fenced = fencedAt(draft.at(requireNonNull(operation.from())), operation);
    TargetState known = destination.of(standby);
    Sample sample = known.sampledSince(fenced) ? known.latest() : null;
    Sample before = known.trusted();
    Long lag = sample == null ? null : sample.readiness().lagBytes();
    if (measuresNoLag(before) || measuresNoLag(sample) || (lag != null && lag == 0)) {
      return Gate.OPEN;
    }
    if (draft.hasRun(fenced, standby.timeout())) {
      return blocked(
          draft,
          operation,
          destination.name()
              + (lag == null ? " did not report its lag" : " is still " + lag + " bytes behind"));
    }
    if (sample == null || draft.hasRun(sample.recorded(), DRAIN_POLL)) {
      draft.want(destination, standby, Action.READINESS);
    }
    return Gate.TRYING;
  }

  /** A reading that failed has no lag either, and says nothing about the driver. */
  private static boolean measuresNoLag(@Nullable Sample sample) {
    return sample != null && sample.readiness().ready() && sample.readiness().lagBytes() == null;
  }

  private static Gate catchUp(
      Draft draft, Operation operation, SiteEvidence destination, Target standby) {
    Course course = Course.of(operation);
    for (SiteName name : course.sources(draft.state())) {
      SiteEvidence source = draft.at(name);
      Target old = Standing.counterpart(standby, source.site()).orElse(null);
      if (old == null
          && course.sparesPower(source.site())
          && !source.site().workloads(Ability.REPLICATION).isEmpty()) {
        return blocked(
            draft,
            operation,
            name + " has no workload named " + standby.name() + " to give a last position");
      }
      if (old == null) {
        continue;
      }
      TargetState known = source.of(old);
      String position = lastPosition(known).orElse(null);
      if (position != null) {
        return reach(draft, operation, destination, standby, position);
      }
      if (source.proves(old)
          && source.canReach(old, Action.POSITION)
          && known.attemptSince(Action.POSITION, operation.stageBegan()).isEmpty()) {
        draft.want(source, old, Action.POSITION);
        return Gate.TRYING;
      }
      if (course.sparesPower(source.site())) {
        return blocked(
            draft,
            operation,
            name
                + " did not report its last position ("
                + Troubles.shortfall(source, old, Action.POSITION, operation.stageBegan())
                + ")");
      }
    }
    return Gate.OPEN;
  }

  private static Gate reach(
      Draft draft, Operation operation, SiteEvidence destination, Target standby, String position) {
    Tick since = operation.stageBegan();
    Attempt last =
        destination
            .of(standby)
            .attemptSince(Action.CATCH_UP, since)
            .filter(attempt -> position.equals(attempt.value()))
            .orElse(null);
    if (last != null && last.is(Outcome.Kind.DONE)) {
      return Gate.OPEN;
    }
    boolean tried = last != null || !destination.canReach(standby, Action.CATCH_UP);
    if (tried
        && operation.consent().acceptDataLoss()
        && operation.kind() != Operation.Kind.PLANNED) {
      return Gate.OPEN;
    }
    if (last == null || draft.hasRun(last.ended(), draft.plan().fencing().retry())) {
      draft.want(Want.of(destination.site(), standby, Action.CATCH_UP).withPosition(position));
    }
    return tried
        ? blocked(
            draft,
            operation,
            "%s has not reached the old owner's last position %s (%s)"
                .formatted(
                    destination.name(),
                    position,
                    Troubles.shortfall(destination, standby, Action.CATCH_UP, since)))
        : Gate.TRYING;
  }

  static Tick fencedAt(SiteEvidence source, Operation operation) {
    return source.site().provers().stream()
        .map(target -> source.of(target).ended(Action.FENCE))
        .reduce(operation.stageBegan(), Tick::max);
  }

  static Optional<String> lastPosition(TargetState workload) {
    return workload
        .attempt(Action.POSITION)
        .filter(attempt -> attempt.is(Outcome.Kind.DONE))
        .map(Attempt::value);
  }

  private static Gate blocked(Draft draft, Operation operation, String message) {
    return Gate.blockedBy(
        new Finding(
            Finding.Code.CATCH_UP_FAILED,
            operation.to(),
            message,
            "to lose the rest: "
                + Next.acceptLoss(draft.name(), operation.to())
                + Troubles.goingBack(draft, operation)));
  }
}
