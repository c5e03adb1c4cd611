package io.fenceline.server.notify;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.fenceline.support.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/** A parcel as one message: a line for each of its first events, and counts of the rest. */
final class SlackText {
  private static final int MAX_LINES = 10;
  private static final int MAX_LINE_LENGTH = 300;
  private static final Set<String> WITH_AUTHOR = Set.of("STARTED", "ATTESTED", "DECOMMISSIONED");

  private SlackText() {}

  static String of(EventBatch batch) {
    List<Notification> events = batch.events();
    List<String> lines = new ArrayList<>(List.of("Fenceline, node " + batch.node()));
    if (batch.dropped() > 0) {
      lines.add(batch.dropped() + " earlier event(s) could not be delivered");
    }
    events.stream().limit(MAX_LINES).map(SlackText::line).forEach(lines::add);
    if (events.size() > MAX_LINES) {
      lines.add("and " + counts(events.subList(MAX_LINES, events.size())));
    }
    // In angle brackets, an operator's or a device's words would be a mention or a link.
    return String.join("\n", lines).replace("&", "&amp;").replace("<", "&lt;").replace(">", "&gt;");
  }

  private static String line(Notification notification) {
    String plan = notification.plan() == null ? "" : " " + notification.plan();
    String author =
        WITH_AUTHOR.contains(notification.event())
            ? " ("
                + notification.who()
                + (notification.why().isEmpty() ? "" : ": " + notification.why())
                + ")"
            : "";
    return Notification.truncate(
        Printable.line(notification.event() + plan + ": " + notification.message() + author),
        MAX_LINE_LENGTH);
  }

  private static String counts(List<Notification> events) {
    return events.stream()
        .collect(groupingBy(Notification::event, TreeMap::new, counting()))
        .entrySet()
        .stream()
        .map(count -> count.getValue() + " more " + count.getKey())
        .collect(joining(", "));
  }
}
