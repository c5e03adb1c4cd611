package io.fenceline.app.client;

import static java.nio.charset.StandardCharsets.UTF_8;

import io.fenceline.app.support.Failure;
import io.fenceline.core.command.OperationId;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.Selector;
import io.fenceline.core.report.OperationReport;
import io.fenceline.core.report.PlanReport;
import io.fenceline.core.report.Scope;
import io.fenceline.engine.api.ReportPage;
import java.net.URLEncoder;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers a report from its pages, and prints it only once it has them all. */
public final class Reports {
  /** Longer than a node takes to give up on a page. */
  private static final Duration PAGE_WAIT = Duration.ofSeconds(30);

  private static final int OK = 200;

  private final ApiClient api;
  private final Screen screen;

  public Reports(ApiClient api, Screen screen) {
    this.api = api;
    this.screen = screen;
  }

  public Exit show(Scope scope, @Nullable String plan, Selector selector) {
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
          api.get(path + parameter("cursor", cursor), PAGE_WAIT).orFail().as(ReportPage.class);
      found.addAll(page.items());
      evacuations.addAll(page.evacuations());
      searched += page.plansSearched();
      cursor = page.next();
    } while (cursor != null);

    List<PlanReport> plans = withoutIdleGaps(found, scope);
    if (plans.isEmpty() && evacuations.isEmpty() && !scope.coversOnlyAPeriod()) {
      throw new Failure(
          "%s is not in the history of the %s searched; fenceline report --since 7d lists recent ones"
              .formatted(
                  scope.operation() == null
                      ? "the tag " + scope.tag()
                      : "the operation " + scope.operation(),
                  Words.count(searched, "plan")));
    }
    List<OperationId> forgotten = forgotten(plans, evacuations);
    boolean complete =
        forgotten.isEmpty() && plans.stream().allMatch(each -> each.gaps().isEmpty());
    Report report =
        new Report(
            complete, Instant.now(), scope, plan, labels, searched, evacuations, forgotten, plans);
    screen.document(report);
    ReportView.show(screen, report);
    return complete ? Exit.DONE : Exit.UNKNOWN;
  }

  /**
   * A command's operation is on one plan. Once that has it from its start to its end, what any plan
   * has lost of earlier times does not matter.
   */
  private static List<PlanReport> withoutIdleGaps(List<PlanReport> found, Scope scope) {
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
  private List<OperationId> forgotten(List<PlanReport> plans, List<EvacuationStatus> kept) {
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
