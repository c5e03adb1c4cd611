package io.fenceline.engine.api;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.status.PlanReport;
import io.fenceline.model.plan.PlanName;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * Some plans' part of a report.
 *
 * @param items those of them that have anything to show
 * @param evacuations on the first page, those that concern any plan that the report covers
 * @param next the cursor of the next page
 */
public record ReportPage(
    List<PlanReport> items,
    List<EvacuationStatus> evacuations,
    int plansSearched,
    @Nullable PlanName next) {}
