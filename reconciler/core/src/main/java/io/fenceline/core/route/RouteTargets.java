package io.fenceline.core.route;

import io.fenceline.driver.RouteDestination;
import io.fenceline.model.call.CallRecord;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.plan.Endpoint;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.RouteInstance;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.RouteReport;
import java.util.Optional;
import java.util.TreeMap;

/** Where a plan's routes must send clients. */
public final class RouteTargets {
  private RouteTargets() {}

  /**
   * The site that an instance must point at. It is empty while no site takes writes, and for an
   * instance on the host of a site that is not the owner.
   */
  public static Optional<SiteName> wanted(PlanState state, RouteInstance instance) {
    return Optional.ofNullable(state.ownership().owner())
        .filter(owner -> state.phase() == Phase.ACTIVE)
        .filter(owner -> !instance.route().runsAtEverySite() || owner.equals(instance.site()));
  }

  /** Nobody knows who owns a plan that is pending or frozen, so its routes stay as they are. */
  public static boolean mustWithdraw(PlanState state, RouteInstance instance) {
    return instance.route().runsAtEverySite()
        && state.isEnforced()
        && state.phase() != Phase.PENDING
        && wanted(state, instance).isEmpty();
  }

  /** What an instance's calls are given: its own site, or else the owner or the last owner. */
  public static RouteDestination destination(PlanState state, RouteInstance instance) {
    SiteName name = instance.route().runsAtEverySite() ? instance.site() : state.upstream();
    Site site = state.plan().sites().get(name);
    Endpoint endpoint = site == null ? null : site.endpoint();
    return new RouteDestination(
        name.value(),
        endpoint == null ? null : endpoint.host(),
        endpoint == null ? 0 : endpoint.port(),
        state.plan().sitesOtherThan(name).stream().map(other -> other.name().value()).toList());
  }

  /** The value of {@link RouteReport#settings} for the instance as the state defines it. */
  public static String settings(PlanState state, RouteInstance instance) {
    Target target = instance.route().target();
    String text =
        target.driver()
            + new TreeMap<>(target.settingsDecidingProof())
            + instance.node()
            + destination(state, instance);
    return Integer.toHexString(text.hashCode());
  }

  /** An instance's report, if it is about the present generation and definition. */
  public static Optional<RouteReport> currentReport(PlanState state, RouteInstance instance) {
    return Optional.ofNullable(state.routing().reports().get(instance.id()))
        .filter(report -> report.generation().equals(state.generation()))
        .filter(report -> report.settings().equals(settings(state, instance)));
  }

  /** The record that carries a report to the leader. */
  public static CallRecord toCallRecord(
      PlanState state, RouteInstance instance, NodeName node, RouteReport report) {
    return CallRecord.report(
        instance.id(),
        instance.site(),
        instance.route().target(),
        Action.WATCH_ROUTE,
        node,
        report.generation(),
        CallResult.notMade(state.tick()).withRouteReport(report));
  }
}
