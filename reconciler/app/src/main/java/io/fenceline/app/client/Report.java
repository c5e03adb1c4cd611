package io.fenceline.app.client;

import io.fenceline.core.report.OperationReport;
import io.fenceline.core.report.PlanReport;
import io.fenceline.core.report.Scope;
import java.time.Instant;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A whole report, as it is printed.
 *
 * @param complete false if any plan has a gap
 * @param plan the one plan that it was narrowed to
 * @param selector the labels that it was narrowed to
 */
record Report(
    boolean complete,
    Instant madeAt,
    Scope scope,
    @Nullable String plan,
    @Nullable String selector,
    int plansSearched,
    List<PlanReport> plans) {

  List<OperationReport> operations() {
    return plans.stream().flatMap(each -> each.operations().stream()).toList();
  }
}
