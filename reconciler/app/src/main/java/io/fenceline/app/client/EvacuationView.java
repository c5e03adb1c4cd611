package io.fenceline.app.client;

import static java.util.stream.Collectors.joining;

import io.fenceline.core.command.Next;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.EvacuationStatus;
import io.fenceline.core.evacuation.EvacuationStatus.Row;
import io.fenceline.core.evacuation.Evacuee.Status;
import io.fenceline.core.plan.PlanName;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;

/** An evacuation, for a person. */
final class EvacuationView {
  /** When a site is lost, its plans are mostly held up by the same thing. */
  private static final int MOST_EXPLAINED = 10;

  private final Screen screen;
  private final Map<PlanName, String> shown = new HashMap<>();

  EvacuationView(Screen screen) {
    this.screen = screen;
  }

  static Exit exit(EvacuationStatus status) {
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

  static String counts(EvacuationStatus status) {
    return status.total() == 0
        ? "no plan was left to move"
        : new TreeMap<>(status.counts())
            .entrySet().stream()
                .map(count -> count.getValue() + " " + Words.of(count.getKey()))
                .collect(joining(", "));
  }

  /** A line for each plan that has news. Returns whether any had. */
  boolean progress(EvacuationStatus status) {
    boolean news = false;
    for (Row row : status.dryRun() ? List.<Row>of() : status.plans()) {
      String standing = standing(row);
      String before = Objects.requireNonNullElse(shown.put(row.plan(), standing), "waiting");
      if (!standing.equals(before)) {
        news = true;
        screen.line(
            "[%d/%d] %s: %s%s"
                .formatted(
                    status.counts().getOrDefault(Status.MOVED, 0),
                    status.total(),
                    row.plan(),
                    standing,
                    row.findings().isEmpty() ? "" : ": " + row.findings().get(0).message()));
      }
    }
    return news;
  }

  void result(EvacuationStatus status) {
    screen.line(headline(status));
    if (!status.plans().isEmpty()) {
      List<List<String>> rows = new ArrayList<>();
      rows.add(
          List.of("WAVE", "PLAN", "GROUP", "RESULT", status.dryRun() ? "DATA AT RISK" : "WHY"));
      for (Row row : status.plans()) {
        String why = row.findings().isEmpty() ? "" : Words.of(row.findings().get(0).code());
        rows.add(
            List.of(
                Integer.toString(row.wave()),
                row.plan().value(),
                Objects.toString(row.group(), "-"),
                standing(row) + (status.dryRun() && !why.isEmpty() ? " (" + why + ")" : ""),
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
          ("It goes on by itself if a blocked plan does within %d minutes. If %s is really down,"
                  + " attest that for every plan by running it again with: --attest %s --reason TEXT")
              .formatted(Evacuation.PATIENCE.toMinutes(), status.from(), status.from()));
    } else if (!status.dryRun() && !status.state().isOpen() && status.state() != State.COMPLETED) {
      screen.line("");
      screen.line("It starts nothing more. To finish what is left, run it again.");
    }
  }

  void list(List<EvacuationStatus> all) {
    List<List<String>> rows = new ArrayList<>();
    rows.add(List.of("ID", "BEGAN", "BY", "FROM", "TO", "SELECTOR", "STATE", "PLANS"));
    for (EvacuationStatus each : all) {
      rows.add(
          List.of(
              each.operation().value(),
              Words.moment(each.began()),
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
    // The causes come before the plans that only wait for them.
    List<Row> troubled =
        status.plans().stream()
            .filter(row -> !row.findings().isEmpty())
            .sorted(Comparator.comparing(row -> row.status() == Status.HELD_BACK))
            .toList();
    troubled.stream()
        .limit(MOST_EXPLAINED)
        .forEach(row -> screen.findings(row.plan() + ", " + standing(row), row.findings()));
    if (troubled.size() > MOST_EXPLAINED) {
      screen.line("");
      screen.line(
          "For the other %d: %s --output json"
              .formatted(troubled.size() - MOST_EXPLAINED, Next.evacuation(status.operation())));
    }
  }

  private static String standing(Row row) {
    return Words.of(row.status())
        + (row.revoked() && row.status() != Status.MOVING ? ", revoked" : "");
  }
}
