package io.fenceline.cli.view;

import io.fenceline.core.drill.DrillStatus;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.state.DrillResult;
import io.fenceline.server.doctor.DoctorReport;
import io.fenceline.support.Markdown;
import java.time.Duration;
import java.time.Instant;
import java.time.temporal.ChronoUnit;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/** Words a plan's drills for the status, and a drill's result for the audit report. */
final class DrillView {
  private DrillView() {}

  /** The lines of {@code fenceline status PLAN}; none for a plan that has never been drilled. */
  static List<String> statusLines(DrillStatus drill) {
    List<String> lines = new ArrayList<>();
    Optional.ofNullable(drill.running()).map(DrillView::running).ifPresent(lines::add);
    DrillStatus.Result last = drill.last();
    Instant next = drill.running() == null ? drill.nextAt() : null;
    if (last != null || next != null) {
      lines.add(
          "last drill: "
              + (last == null ? "none" : last(last))
              + (next == null
                  ? ""
                  : "; the next is due at " + next.truncatedTo(ChronoUnit.SECONDS)));
    }
    return lines;
  }

  private static String running(DrillStatus.Running run) {
    Instant until = run.keptUntil();
    if (until != null && run.access() != null) {
      return "a drill's copy is kept until %s. On the host of %s: %s"
          .formatted(until.truncatedTo(ChronoUnit.SECONDS), run.site(), run.access());
    }
    return "in progress: %s (drill of %s), started by %s: %s"
        .formatted(
            run.id(),
            run.site(),
            run.who(),
            run.progress() == null ? DisplayText.of(run.step()) : run.progress().describe());
  }

  private static String last(DrillStatus.Result last) {
    return "%s %s %s ago"
            .formatted(last.site(), last.passed() ? "passed" : "FAILED", age(last.ageSeconds()))
        + (last.recoverySeconds() == null
            ? ""
            : " (recovery time %s, data lag %s)"
                .formatted(seconds(last.recoverySeconds()), seconds(last.lagSeconds())));
  }

  private static String age(Duration age) {
    if (age.toHours() >= 48) {
      return age.toDays() + " days";
    }
    return age.toMinutes() >= 120
        ? age.toHours() + " h"
        : age.toSeconds() >= 120 ? age.toMinutes() + " min" : age.toSeconds() + " s";
  }

  /** Markdown lines that follow the facts of the drill's operation. */
  static List<String> reportLines(DrillResult drill) {
    List<String> lines = new ArrayList<>();
    section(lines, "Figures");
    lines.add("| figure | measured | objective | met |");
    lines.add("| --- | --- | --- | --- |");
    lines.add(figure("recovery time (RTO)", drill.recoverySeconds(), drill.rtoSeconds()));
    lines.add(figure("data lag (RPO)", drill.lagSeconds(), drill.rpoSeconds()));
    if (drill.promotionSeconds() != null) {
      lines.add("");
      lines.add(
          "The copy accepted writes %s after its promotion began.%s Making the copy took %s%s, which a real failover does not need."
              .formatted(
                  seconds(drill.promotionSeconds()),
                  drill.detectionSeconds() == null
                      ? ""
                      : " The recovery time adds the plan's `detect_seconds`, "
                          + seconds(drill.detectionSeconds())
                          + ".",
                  seconds(drill.copySeconds()),
                  drill.copiedBytes() == 0
                      ? ""
                      : " for " + DoctorReport.mebibytes(drill.copiedBytes())));
    }
    list(lines, "Why it failed", drill.failures().stream().map(Markdown::text).toList());
    list(lines, "Checks", drill.checks().stream().map(DrillView::item).toList());
    list(
        lines,
        "Fences, shields and routes",
        drill.devices().stream().map(DrillView::item).toList());
    list(
        lines,
        "What this drill did not test",
        drill.notTested().stream().map(Markdown::text).toList());
    return lines;
  }

  private static String figure(
      String name, @Nullable Duration measured, @Nullable Duration objective) {
    String met =
        objective == null
            ? ""
            : measured != null && measured.compareTo(objective) <= 0 ? "yes" : "**no**";
    return "| %s | %s | %s | %s |"
        .formatted(name, seconds(measured), objective == null ? "none" : seconds(objective), met);
  }

  private static String item(DrillResult.Item item) {
    return Markdown.text(item.name())
        + ": "
        + (item.passed() ? "passed" : "**failed**")
        + (item.detail().isEmpty() ? "" : ", " + Markdown.code(item.detail()));
  }

  private static void list(List<String> lines, String heading, List<String> items) {
    if (!items.isEmpty()) {
      section(lines, heading);
      items.forEach(item -> lines.add("- " + item));
    }
  }

  private static void section(List<String> lines, String heading) {
    lines.addAll(List.of("", "### " + heading, ""));
  }

  private static String seconds(@Nullable Duration duration) {
    return duration == null ? "not measured" : SecondsText.format(duration);
  }
}
