package io.fenceline.cli.view;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.status.OperationReport;
import io.fenceline.core.status.PlanReport;
import io.fenceline.core.status.ReportScope;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * The whole of {@code fenceline report}, gathered from the API's pages. Its JSON is that command's
 * JSON output.
 *
 * @param complete false if any plan has a gap, or an evacuation is forgotten
 * @param plan the one plan that it was narrowed to
 * @param selector the labels that it was narrowed to
 * @param forgottenEvacuations those whose record is gone, so that only their failovers are known
 */
public record AuditReport(
    boolean complete,
    Instant madeAt,
    ReportScope scope,
    @Nullable PlanName plan,
    @Nullable String selector,
    int plansSearched,
    List<EvacuationStatus> evacuations,
    List<OperationId> forgottenEvacuations,
    List<PlanReport> plans) {

  List<OperationReport> operations() {
    return plans.stream().flatMap(each -> each.operations().stream()).toList();
  }
}
