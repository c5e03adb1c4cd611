package io.fenceline.core.shield;

import io.fenceline.driver.FenceState;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Place;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Shield;
import io.fenceline.model.plan.Site;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;

/**
 * A shield that a node raises as soon as it starts, before it has reached the store. A reboot
 * empties the firewall, so the node keeps these in its journal.
 */
public record BootShield(SiteName site, Target target, Perimeter perimeter) {
  /** The shields of a plan that must be up and that a node can raise alone. */
  public static List<BootShield> of(PlanState state, NodeName node) {
    List<BootShield> shields = new ArrayList<>();
    for (Site site : state.plan().sites().values()) {
      for (Target shield : site.shields()) {
        boolean needed =
            state.isDestination(site.name())
                ? state.phase() != Phase.PENDING
                    && state.ownership().lastOwner() != null
                    && isNeededAtDestination(state, site, shield)
                : state.isOwner(site.name()) && state.guard().requires(shield);
        if (needed
            && !state.plan().observesOnly()
            && site.node().equals(node)
            && shield.runOn() == Place.SITE) {
          shields.add(
              new BootShield(
                  site.name(),
                  shield,
                  Objects.requireNonNull(state.perimeter(site.name(), shield))));
        }
      }
    }
    return shields;
  }

  /** A switchover raises no shield that it does not need, and neither may a restart during one. */
  private static boolean isNeededAtDestination(PlanState state, Site site, Target shield) {
    return shield.hasShieldMode(Shield.Mode.ALWAYS)
        || state.site(site.name()).target(shield.name()).reads(FenceState.FENCED)
        || state.sites().values().stream().anyMatch(other -> other.exposure().debt() != null);
  }
}
