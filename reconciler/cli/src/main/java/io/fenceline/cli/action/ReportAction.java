package io.fenceline.cli.action;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.cli.view.AuditReport;
import io.fenceline.cli.view.AuditReportView;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.status.OperationReport;
import io.fenceline.core.status.PlanReport;
import io.fenceline.core.status.ReportScope;
import io.fenceline.engine.api.ReportPage;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.support.UserException;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers a report from its pages, and prints it only once it has them all. */
public record ReportAction(ApiClient api, Screen screen) {
  /** Longer than a node takes to give up on a page. */
  private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(30);

  public Exit show(ReportScope scope, @Nullable PlanName plan, Selector selector) {
    String labels = selector.equals(Selector.ALL) ? null : selector.toString();
    ApiPath path =
        ApiPath.REPORT
            .with("operation", scope.operation())
            .with("tag", scope.tag())
            .with("since", scope.since())
            .with("until", scope.until())
            .with("plan", plan)
            .with("selector", selector);
    List<PlanReport> found = new ArrayList<>();
    List<EvacuationStatus> evacuations = new ArrayList<>();
    int searched = 0;
    PlanName cursor = null;
    do {
      ReportPage page =
          api.get(path.with("cursor", cursor), PAGE_TIMEOUT).orFail().as(ReportPage.class);
      found.addAll(page.items());
      evacuations.addAll(page.evacuations());
      searched += page.plansSearched();
      cursor = page.next();
    } while (cursor != null);

    List<PlanReport> plans = withoutIrrelevantGaps(found, scope);
    if (plans.isEmpty() && evacuations.isEmpty() && !scope.coversOnlyAPeriod()) {
      throw new UserException(
          "%s is not in the history of the %s searched; fenceline report --since 7d lists recent ones"
              .formatted(
                  scope.operation() == null
                      ? "the tag " + scope.tag()
                      : "the operation " + scope.operation(),
                  DisplayText.count(searched, "plan")));
    }
    List<OperationId> forgotten = forgottenEvacuations(plans, evacuations);
    boolean complete =
        forgotten.isEmpty() && plans.stream().allMatch(each -> each.gaps().isEmpty());
    AuditReport report =
        new AuditReport(
            complete, Instant.now(), scope, plan, labels, searched, evacuations, forgotten, plans);
    screen.document(report);
    AuditReportView.show(screen, report);
    return complete ? Exit.DONE : Exit.UNKNOWN;
  }

  /**
   * An operation other than an evacuation belongs to one plan. If that plan's history has it from
   * its start, then gaps in other plans or in earlier times do not make its report incomplete.
   */
  private static List<PlanReport> withoutIrrelevantGaps(List<PlanReport> found, ReportScope scope) {
    List<PlanReport> having = found.stream().filter(plan -> !plan.operations().isEmpty()).toList();
    if (scope.operation() == null || scope.operation().isEvacuation() || having.size() != 1) {
      return found;
    }
    PlanReport plan = having.get(0);
    List<PlanReport.Gap> gaps =
        plan.gaps().stream().filter(gap -> touches(gap, plan.operations().get(0))).toList();
    return List.of(new PlanReport(plan.plan(), plan.operations(), plan.events(), gaps));
  }

  /**
   * The evacuations whose failovers are in the report and whose own records are gone. One that the
   * pages did not list is looked up, since it may only have ended before the report's period.
   */
  private List<OperationId> forgottenEvacuations(
      List<PlanReport> plans, List<EvacuationStatus> kept) {
    return plans.stream()
        .flatMap(plan -> plan.operations().stream())
        .map(OperationReport::id)
        .filter(OperationId::isEvacuation)
        .distinct()
        .filter(id -> kept.stream().noneMatch(evacuation -> evacuation.operation().equals(id)))
        .filter(id -> !api.get(ApiPath.EVACUATIONS.slash(id)).isSuccess())
        .toList();
  }

  private static boolean touches(PlanReport.Gap gap, OperationReport operation) {
    return !operation.fromItsStart()
        || (gap.kind() == PlanReport.Gap.Kind.STORE_LOST
            && gap.before() != null
            && gap.before().isAfter(operation.began()));
  }
}
