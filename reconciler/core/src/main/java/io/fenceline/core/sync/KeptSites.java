package io.fenceline.core.sync;

import io.fenceline.core.evidence.Situation;
import io.fenceline.core.plan.Cidrs;
import io.fenceline.core.plan.Plan;
import io.fenceline.core.plan.Site;
import io.fenceline.core.plan.Target;
import io.fenceline.core.state.Decommission;
import io.fenceline.core.state.PlanState;
import io.fenceline.core.state.SiteState;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import java.util.List;
import java.util.Set;
import java.util.function.Predicate;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Keeps in force the sites that Git has dropped and that may still be active. */
public final class KeptSites {
  private KeptSites() {}

  /** Whether the plan in force is all that a version from Git asks for. */
  public static boolean isInForce(PlanState state, Plan wanted) {
    return state.plan().equals(addedTo(wanted, state));
  }

  /**
   * Git's version as it comes into force: with no move, without the networks that an admin has
   * released, and with the decommissioned sites. A plan that retires keeps every site that may be
   * active, in case its name comes back.
   */
  static Plan addedTo(Plan wanted, PlanState state) {
    Plan next = wanted.withMove(null);
    for (Site site : state.plan().sites().values()) {
      SiteState known = state.site(site.name());
      if (!wanted.sites().containsKey(site.name())
          && (known.decommission() != null || wanted.retired())
          && isUnfenced(known)
          && !state.isOwner(site.name())) {
        next = next.withSite(site.asKept());
      }
    }
    return withoutReleasedNetworks(next, state);
  }

  /** The plan in force without what its decommissioned sites have given up. That never waits. */
  static Plan released(Situation situation, Plan wanted) {
    Plan plan = withoutReleasedNetworks(situation.plan(), situation.state());
    for (Site site : List.copyOf(plan.sites().values())) {
      if (!wanted.sites().containsKey(site.name())
          && situation.state().site(site.name()).decommission() != null) {
        plan = plan.withSite(withoutReusedDevices(site, wanted, takenByOthers(situation)));
      }
    }
    return plan;
  }

  static Predicate<Target> takenByOthers(Situation situation) {
    return target -> situation.facts().takenDevices().containsKey(target.device());
  }

  public static boolean isUnfenced(SiteState site) {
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
    // Another site now runs on its host, whatever that site calls the host's other devices.
    boolean hostReused =
        site.workloads().stream().anyMatch(reused)
            || (site.workloads().stream().anyMatch(workload -> workload.runOn() == Place.SITE)
                && live.sites().values().stream()
                    .anyMatch(other -> other.node().equals(site.node())));
    Predicate<Target> lost =
        reused.or(target -> hostReused && target.isFence() && target.layer() != Layer.WORKLOAD);
    // What is left of a level must not count as proof by itself.
    Set<Integer> broken =
        site.provers().stream().filter(lost).map(Target::level).collect(Collectors.toSet());
    Site rest =
        site.withTargets(
            site.targets().stream()
                .filter(lost.negate())
                .filter(target -> !target.proves() || !broken.contains(target.level()))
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
      Decommission decommission = known == null ? null : known.decommission();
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
