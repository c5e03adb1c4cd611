package io.fenceline.core.site;

import io.fenceline.core.calls.CallRecord;
import io.fenceline.core.calls.CallResult;
import io.fenceline.core.calls.DeviceCall;
import io.fenceline.core.evidence.Standing;
import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Evidence;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.Sample;
import io.fenceline.core.state.TargetState;
import io.fenceline.driver.Ability;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.Reading;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.Optional;

/**
 * A read that its executor repeats, and writes to the store only when it has news.
 *
 * @param overdue whether the state has no usable result for it, so that it should run now
 */
public record RoutineCheck(
    SiteName site, Target target, Action action, Duration interval, boolean overdue) {
  /** An owner's workload is read this many times within {@code detect_seconds}. */
  private static final int READS_PER_DETECTION = 5;

  /** The checks of a plan that fall to a node. */
  public static List<RoutineCheck> of(PlanState state, NodeName node, boolean leading) {
    List<RoutineCheck> checks = new ArrayList<>();
    if (state.phase() == Phase.RETIRED) {
      return checks;
    }
    for (Site site : state.plan().sites().values()) {
      for (Target target : site.readable()) {
        boolean mine = target.runOn() == Place.SITE ? site.node().equals(node) : leading;
        if (mine && (target.role() != Target.Role.PROBE || state.isOwner(site.name()))) {
          checks.add(reading(state, site, target));
          readiness(state, site, target).ifPresent(checks::add);
        }
      }
    }
    return checks;
  }

  private static RoutineCheck reading(PlanState state, Site site, Target target) {
    Plan plan = state.plan();
    // A BMC is never hurried: with a wrong password that would lock its account.
    boolean awaited = state.phase() == Phase.PENDING && target.layer() != Layer.POWER;
    Duration interval = awaited ? brisk(plan) : plan.fencing().recheck();
    boolean watched =
        site.workloads().isEmpty()
            ? target.role() == Target.Role.PROBE
            : site.workloads().contains(target);
    if (plan.failover().automatic() && state.isOwner(site.name()) && watched) {
      interval =
          Collections.min(
              List.of(interval, plan.failover().detect().dividedBy(READS_PER_DETECTION)));
    }
    Evidence evidence = state.site(site.name()).target(target.name()).evidence();
    return new RoutineCheck(
        site.name(), target, Action.CHECK, interval, evidence == null || evidence.outdated());
  }

  private static Optional<RoutineCheck> readiness(PlanState state, Site site, Target target) {
    boolean follows =
        (state.phase().isSettled() || state.phase() == Phase.PENDING)
            && !site.name().equals(state.upstream());
    if (!follows || !site.workloads(Ability.READINESS).contains(target)) {
      return Optional.empty();
    }
    Sample latest = state.site(site.name()).target(target.name()).latest();
    boolean good = latest != null && Standing.isGood(latest.readiness(), state.plan());
    return Optional.of(
        new RoutineCheck(
            site.name(),
            target,
            Action.READINESS,
            good ? state.plan().fencing().recheck() : brisk(state.plan()),
            latest == null));
  }

  private static Duration brisk(Plan plan) {
    return Collections.min(List.of(plan.fencing().recheck(), plan.fencing().retry()));
  }

  /** Names it among a plan's calls. */
  public String id() {
    return "routine~" + site + "~" + target.name() + "~" + action;
  }

  /** Whether a result differs from the state in a way that matters. Wording alone does not. */
  public boolean isNews(PlanState state, CallResult result) {
    TargetState known = state.site(site).target(target.name());
    Reading reading = result.reading();
    Readiness readiness = result.readiness();
    if (reading != null) {
      Evidence evidence = known.evidence();
      Reading last = known.reading();
      return evidence == null
          || evidence.outdated()
          || last.state() != reading.state()
          || last.durable() != reading.durable()
          || last.answered() != reading.answered();
    }
    Sample latest = known.latest();
    if (readiness == null || latest == null) {
      return readiness != null;
    }
    Readiness last = latest.readiness();
    return last.ready() != readiness.ready()
        || (last.lagBytes() == null) != (readiness.lagBytes() == null)
        || Standing.isGood(last, state.plan()) != Standing.isGood(readiness, state.plan());
  }

  /** The record that carries a result to the leader. */
  public CallRecord report(Generation generation, NodeName node, CallResult result) {
    return CallRecord.issued(
            new DeviceCall(
                id(),
                result.began(),
                generation,
                site,
                target.name(),
                target.role(),
                action,
                node,
                target.timeout(),
                null,
                null,
                false))
        .finishedWith(result);
  }
}
