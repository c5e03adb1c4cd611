package io.fenceline.review;

import io.fenceline.core.planchange.PlanVersions;
import io.fenceline.model.command.Finding;
import io.fenceline.model.plan.SiteName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * What an admin's approval of a plan would let in.
 *
 * @param commit the accepted commit. Give it to the approval, which is refused if another has been
 *     accepted since
 * @param held why the change waits. An approval lifts only the findings whose code is
 *     NEEDS_APPROVAL
 * @param changes from the plan in force to the commit's version
 * @param unapprovedFences the sites whose fences a move in Git may not use until they are approved
 */
public record HeldChange(
    @Nullable String commit,
    List<Finding> held,
    List<FieldChange> changes,
    List<SiteName> unapprovedFences) {

  public static HeldChange of(PlanVersions versions) {
    return new HeldChange(
        versions.commit(),
        versions.held(),
        FieldChange.between(versions.inForce(), versions.wanted()),
        versions.unapprovedFences());
  }
}
