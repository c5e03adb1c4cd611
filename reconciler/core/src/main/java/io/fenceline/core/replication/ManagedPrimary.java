package io.fenceline.core.replication;

import io.fenceline.driver.Ability;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.Target;
import io.fenceline.model.state.PlanState;
import java.util.List;
import java.util.Optional;

/**
 * The workloads on a node's host whose synchronous replication Fenceline sets. The node journals
 * them, so that {@code relax --local} finds them without the store.
 */
public record ManagedPrimary(SiteName site, List<Target> workloads) {
  public static Optional<ManagedPrimary> onNode(PlanState state, NodeName node) {
    return Optional.ofNullable(state.ownership().owner())
        .filter(owner -> state.replication().required() != null)
        .map(state.plan()::site)
        .filter(site -> site.node().equals(node))
        .map(site -> new ManagedPrimary(site.name(), site.workloads(Ability.SYNCHRONOUS_COMMIT)));
  }
}
