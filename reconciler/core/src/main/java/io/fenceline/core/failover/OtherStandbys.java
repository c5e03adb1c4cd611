package io.fenceline.core.failover;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.kernel.LastWriter;
import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.kernel.StandbyReadiness;
import io.fenceline.model.call.Want;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.TargetState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * The standbys other than a failover's destination. When the old owner cannot be read, one of them
 * may hold writes that the destination lacks.
 */
final class OtherStandbys {
  /** One site's counterpart of a workload of the destination. */
  record Standby(SiteEvidence site, Target workload) {
    TargetState state() {
      return site.of(workload);
    }

    /** How much of the history it holds, if it has said so since a tick. */
    Optional<Long> progress(Tick since) {
      return state().attemptSince(Action.PROGRESS, since).map(Attempt::value).map(Long::parseLong);
    }

    boolean isReachable() {
      return site.canReach(workload, Action.POSITION) && !site.isPoweredOff();
    }

    /** Whether it is proven to be a standby, and can be asked for its position. */
    boolean isFencedAndReachable() {
      return isReachable() && site.proves(workload);
    }

    boolean wasReady() {
      ReadinessSample trusted = state().trusted();
      return trusted != null && trusted.readiness().ready();
    }

    /** Whether it was last found on a branch that the owner does not have. */
    boolean hasDiverged() {
      return !wasReady()
          && state()
              .attempt(Action.STANDBY)
              .filter(attempt -> attempt.is(Outcome.Kind.DIVERGED))
              .isPresent();
    }

    Optional<Readiness.CommitQuorum> quorum() {
      return Optional.ofNullable(state().trusted()).map(sample -> sample.readiness().quorum());
    }

    /**
     * Whether it may have confirmed a synchronous commit. A standby whose node is down can still do
     * that, so it counts unless it is known to be outside the quorum, powered off or gone.
     */
    boolean mayHaveConfirmed() {
      return quorum()
              .map(Readiness.CommitQuorum::member)
              .orElse(!site.owesFence() && !site.readsOff())
          && !site.isDecommissioned();
    }
  }

  /** A standby that takes longer counts as silent, so that it cannot prolong the outage. */
  private static final Duration PROGRESS_TIMEOUT = Duration.ofSeconds(2);

  private OtherStandbys() {}

  /**
   * The calls that ask each standby how much of the history it holds, where it has not been asked
   * since a tick. With only one standby there is nothing to compare, and none is needed.
   */
  static List<Want> missingReads(PlanContext context, Tick since) {
    List<SiteEvidence> sites = context.othersThan(LastWriter.of(context).orElse(null));
    if (sites.size() < 2) {
      return List.of();
    }
    List<Want> missing = new ArrayList<>();
    for (SiteEvidence site : sites) {
      for (Target workload : site.site().workloads(Ability.REPLICATION)) {
        if (new Standby(site, workload).isReachable()
            && site.of(workload).attemptSince(Action.PROGRESS, since).isEmpty()) {
          missing.add(withShortTimeout(Want.of(site.site(), workload, Action.PROGRESS)));
        }
      }
    }
    return missing;
  }

  static Want withShortTimeout(Want want) {
    return want.withTimeout(Collections.min(List.of(PROGRESS_TIMEOUT, want.target().timeout())));
  }

  /** The counterparts of one of the destination's workloads, at every site but the last writer. */
  static List<Standby> of(PlanContext context, SiteName destination, Target workload) {

    return context.othersThan(destination).stream()
        .filter(site -> !LastWriter.is(context, site.name()))
        .flatMap(
            site ->
                StandbyReadiness.counterpart(workload, site.site())
                    .map(other -> new Standby(site, other))
                    .stream())
        .toList();
  }

  /** Those that have said since a tick that they hold more than the destination, the most first. */
  static List<Standby> ahead(
      PlanContext context, SiteName destination, Target workload, Tick since) {
    long own = new Standby(context.at(destination), workload).progress(since).orElse(0L);
    return of(context, destination, workload).stream()
        .filter(other -> !other.hasDiverged() && other.progress(since).orElse(0L) > own)
        .sorted(
            Comparator.comparing((Standby other) -> other.progress(since).orElseThrow()).reversed())
        .toList();
  }

  /**
   * Under quorum commit, every acknowledged write is on at least {@code size} standbys. If that
   * many cannot be read, a write may be on those alone, and the failover could lose it.
   */
  static Optional<Finding> quorumUnread(
      PlanContext context, SiteName destination, Target workload, Predicate<Standby> wasRead) {
    List<Standby> others = of(context, destination, workload);
    int size =
        Stream.concat(Stream.of(new Standby(context.at(destination), workload)), others.stream())
            .flatMap(standby -> standby.quorum().stream())
            .mapToInt(Readiness.CommitQuorum::size)
            .min()
            .orElse(0);
    List<String> unread =
        others.stream()
            .filter(
                other -> other.mayHaveConfirmed() && !other.hasDiverged() && !wasRead.test(other))
            .map(other -> other.site().name().value())
            .toList();
    return size == 0 || unread.size() < size || InSyncCheck.replacesLossLimit(context)
        ? Optional.empty()
        : Optional.of(FailoverRefusals.quorumUnread(context.name(), destination, unread));
  }
}
