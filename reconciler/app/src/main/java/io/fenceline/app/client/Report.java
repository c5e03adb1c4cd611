package io.fenceline.app.client;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.report.OperationReport;
import io.fenceline.core.report.PlanReport;
import io.fenceline.core.report.Scope;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A whole report, as it is printed.
 *
 * @param complete false if any plan has a gap, or an evacuation is forgotten
 * @param plan the one plan that it was narrowed to
 * @param selector the labels that it was narrowed to
 * @param forgottenEvacuations those of which only the failovers are left
 */
record Report(
    boolean complete,
    Instant madeAt,
    Scope scope,
    @Nullable String plan,
    @Nullable String selector,
    int plansSearched,
    List<EvacuationStatus> evacuations,
    List<OperationId> forgottenEvacuations,
    List<PlanReport> plans) {

  List<OperationReport> operations() {
    return plans.stream().flatMap(each -> each.operations().stream()).toList();
  }
}
