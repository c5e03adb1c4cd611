package io.fenceline.kernel;

import io.fenceline.driver.Ability;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.ReplicationPolicy;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Attempt;
import io.fenceline.model.state.CommitReport;
import io.fenceline.model.state.Evidence;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.ReadinessSample;
import io.fenceline.model.state.SiteState;
import io.fenceline.model.state.TargetState;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Objects;
import java.util.Optional;

/**
 * A read that a node repeats on its own schedule, with no call from the leader. The result is
 * written to the store only if it differs from the plan's state, so an idle plan causes no writes.
 *
 * @param overdue whether the state has no usable result, so that the check should run now
 * @param published false if the result is never written, and only tells this node when the standby
 *     was last in step
 */
public record RoutineCheck(
    SiteName site,
    Target target,
    Action action,
    Duration interval,
    boolean overdue,
    boolean published) {
  /** An owner's workload is read this many times within {@code detect_seconds}. */
  private static final int READS_PER_DETECTION = 5;

  /**
   * Where reading is not cheap, a standby is read this many times within {@code max_loss_seconds}.
   */
  private static final int READS_PER_LOSS_LIMIT = 3;

  /** A lost standby is noticed within this fraction of {@code degrade_after_seconds}. */
  private static final int READS_PER_DEGRADE = 8;

  private static final Duration UPKEEP_INTERVAL = Duration.ofSeconds(2);
  private static final Duration CHEAP_INTERVAL = Duration.ofSeconds(1);

  /** The checks of a plan that the given node must run. */
  public static List<RoutineCheck> of(
      PlanState state, NodeName node, boolean leading, boolean mayLead) {
    List<RoutineCheck> checks = new ArrayList<>();
    if (state.phase() == Phase.RETIRED) {
      return checks;
    }
    for (Site site : state.plan().sites().values()) {
      for (Target target : site.readableTargets()) {
        boolean mine = target.runOn() == Place.SITE ? site.node().equals(node) : leading;
        if (mine && isRead(state, site, target)) {
          checks.add(reading(state, site, target));
          readiness(state, site, target, true).ifPresent(checks::add);
          commits(state, site, target).ifPresent(checks::add);
          upkeep(state, site, target).ifPresent(checks::add);
        } else if (mayLead && target.runOn() == Place.LEADER) {
          // The leader may die with the owner. The next one must know when the standby was in step.
          readiness(state, site, target, false)
              .filter(check -> canLoseWrites(state, site, target))
              .ifPresent(checks::add);
        }
      }
    }
    return checks;
  }

  /** The check that keeps a target's reading current, if it has one. */
  public static Optional<RoutineCheck> readingOf(PlanState state, Site site, Target target) {
    return state.phase() != Phase.RETIRED
            && site.readableTargets().contains(target)
            && isRead(state, site, target)
        ? Optional.of(reading(state, site, target))
        : Optional.empty();
  }

  /**
   * Whether the leader makes this check once more as soon as the site's node falls silent, so that
   * the status can tell a lost site from a stopped node. An automatic failover makes those reads of
   * the owner itself. A target that already fails is left alone: it may be a BMC that would lock
   * its account.
   */
  public boolean isRepeatedOnSilence(PlanState state) {
    return action == Action.CHECK
        && target.runOn() == Place.LEADER
        && state.phase() == Phase.ACTIVE
        && state.operation() == null
        && state.isOwner(site)
        && !state.plan().failover().automatic()
        && state.plan().needsNode(state.plan().site(site))
        && !state.site(site).target(target.name()).reads(FenceState.UNKNOWN);
  }

  private static boolean isRead(PlanState state, Site site, Target target) {
    return target.role() != Target.Role.PROBE || state.isOwner(site.name());
  }

  private static RoutineCheck reading(PlanState state, Site site, Target target) {
    Plan plan = state.plan();
    // A BMC is never hurried: with a wrong password that would lock its account.
    boolean awaited = state.phase() == Phase.PENDING && target.layer() != Layer.POWER;
    Duration interval = awaited ? fastInterval(plan) : plan.fencing().recheck();
    boolean watched =
        site.workloads().isEmpty()
            ? target.role() == Target.Role.PROBE
            : site.workloads().contains(target);
    if (plan.failover().automatic() && state.isOwner(site.name()) && watched) {
      interval =
          Collections.min(
              List.of(interval, plan.failover().detect().dividedBy(READS_PER_DETECTION)));
    }
    if (isCheap(target)) {
      interval = Collections.min(List.of(interval, CHEAP_INTERVAL));
    }
    if (state.site(site.name()).decommission() != null) {
      interval = Collections.min(List.of(interval, plan.fencing().backoff()));
    }
    Evidence evidence = state.site(site.name()).target(target.name()).evidence();
    return new RoutineCheck(
        site.name(), target, Action.CHECK, interval, evidence == null || evidence.outdated(), true);
  }

  private static Optional<RoutineCheck> readiness(
      PlanState state, Site site, Target target, boolean published) {
    boolean follows =
        (state.phase().isSettled() || state.phase() == Phase.PENDING)
            && !site.name().equals(state.upstream());
    if (!follows || !site.workloads(Ability.READINESS).contains(target)) {
      return Optional.empty();
    }
    ReadinessSample latest = state.site(site.name()).target(target.name()).latest();
    boolean good =
        latest != null && StandbyReadiness.isReadyWithinMaxLag(latest.readiness(), state.plan());
    Duration interval = good ? state.plan().fencing().recheck() : fastInterval(state.plan());
    if (canLoseWrites(state, site, target)) {
      Duration measured =
          isCheap(target)
              ? CHEAP_INTERVAL
              : state.plan().failover().maxLoss().dividedBy(READS_PER_LOSS_LIMIT);
      interval = Collections.min(List.of(interval, measured));
    }
    return Optional.of(
        new RoutineCheck(
            site.name(),
            target,
            Action.READINESS,
            interval,
            published && latest == null,
            published));
  }

  private static Optional<RoutineCheck> commits(PlanState state, Site site, Target target) {
    if (!state.isOwner(site.name())
        || !state.phase().isSettled()
        || !site.workloads(Ability.SYNCHRONOUS_COMMIT).contains(target)) {
      return Optional.empty();
    }
    ReplicationPolicy policy = state.plan().replication();
    Duration interval =
        policy.isManaged()
            ? Collections.min(
                List.of(CHEAP_INTERVAL, policy.degradeAfter().dividedBy(READS_PER_DEGRADE)))
            : isCheap(target) ? CHEAP_INTERVAL : state.plan().fencing().recheck();
    CommitReport last = state.replication().reports().get(target.name());
    boolean overdue = last == null || !last.version().equals(state.replication().version());
    return Optional.of(
        new RoutineCheck(site.name(), target, Action.WATCH_COMMITS, interval, overdue, true));
  }

  /** A site that may be a second primary, or that an operator is working on, is left alone. */
  public static Optional<RoutineCheck> upkeep(PlanState state, Site site, Target target) {
    SiteState known = state.site(site.name());
    boolean due =
        state.isEnforced()
            && state.phase() == Phase.ACTIVE
            && site.workloads(Ability.REPLICATION_UPKEEP).contains(target)
            && (state.isOwner(site.name())
                || (!known.exposure().mayBeActive() && known.task() == null));
    return due
        ? Optional.of(
            new RoutineCheck(
                site.name(), target, Action.MAINTAIN_REPLICATION, UPKEEP_INTERVAL, false, true))
        : Optional.empty();
  }

  private static boolean canLoseWrites(PlanState state, Site site, Target target) {
    return StandbyReadiness.canLoseWrites(
        state.plan(), target, state.site(site.name()).target(target.name()));
  }

  private static boolean isCheap(Target target) {
    return target.runOn() == Place.SITE && target.can(Ability.CHEAP_READS);
  }

  private static Duration fastInterval(Plan plan) {
    return Collections.min(List.of(plan.fencing().recheck(), plan.fencing().retry()));
  }

  /** The check's id among the plan's calls. */
  public String id() {
    return "routine~" + site + "~" + target.name() + "~" + action;
  }

  /** Whether a result must be written. A change in the detail text alone is not worth a write. */
  public boolean differsFromState(PlanState state, CallResult result) {
    if (!published) {
      return false;
    }
    TargetState known = state.site(site).target(target.name());
    CommitReport report = result.commitReport();
    if (report != null) {
      return !report.agreesWith(state.replication().reports().get(target.name()));
    }
    Outcome outcome = result.outcome();
    if (action == Action.MAINTAIN_REPLICATION && outcome != null) {
      Optional<Outcome> failure =
          known
              .attempt(action)
              .map(Attempt::outcome)
              .filter(last -> last.kind() != Outcome.Kind.DONE);
      return outcome.kind() == Outcome.Kind.DONE
          ? failure.isPresent()
          : !failure.equals(Optional.of(outcome));
    }
    Reading reading = result.reading();
    Readiness readiness = result.readiness();
    if (reading != null) {
      Evidence evidence = known.evidence();
      Reading last = known.reading();
      return evidence == null
          || evidence.outdated()
          || last.state() != reading.state()
          || last.durable() != reading.durable()
          || last.answered() != reading.answered()
          || last.qualifier() != reading.qualifier()
          || !Objects.equals(last.machine(), reading.machine());
    }
    ReadinessSample latest = known.latest();
    if (readiness == null || latest == null) {
      return readiness != null;
    }
    Readiness last = latest.readiness();
    return last.ready() != readiness.ready()
        || last.qualifier() != readiness.qualifier()
        || !Objects.equals(last.fix(), readiness.fix())
        || (StandbyReadiness.wasCompared(readiness)
            && !Objects.equals(last.quorum(), readiness.quorum()))
        || (last.lagBytes() == null) != (readiness.lagBytes() == null)
        || StandbyReadiness.isReadyWithinMaxLag(last, state.plan())
            != StandbyReadiness.isReadyWithinMaxLag(readiness, state.plan());
  }

  /** The record that carries a result to the leader. */
  public CallRecord toCallRecord(Generation generation, NodeName node, CallResult result) {
    return CallRecord.report(id(), site, target, action, node, generation, result);
  }
}
