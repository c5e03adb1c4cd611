package io.fenceline.server.notify;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.fenceline.model.plan.NodeName;
import io.fenceline.support.Printable;
import java.util.ArrayList;
import java.util.List;
import java.util.Set;
import java.util.TreeMap;

/**
 * The events of one request, oldest first. Its JSON is the body that a webhook gets. A retry sends
 * the same batch with the same id, so a receiver can drop duplicates.
 *
 * @param dropped how many events this receiver has missed since its last batch
 */
record EventBatch(String id, NodeName node, long dropped, List<Notification> events) {

  private static final int MAX_SLACK_LINES = 10;
  private static final int MAX_SLACK_LINE_LENGTH = 300;
  private static final Set<String> WITH_AUTHOR =
      Set.of("STARTED", "ATTESTED", "DECOMMISSIONED", "RELAXED");

  /**
   * The batch as one Slack message: a line for each of the first events, and counts of the rest.
   */
  String slackText() {

    List<String> lines = new ArrayList<>(List.of("Fenceline, node " + node));
    if (dropped > 0) {
      lines.add(dropped + " earlier event(s) could not be delivered");
    }
    events.stream().limit(MAX_SLACK_LINES).map(EventBatch::line).forEach(lines::add);
    if (events.size() > MAX_SLACK_LINES) {
      lines.add("and " + counts(events.subList(MAX_SLACK_LINES, events.size())));
    }
    // Slack reads text in angle brackets as a mention or a link, and operators and devices wrote
    // some of this.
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
        MAX_SLACK_LINE_LENGTH);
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
