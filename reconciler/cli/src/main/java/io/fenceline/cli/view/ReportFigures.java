package io.fenceline.cli.view;

import static io.fenceline.support.Markdown.code;
import static java.util.stream.Collectors.joining;

import io.fenceline.core.status.Outage;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.state.DataAtRisk;
import io.fenceline.support.Markdown;
import java.math.BigDecimal;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Words an audit report's outage times and data at risk in Markdown: a summary for a table's cell,
 * and an explanation of how the figure was found.
 */
final class ReportFigures {
  private ReportFigures() {}

  static String summary(Outage.@Nullable Span span) {
    return span == null
        ? "not ended"
        : seconds(span) + (span.doubts().isEmpty() ? "" : " (doubtful)");
  }

  static String explanation(Outage.@Nullable Span span) {
    if (span == null) {
      return "**it has not ended**";
    }
    String clock =
        span.clock() == Outage.Clock.MONOTONIC
            ? "the monotonic clock of " + node(span.from())
            : "the wall clocks of " + node(span.from()) + " and then " + node(span.to());
    return seconds(span)
        + ", by "
        + clock
        + span.doubts().stream()
            .map(doubt -> ". **Doubtful:** " + Markdown.text(doubt))
            .collect(joining());
  }

  static String summary(DataAtRisk risk) {
    String lag = risk.lagBytes() == null ? "unknown" : DisplayText.count(risk.lagBytes(), "byte");
    return switch (risk.basis()) {
      case SAME_OWNER, IN_SYNC, CAUGHT_UP, DRAINED -> "none";
      case SHARED_STORAGE -> "shared storage";
      case UNCONFIRMED, BEHIND ->
          "**yes**; last lag "
              + lag
              + ", window "
              + (risk.lossWindowSeconds() == null
                  ? "unknown"
                  : SecondsText.format(risk.lossWindowSeconds()));
    };
  }

  static String explanation(DataAtRisk risk) {
    String from = risk.from() == null ? "the old owner" : code(risk.from().value());
    String position = risk.position() == null ? "" : ", " + code(risk.position());
    String basis =
        switch (risk.basis()) {
          case SAME_OWNER -> "none. The plan went back to its previous owner";
          case IN_SYNC -> "none. The new owner held every write that " + from + " acknowledged";
          case CAUGHT_UP -> "none. The new owner reached the last position of " + from + position;
          case DRAINED -> "none. The new owner reported no lag once " + from + " was fenced";
          case SHARED_STORAGE ->
              "only what " + from + " had not yet written to the storage that the sites share";
          case UNCONFIRMED ->
              "**yes.** Nothing confirmed that the new owner has all that " + from + " wrote";
          case BEHIND ->
              "**yes.** The new owner did not reach the last position of " + from + position;
        };
    String lag =
        risk.lagBytes() == null
            ? "No lag was recorded"
            : "Lag at the last trusted reading: %s (a lag of up to %d bytes can go unrecorded)"
                .formatted(DisplayText.count(risk.lagBytes(), "byte"), risk.maxLagBytes());
    return basis
        + ". "
        + lag
        + "."
        + window(risk, from)
        + (risk.lossAccepted() ? " Loss was accepted." : "");
  }

  private static String window(DataAtRisk risk, String from) {
    Duration window = risk.lossWindowSeconds();
    if (window == null) {
      return risk.basis().risksData() ? " Loss window: unknown." : "";
    }
    return " Loss window: %s may have accepted writes for up to %s after the new owner was last seen in sync."
        .formatted(from, SecondsText.format(window));
  }

  private static String node(@Nullable Object name) {
    return name == null ? "an unknown node" : "node " + code(name.toString());
  }

  private static String seconds(Outage.Span span) {
    return BigDecimal.valueOf(span.seconds().toMillis(), 3) + " s";
  }
}
