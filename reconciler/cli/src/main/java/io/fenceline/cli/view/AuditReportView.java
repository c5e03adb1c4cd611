package io.fenceline.cli.view;

import static io.fenceline.support.Markdown.code;
import static io.fenceline.support.Markdown.text;
import static java.util.stream.Collectors.joining;

import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.core.status.OperationReport;
import io.fenceline.core.status.OperationReport.Debt;
import io.fenceline.core.status.OperationReport.Entry;
import io.fenceline.core.status.Outage;
import io.fenceline.core.status.PlanReport;
import io.fenceline.core.status.ReportScope;
import io.fenceline.model.command.OperationId;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Objects;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** Prints {@code fenceline report} as Markdown. Text from people and devices is escaped. */
public final class AuditReportView {
  private final Screen screen;
  private final AuditReport report;

  private AuditReportView(Screen screen, AuditReport report) {
    this.screen = screen;
    this.report = report;
  }

  public static void show(Screen screen, AuditReport report) {
    AuditReportView view = new AuditReportView(screen, report);
    view.head();
    view.summary();
    view.gaps();
    report.evacuations().forEach(view::evacuation);
    for (PlanReport plan : report.plans()) {
      plan.operations().forEach(operation -> view.operation(plan, operation));
      view.steps("## " + code(plan.plan().value()) + ": outside any operation", plan.events());
    }
  }

  private void head() {
    ReportScope scope = report.scope();
    screen.line(
        Stream.of(
                part("operation", scope.operation()),
                part("tag", scope.tag()),
                part("since", scope.since()),
                part("until", scope.until()),
                part("plan", report.plan()),
                part("labels", report.selector()))
            .flatMap(Optional::stream)
            .collect(joining(", ", "# Fenceline report: ", "")));
    paragraph(
        "Made at %s from the history of %s. Times are UTC, by the leader's clock."
            .formatted(moment(report.madeAt()), DisplayText.count(report.plansSearched(), "plan")));

    paragraph(
        report.complete()
            ? "The history is complete for everything that this report covers."
            : "**This report is incomplete.** See \"What is missing\".");
  }

  private static Optional<String> part(String name, @Nullable Object value) {
    return Optional.ofNullable(value).map(given -> name + " " + code(given.toString()));
  }

  private void summary() {
    paragraph("## Summary");
    List<OperationReport> all = report.operations();
    if (all.isEmpty()) {
      paragraph("No operation was found.");
      return;
    }
    long cancelled = count(all, each -> each.outcome() == OperationReport.Outcome.CANCELLED);
    paragraph(
        "%s: %d completed, %d failed, %s%d unfinished. With an attestation: %d. With data at risk: %d. With a debt not cleared: %d."
            .formatted(
                DisplayText.count(all.size(), "operation"),
                count(all, each -> each.outcome() == OperationReport.Outcome.COMPLETED),
                count(all, each -> each.outcome() == OperationReport.Outcome.FAILED),
                cancelled == 0 ? "" : cancelled + " cancelled, ",
                count(all, each -> each.outcome() == OperationReport.Outcome.UNFINISHED),
                count(all, each -> !each.attestations().isEmpty()),
                count(
                    all,
                    each -> each.dataAtRisk() != null && each.dataAtRisk().basis().risksData()),
                count(
                    all, each -> each.debts().stream().anyMatch(debt -> debt.cleared() == null))));
    paragraph("| plan | began | what | who | outcome | no owner | until active | data at risk |");
    screen.line("|" + " --- |".repeat(8));
    for (PlanReport plan : report.plans()) {
      for (OperationReport operation : plan.operations()) {
        Outage outage = operation.outage();
        row(
            code(plan.plan().value()),
            moment(operation.began()),
            text(operation.what()),
            text(operation.who()),
            DisplayText.of(operation.outcome()),
            outage == null ? "" : ReportFigures.summary(outage.untilGranted()),
            outage == null ? "" : ReportFigures.summary(outage.untilActive()),
            operation.dataAtRisk() == null ? "" : ReportFigures.summary(operation.dataAtRisk()));
      }
    }
  }

  private static long count(List<OperationReport> all, Predicate<OperationReport> wanted) {
    return all.stream().filter(wanted).count();
  }

  private void gaps() {
    if (report.complete()) {
      return;
    }
    paragraph("## What is missing");
    screen.line("");
    List<Instant> ends = new ArrayList<>();
    for (OperationId id : report.forgottenEvacuations()) {
      ends.add(Instant.MAX);
      screen.line(
          "- Evacuation %s: its own record is gone or needs a token for every plan, so any plan that it did not move is not listed."
              .formatted(code(id.value())));
    }
    for (PlanReport plan : report.plans()) {
      for (PlanReport.Gap gap : plan.gaps()) {
        ends.add(Objects.requireNonNullElse(gap.before(), Instant.MAX));
        screen.line(
            "- %s: %s%s."
                .formatted(
                    code(plan.plan().value()),
                    text(gap.message()),
                    gap.before() == null
                        ? ""
                        : ", so entries from before " + moment(gap.before()) + " may be missing"));
      }
    }
    ends.stream()
        .max(Instant::compareTo)
        .filter(end -> end.isBefore(Instant.MAX))
        .ifPresent(
            end ->
                paragraph(
                    "If all that matters began later, give `--since %s`."
                        .formatted(moment(end.plusMillis(1)))));
  }

  /** Each failover of an evacuation has its own section, so this lists only the other plans. */
  private void evacuation(EvacuationStatus evacuation) {
    paragraph(
        "## %s of %s to %s"
            .formatted(
                evacuation.planned() ? "Planned evacuation" : "Evacuation",
                code(evacuation.from().value()),
                code(evacuation.to().value())));
    screen.line("");
    fact("Operation", code(evacuation.operation().value()));
    fact("Who", text(evacuation.who()));
    fact("Why", reason(evacuation.reason()));
    if (!evacuation.selector().isEmpty()) {
      fact("Labels", code(evacuation.selector()));
    }
    fact("Began", moment(evacuation.began()));
    fact(
        "Outcome",
        DisplayText.of(evacuation.state())
            + (evacuation.ended() == null ? "" : " at " + moment(evacuation.ended()))
            + (evacuation.detail().isEmpty() ? "" : ": " + text(evacuation.detail())));
    fact(
        "Moved",
        evacuation.counts().getOrDefault(PlanResult.Status.MOVED, 0)
            + " of "
            + DisplayText.count(evacuation.total(), "plan"));
    evacuation.warnings().forEach(warning -> fact("Warning", text(warning.message())));
    for (EvacuationStatus.Row row : evacuation.plans()) {
      OperationId failover = row.operation();
      String joined =
          failover == null || failover.equals(evacuation.operation())
              ? ""
              : ", in the earlier operation " + code(failover.value());
      if (row.status() != PlanResult.Status.MOVED || !joined.isEmpty()) {
        fact(
            code(row.plan().value()),
            DisplayText.of(row.status())
                + joined
                + row.findings().stream()
                    .map(finding -> "; " + text(finding.message()))
                    .collect(joining()));
      }
    }
  }

  private void operation(PlanReport plan, OperationReport operation) {
    paragraph("## " + code(plan.plan().value()) + ": " + text(operation.what()));
    if (!operation.fromItsStart()) {
      paragraph(
          "**Its start may be missing from the history.** These are the entries that remain.");
    }
    screen.line("");
    fact("Operation", code(operation.id().value()));
    fact("Who", text(operation.who()));
    fact("Why", reason(operation.why()));
    if (!operation.tags().isEmpty()) {
      fact("Tag", codes(operation.tags()));
    }
    fact("Accepted commit", codes(operation.commits()));
    fact("Began", moment(operation.began()));
    fact(
        "Outcome",
        (operation.ended() == null
                ? "no end is recorded; its latest entry"
                : DisplayText.of(operation.outcome()) + " at " + moment(operation.ended()))
            + ": "
            + text(operation.result()));
    Outage outage = operation.outage();
    if (outage != null) {
      fact("Revoked", moment(outage.revoked()));
      fact(
          "Without an owner, from revoke to grant",
          ReportFigures.explanation(outage.untilGranted()));
      fact("From revoke to active", ReportFigures.explanation(outage.untilActive()));
    }
    if (operation.dataAtRisk() != null) {
      fact("Data at risk", ReportFigures.explanation(operation.dataAtRisk()));
    } else if (outage != null) {
      fact(
          "Data at risk",
          operation.grantedTo() == null ? "none, because no site was promoted" : "not recorded");
    }
    Optional.ofNullable(operation.drill())
        .ifPresent(drill -> DrillView.reportLines(drill).forEach(screen::line));
    steps("### Proofs and readings", operation.proofs());
    steps("### Attestations", operation.attestations());
    steps("### Data loss accepted", operation.lossAcceptances());
    debts(operation.debts());
    steps("### What it waited for", operation.obstacles());
  }

  private void debts(List<Debt> debts) {
    if (!debts.isEmpty()) {
      paragraph("### Debts");
      screen.line("");
    }
    for (Debt debt : debts) {
      step("- ", debt.recorded());
      if (debt.cleared() == null) {
        screen.line("  - **Not cleared.**");
      } else {
        step("  - Cleared ", debt.cleared());
      }
    }
  }

  private void steps(String heading, List<Entry> steps) {
    if (!steps.isEmpty()) {
      paragraph(heading);
      screen.line("");
      steps.forEach(entry -> step("- ", entry));
    }
  }

  private void step(String bullet, Entry entry) {
    String why =
        switch (entry.event()) {
          case ATTESTED, DECOMMISSIONED, DATA_LOSS_ACCEPTED, RELAXED ->
              ". Why: " + reason(entry.why());
          default -> "";
        };
    screen.line(bullet + moment(entry.at()) + ": " + text(entry.message()) + why);
    String indent = " ".repeat(bullet.indexOf('-') + 2);
    entry.readings().forEach(reading -> screen.line(indent + "- " + code(reading)));
  }

  private static String reason(String why) {
    return why.isBlank() ? "*no reason was given*" : text(why);
  }

  private static String codes(List<String> values) {
    return values.stream().map(value -> code(value)).collect(joining(", then "));
  }

  private static String moment(Instant at) {
    return at.truncatedTo(ChronoUnit.MILLIS).toString();
  }

  private void fact(String name, String value) {
    screen.line("- " + name + ": " + value);
  }

  private void row(String... cells) {
    screen.line("| " + String.join(" | ", cells) + " |");
  }

  private void paragraph(String markdown) {
    screen.line("");
    screen.line(markdown);
  }
}
