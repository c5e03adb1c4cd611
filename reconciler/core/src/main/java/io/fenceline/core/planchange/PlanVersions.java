package io.fenceline.core.planchange;

import io.fenceline.kernel.Facts;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.PlanState;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A plan as it is in force and as Git has it.
 *
 * @param wanted the accepted commit's version, as it would be stored; the one in force if Git has
 *     none
 * @param commit the accepted commit, which an approval applies to; null until there is one
 * @param held why the two differ
 * @param unapprovedFences the sites whose fences apply already, but which a move in Git may not use
 *     until an admin has approved them
 */
public record PlanVersions(
    Plan inForce,
    Plan wanted,
    @Nullable String commit,
    List<Finding> held,
    List<SiteName> unapprovedFences) {

  public static PlanVersions of(PlanState state, Facts.@Nullable Desired desired) {
    Plan inGit = desired == null ? null : desired.plan();
    return new PlanVersions(
        state.plan(),
        inGit == null ? state.plan() : KeptSites.effectivePlan(inGit, state),
        desired == null ? null : desired.commit(),
        state.sync().held(),
        List.copyOf(state.sync().unapprovedFences()));
  }
}
