package io.fenceline.app.doctor;

import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.api.Examination;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;

/**
 * What is not expected to answer, because an admin has declared that it will never return.
 *
 * @param nodes those whose sites are all decommissioned
 */
public record Decommissioned(
    Function<PlanName, Optional<PlanStatus>> statuses, Set<NodeName> nodes) {
  boolean hasSiteOf(Examination.Row row) {
    return statuses
        .apply(row.plan().name())
        .map(plan -> plan.sites().get(row.site().name()))
        .filter(PlanStatus.SiteStatus::decommissioned)
        .isPresent();
  }

  static Ailment note(Examination.Row row) {
    return Ailment.note(
            Ailment.Code.DECOMMISSIONED,
            row.site().name() + " is decommissioned, so its node and devices are not judged",
            "remove the site from the plan in Git")
        .of(row.plan().name());
  }
}
