package io.fenceline.cli.action;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.api.ApiClient;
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
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers a report from its pages, and prints it only once it has them all. */
public final class ReportAction {
  /** Longer than a node takes to give up on a page. */
  private static final Duration PAGE_TIMEOUT = Duration.ofSeconds(30);

  private static final int OK = 200;

  private final ApiClient api;
  private final Screen screen;

  public ReportAction(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
  }

  public Exit show(ReportScope scope, @Nullable String plan, Selector selector) {
    String labels = selector.equals(Selector.ALL) ? null : selector.toString();
    String path =
        "/api/v1/report?limit=1000"
            + parameter("operation", scope.operation())
            + parameter("tag", scope.tag())
            + parameter("since", scope.since())
            + parameter("until", scope.until())
            + parameter("plan", plan)
            + parameter("selector", labels);
    List<PlanReport> found = new ArrayList<>();
    List<EvacuationStatus> evacuations = new ArrayList<>();
    int searched = 0;
    PlanName cursor = null;
    do {
      ReportPage page =
          api.get(path + parameter("cursor", cursor), PAGE_TIMEOUT).orFail().as(ReportPage.class);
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
   * A command's operation is on one plan. Once that has it from its start to its end, what any plan
   * has lost of earlier times does not matter.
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

  /** One that is kept can still be out of scope, where a failover has outlasted it. */
  private List<OperationId> forgottenEvacuations(
      List<PlanReport> plans, List<EvacuationStatus> kept) {
    return plans.stream()
        .flatMap(plan -> plan.operations().stream())
        .map(OperationReport::id)
        .filter(OperationId::isEvacuation)
        .distinct()
        .filter(id -> kept.stream().noneMatch(evacuation -> evacuation.operation().equals(id)))
        .filter(id -> api.get("/api/v1/evacuations/" + id).status() != OK)
        .toList();
  }

  private static boolean touches(PlanReport.Gap gap, OperationReport operation) {
    return !operation.fromItsStart()
        || (gap.kind() == PlanReport.Gap.Kind.STORE_LOST
            && gap.before() != null
            && gap.before().isAfter(operation.began()));
  }

  private static String parameter(String name, @Nullable Object value) {
    return value == null ? "" : "&" + name + "=" + URLEncoder.encode(value.toString(), UTF_8);
  }
}
