package io.fenceline.core.debt;

import io.fenceline.driver.Layer;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.Site;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.SiteState;

/**
 * A site that was proven fenced by its power alone. Its workload is still a primary on disk, so the
 * fence is finished at the workload level when its node comes back.
 */
public final class InterruptedFence {
  private InterruptedFence() {}

  /** Whether a site's workload has not been fenced since the site last held the plan. */
  public static boolean existsAtSite(PlanState state, Site site) {
    SiteState known = state.site(site.name());
    Integer proof = known.exposure().provedBy();
    boolean byPower =
        proof != null && site.levels(proof).stream().anyMatch(level -> level.has(Layer.POWER));
    return (byPower || known.exposure().debt() != null)
        && state.isEnforced()
        && state.phase() != Phase.PENDING
        && !state.isOwner(site.name())
        && !state.isDestination(site.name())
        && known.preparing() == null
        && site.workloadLevel().isPresent()
        && site.workloads().stream()
            .anyMatch(target -> known.target(target.name()).lastFenced() == null);
  }

  public static boolean existsOnNode(PlanState state, NodeName node) {
    return state.plan().sites().values().stream()
        .anyMatch(site -> site.node().equals(node) && existsAtSite(state, site));
  }

  /** Whether a node that starts after this state may find an interrupted fence on its host. */
  public static boolean mayExistOnNode(PlanState state, NodeName node) {
    return state.isEnforced()
        && state.plan().sites().values().stream()
            .anyMatch(
                site ->
                    site.node().equals(node)
                        && (state.site(site.name()).exposure().mayBeActive()
                            || existsAtSite(state, site)));
  }
}
