package io.fenceline.cli.action;

import static java.util.stream.Collectors.joining;

import io.fenceline.api.ApiClient;
import io.fenceline.api.ApiPath;
import io.fenceline.cli.view.DisplayText;
import io.fenceline.cli.view.Exit;
import io.fenceline.cli.view.Screen;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.Selector;
import io.fenceline.server.doctor.DoctorFinding;
import io.fenceline.server.doctor.DoctorFinding.Severity;
import io.fenceline.server.doctor.DoctorReport;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/** Gathers the doctor's report, page by page, and shows it. */
public record DoctorAction(ApiClient api, Screen screen) {
  private static final int MAX_PLANS_NAMED = 5;

  /** Exits 1 for an error, and when strict for a warning too. */
  public Exit run(@Nullable PlanName plan, @Nullable Selector selector, boolean strict) {
    ApiPath path = ApiPath.DOCTOR.with("plan", plan).with("selector", selector);
    List<DoctorReport> pages = new ArrayList<>();
    PlanName cursor = null;
    do {
      DoctorReport page = api.query(path.with("cursor", cursor)).orFail().as(DoctorReport.class);
      pages.add(page);
      cursor = page.next();
    } while (cursor != null);
    DoctorReport report = DoctorReport.join(pages);
    screen.document(report);
    show(report);
    return report.count(Severity.ERROR) > 0 || (strict && report.count(Severity.WARNING) > 0)
        ? Exit.NO
        : Exit.DONE;
  }

  private void show(DoctorReport report) {
    StoreLayout store = report.store();
    if (store != null) {
      List<List<String>> rows = new ArrayList<>();
      rows.add(List.of("ETCD", "MEMBER", "VERSION", "SIZE", "QUOTA"));
      store.endpoints().forEach(endpoint -> rows.add(row(endpoint, store)));
      screen.table(rows);
      screen.line("");
    }
    for (DoctorFinding finding : report.findings()) {
      screen.line(finding.severity() + " " + finding.code() + ": " + finding.message());
      if (!finding.plans().isEmpty()) {
        screen.line("  plans: " + named(finding.plans()));
      }
      screen.line("  fix: " + finding.mend());
      screen.line("");
    }
    screen.line(
        "%s and %s, from %s of %s. Answered by node %s."
            .formatted(
                DisplayText.count(report.count(Severity.ERROR), "error"),
                DisplayText.count(report.count(Severity.WARNING), "warning"),
                DisplayText.count(report.readings(), "reading"),
                DisplayText.count(report.plans(), "plan"),
                report.answeredBy()));
  }

  private static List<String> row(StoreLayout.Endpoint endpoint, StoreLayout store) {
    StoreLayout.Status status = endpoint.status();
    if (status == null) {
      return List.of(endpoint.url(), "-", "-", "-", "-");
    }
    String name =
        store.members().stream()
            .filter(member -> member.id().equals(status.member()))
            .map(StoreLayout.Peer::name)
            .findFirst()
            .orElse(status.member());
    Long quota = status.quotaBytes();
    return List.of(
        endpoint.url(),
        name + (status.leads() ? " (leader)" : ""),
        status.version(),
        DoctorReport.mebibytes(status.sizeBytes()),
        quota == null ? "unknown" : quota < 0 ? "none" : DoctorReport.mebibytes(quota));
  }

  private static String named(List<PlanName> plans) {
    String first =
        plans.stream().limit(MAX_PLANS_NAMED).map(PlanName::value).collect(joining(", "));
    return plans.size() > MAX_PLANS_NAMED
        ? first + " and " + (plans.size() - MAX_PLANS_NAMED) + " more"
        : first;
  }
}
