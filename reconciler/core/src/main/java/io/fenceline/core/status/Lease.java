package io.fenceline.core.status;

import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import org.jspecify.annotations.Nullable;

/**
 * The answer to a workload that asks whether its site may accept writes now.
 *
 * @param known false when the node cannot say; then {@code active} is false too
 * @param stale whether this repeats an earlier answer, which the caller asked for in place of none
 */
public record Lease(
    PlanName plan,
    SiteName site,
    boolean known,
    boolean active,
    @Nullable SiteName owner,
    @Nullable Generation generation,
    @Nullable Phase state,
    NodeName answeredBy,
    String detail,
    boolean stale) {
  public static Lease unknown(PlanName plan, SiteName site, NodeName node, String detail) {
    return new Lease(plan, site, false, false, null, null, null, node, detail, false);
  }

  /** The answer that a freshly read state gives. */
  public static Lease of(PlanState state, SiteName site, NodeName node) {
    Phase phase = state.phase();
    SiteName owner = state.ownership().owner();
    boolean active = state.isOwner(site) && (phase == Phase.ACTIVE || phase == Phase.PROMOTING);
    return new Lease(
        state.plan().name(),
        site,
        phase != Phase.FROZEN,
        active,
        owner,
        state.generation(),
        phase,
        node,
        detail(state, site),
        false);
  }

  /** This answer marked as stale, for a caller that accepts one while the store is unreachable. */
  public Lease asStale(String cause) {
    return new Lease(
        plan,
        site,
        known,
        active,
        owner,
        generation,
        state,
        answeredBy,
        detail + ", as last known; " + cause,
        true);
  }

  private static String detail(PlanState state, SiteName site) {
    SiteName owner = state.ownership().owner();
    if (state.phase() == Phase.FROZEN) {
      return "the plan is frozen until an admin names its owner: "
          + Remedy.recover(state.plan().name()).text();
    }
    if (owner == null) {
      return state.phase() == Phase.PENDING
          ? "the plan is not adopted yet"
          : "no site holds the plan during a failover";
    }
    if (!owner.equals(site)) {
      return owner + " holds the plan, not " + site;
    }
    return state.phase() == Phase.STOPPED
        ? site
            + " is fenced until promoted again: "
            + Remedy.failover(state.plan().name(), site).text()
        : site + " holds the plan";
  }
}
