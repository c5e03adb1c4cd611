package io.fenceline.core.planchange;

import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.kernel.PlanContext;
import io.fenceline.model.plan.Cidrs;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.DecommissionRecord;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/**
 * Keeps a site in the plan after Git has dropped it, for as long as it may be active, so that it is
 * still fenced and shielded against. Used for commits, and when a plan is restored.
 */
public final class KeptSites {
  private KeptSites() {}

  /** Whether the plan in force is all that a version from Git asks for. */
  public static boolean isInForce(PlanState state, Plan wanted) {
    return state.plan().equals(effectivePlan(wanted, state));
  }

  /**
   * Git's version as it would be stored: with no move, without the networks that an admin has
   * released, and with the decommissioned sites that may be active. A plan that is retired keeps
   * every site that may be active, in case the plan is later brought back.
   */
  static Plan effectivePlan(Plan wanted, PlanState state) {
    Plan next = wanted.withMove(null);
    for (Site site : state.plan().sites().values()) {
      SiteState known = state.site(site.name());
      if (!wanted.sites().containsKey(site.name())
          && (known.decommission() != null || wanted.retired())
          && mayBeActiveOrOwesFence(known)
          && !state.isOwner(site.name())) {
        next = next.withSite(site.asKept());
      }
    }
    return withoutReleasedNetworks(next, state);
  }

  /**
   * The plan in force without the networks and devices that its decommissioned sites have given up.
   * This is never held: the old site's targets would otherwise act on whatever now has them.
   */
  static Plan withoutReleasedResources(PlanContext context, Plan wanted) {
    Plan plan = withoutReleasedNetworks(context.plan(), context.state());
    for (Site site : List.copyOf(plan.sites().values())) {
      if (!wanted.sites().containsKey(site.name())
          && context.state().site(site.name()).decommission() != null) {
        plan = plan.withSite(withoutReusedDevices(site, wanted, takenByOthers(context)));
      }
    }
    return plan;
  }

  static Predicate<Target> takenByOthers(PlanContext context) {
    return target -> context.facts().takenDevices().containsKey(target.device());
  }

  public static boolean mayBeActiveOrOwesFence(SiteState site) {
    return site.exposure().mayBeActive() || site.exposure().debt() != null;
  }

  /**
   * A dropped site without the targets that would now act on another site.
   *
   * @param live the plan that no longer has the site
   * @param taken whether another plan has a target's device
   */
  public static Site withoutReusedDevices(Site site, Plan live, Predicate<Target> taken) {
    Set<String> devices = live.devices();
    Predicate<Target> reused = taken.or(target -> devices.contains(target.device()));
    // If another site now runs on this host, the host's power and network fences are that site's
    // too, even if it names them differently.
    boolean hostReused =
        site.workloads().stream().anyMatch(reused)
            || (site.workloads().stream().anyMatch(workload -> workload.runOn() == Place.SITE)
                && live.sites().values().stream()
                    .anyMatch(other -> other.node().equals(site.node())));
    Predicate<Target> lost =
        reused.or(target -> hostReused && target.isFence() && target.layer() != Layer.WORKLOAD);
    // A level that loses one fence is dropped whole, or the rest would count as proof by itself.
    Set<Integer> broken =
        site.requiredFences().stream().filter(lost).map(Target::level).collect(Collectors.toSet());
    Site rest =
        site.withTargets(
            site.targets().stream()
                .filter(lost.negate())
                .filter(target -> !target.isRequiredFence() || !broken.contains(target.level()))
                .toList());
    Target probe = site.probe();
    boolean probesAnother =
        probe != null
            && (site.fences().stream().anyMatch(lost)
                || live.sites().values().stream()
                    .flatMap(other -> Stream.ofNullable(other.probe()))
                    .anyMatch(other -> other.settings().equals(probe.settings())));
    return probesAnother ? rest.withProbe(null) : rest;
  }

  private static Plan withoutReleasedNetworks(Plan plan, PlanState state) {
    Plan rest = plan;
    for (Site site : plan.sites().values()) {
      SiteState known = state.sites().get(site.name());
      DecommissionRecord decommission = known == null ? null : known.decommission();
      if (decommission != null) {
        rest =
            rest.withSite(
                site.withNetworks(
                    Cidrs.subtract(site.networks(), decommission.releasedNetworks())));
      }
    }
    return rest;
  }
}
