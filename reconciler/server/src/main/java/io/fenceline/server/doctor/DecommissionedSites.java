package io.fenceline.server.doctor;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.api.DiagnosisResults;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.PlanName;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * The sites and nodes that the doctor does not expect to answer, because an admin has declared that
 * they will never return.
 *
 * @param nodes those whose sites are all decommissioned
 */
public record DecommissionedSites(
    Function<PlanName, Optional<PlanStatus>> statuses, Set<NodeName> nodes) {
  boolean hasSiteOf(DiagnosisResults.Row row) {
    return statuses
        .apply(row.plan().name())
        .map(plan -> plan.sites().get(row.site().name()))
        .filter(PlanStatus.SiteStatus::decommissioned)
        .isPresent();
  }

  static DoctorFinding note(DiagnosisResults.Row row) {
    return DoctorFinding.note(
            DoctorFinding.Code.DECOMMISSIONED,
            row.site().name() + " is decommissioned, so its node and devices are not checked",
            "remove the site from the plan in Git")
        .forPlan(row.plan().name());
  }
}
