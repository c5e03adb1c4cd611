package io.fenceline.app.notify;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.fenceline.app.support.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** A parcel as one message: a line for each of its first events, and counts of the rest. */
final class SlackText {
  private static final int MOST_LINES = 10;
  private static final int LONGEST_LINE = 300;
  private static final Set<String> WITH_AUTHOR = Set.of("STARTED", "ATTESTED", "DECOMMISSIONED");

  private SlackText() {}

  static String of(Parcel parcel) {
    List<Notice> events = parcel.events();
    List<String> lines = new ArrayList<>(List.of("Fenceline, node " + parcel.node()));
    if (parcel.dropped() > 0) {
      lines.add(parcel.dropped() + " earlier event(s) could not be delivered");
    }
    events.stream().limit(MOST_LINES).map(SlackText::line).forEach(lines::add);
    if (events.size() > MOST_LINES) {
      lines.add("and " + counts(events.subList(MOST_LINES, events.size())));
    }
    // In angle brackets, an operator's or a device's words would be a mention or a link.
    return String.join("\n", lines).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }

  private static String line(Notice notice) {
    String plan = notice.plan() == null ? "" : " " + notice.plan();
    String author =
        WITH_AUTHOR.contains(notice.event())
            ? " (" + notice.who() + (notice.why().isEmpty() ? "" : ": " + notice.why()) + ")"
            : "";
    return Notice.cut(
        Printable.line(notice.event() + plan + ": " + notice.message() + author), LONGEST_LINE);
  }

  private static String counts(List<Notice> events) {
    return events.stream()
        .collect(groupingBy(Notice::event, TreeMap::new, counting()))
        .entrySet()
        .stream()
        .map(count -> count.getValue() + " more " + count.getKey())
        .collect(joining(", "));
  }
}
