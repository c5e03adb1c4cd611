package io.fenceline.cli.view;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.evacuation.EvacuationStatus.Row;
import io.fenceline.core.evacuation.PlanResult.Status;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.PlanName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** Prints an evacuation's progress and result, and the list of evacuations. */
public final class EvacuationView {
  /** When a site is lost, most of its plans have the same findings, so only a few are printed. */
  private static final int MAX_PLANS_EXPLAINED = 10;

  private final Screen screen;
  private final Map<PlanName, String> shown = new HashMap<>();

  public EvacuationView(Screen screen) {
    this.screen = screen;
  }

  public static Exit exit(EvacuationStatus status) {
    Set<Status> found = status.counts().keySet();
    if (status.state() == State.COMPLETED) {
      return Exit.DONE;
    } else if (status.state() == State.BLOCKED) {
      return Exit.BLOCKED;
    } else if (status.state() != State.INCOMPLETE) {
      return Exit.FAILED;
    } else if (status.dryRun()) {
      return found.contains(Status.REFUSED) ? Exit.NO : Exit.BLOCKED;
    }
    return status.plans().stream().allMatch(row -> row.operation() == null) ? Exit.NO : Exit.FAILED;
  }

  public static String counts(EvacuationStatus status) {
    return status.total() == 0
        ? "no plan was left to move"
        : new TreeMap<>(status.counts())
            .entrySet().stream()
                .map(count -> count.getValue() + " " + DisplayText.of(count.getKey()))
                .collect(joining(", "));
  }

  /** Prints a line for each plan whose status has changed, and returns whether any had. */
  public boolean progress(EvacuationStatus status) {
    boolean news = false;
    for (Row row : status.dryRun() ? List.<Row>of() : status.plans()) {
      String statusText = statusText(row);
      String before = Objects.requireNonNullElse(shown.put(row.plan(), statusText), "waiting");
      if (!statusText.equals(before)) {
        news = true;
        screen.line(
            "[%d/%d] %s: %s%s"
                .formatted(
                    status.counts().getOrDefault(Status.MOVED, 0),
                    status.total(),
                    row.plan(),
                    statusText,
                    row.findings().isEmpty() ? "" : ": " + row.findings().get(0).message()));
      }
    }
    return news;
  }

  public void result(EvacuationStatus status) {
    screen.line(headline(status));
    if (!status.plans().isEmpty()) {
      List<List<String>> rows = new ArrayList<>();
      rows.add(
          List.of("WAVE", "PLAN", "GROUP", "RESULT", status.dryRun() ? "DATA AT RISK" : "WHY"));
      for (Row row : status.plans()) {
        String why = row.findings().isEmpty() ? "" : DisplayText.of(row.findings().get(0).code());
        rows.add(
            List.of(
                Integer.toString(row.wave()),
                row.plan().value() + (row.to().equals(status.to()) ? "" : " to " + row.to()),
                Objects.toString(row.group(), "-"),
                statusText(row) + (status.dryRun() && !why.isEmpty() ? " (" + why + ")" : ""),
                status.dryRun() ? row.dataAtRisk() : why));
      }
      screen.line("");
      screen.table(rows);
    }
    screen.findings("Warning", status.warnings());
    explain(status);
    if (status.state() == State.BLOCKED) {
      screen.line("");
      screen.line(
          ("The evacuation continues by itself if a blocked plan is unblocked within %d minutes. If %s is really down,"
                  + " attest that for every plan by running the command again with: --attest %s --reason TEXT")
              .formatted(Evacuation.IDLE_TIMEOUT.toMinutes(), status.from(), status.from()));
    } else if (!status.dryRun() && !status.state().isOpen() && status.state() != State.COMPLETED) {
      screen.line("");
      screen.line(
          "No more failovers will be started. To move the remaining plans, run the command again.");
    }
  }

  public void list(List<EvacuationStatus> all) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("ID", "BEGAN", "BY", "FROM", "TO", "SELECTOR", "STATE", "PLANS"));
    for (EvacuationStatus each : all) {
      rows.add(
          List.of(
              each.operation().value(),
              DisplayText.timestamp(each.began()),
              each.who(),
              each.from().value(),
              each.to().value(),
              each.selector().isEmpty() ? "-" : each.selector(),
              each.state() + (each.dryRun() ? " (dry run)" : ""),
              counts(each)));
    }
    if (all.isEmpty()) {
      screen.line("There are no evacuations.");
    } else {
      screen.table(rows);
    }
  }

  private static String headline(EvacuationStatus status) {
    String what =
        (status.planned() ? "planned evacuation of " : "evacuation of ")
            + status.from()
            + " to "
            + status.to();
    return status.dryRun()
        ? "Dry run: the %s, %d at a time: %s".formatted(what, status.parallel(), counts(status))
        : "The %s (%s) is %s%s: %s"
            .formatted(
                what,
                status.operation(),
                status.state(),
                status.detail().isEmpty() ? "" : " (" + status.detail() + ")",
                counts(status));
  }

  private void explain(EvacuationStatus status) {
    // Plans that only wait for another come last, so that the causes are among those printed.
    List<Row> troubled =
        status.plans().stream()
            .filter(row -> !row.findings().isEmpty())
            .sorted(Comparator.comparing(row -> row.status() == Status.HELD_BACK))
            .toList();
    troubled.stream()
        .limit(MAX_PLANS_EXPLAINED)
        .forEach(row -> screen.findings(row.plan() + ", " + statusText(row), row.findings()));
    if (troubled.size() > MAX_PLANS_EXPLAINED) {
      screen.line("");
      screen.line(
          "For the other %d: %s --output json"
              .formatted(
                  troubled.size() - MAX_PLANS_EXPLAINED,
                  Remedy.evacuations(status.operation()).text()));
    }
  }

  private static String statusText(Row row) {
    return DisplayText.of(row.status())
        + (row.revoked() && row.status() != Status.MOVING ? ", revoked" : "");
  }
}
