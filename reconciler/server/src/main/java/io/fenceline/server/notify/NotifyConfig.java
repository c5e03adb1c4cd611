package io.fenceline.server.notify;

import io.fenceline.support.UserException;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;
import java.util.TreeSet;
import org.jspecify.annotations.Nullable;

/**
 * The receivers of a node's notifications, and the events that they get.
 *
 * @param caFile null for the JVM's trust store
 */
public record NotifyConfig(
    List<NotifyReceiver> receivers, Set<String> events, @Nullable Path caFile) {
  public static final NotifyConfig NONE = new NotifyConfig(List.of(), Set.of(), null);

  /**
   * Left out of DEFAULT: an operation's steps, and events that a commit or restart causes in every
   * plan.
   */
  private static final Set<String> ROUTINE =
      Set.of("PROGRESS", "CREATED", "APPLIED", "ARMED", "DISARMED");

  /** The events that these names choose. {@code ALL} and {@code DEFAULT} stand for several. */
  public static Set<String> events(List<String> names) {
    Set<String> chosen = new TreeSet<>();
    for (String name : names) {
      if (name.equals("ALL")) {
        chosen.addAll(Notification.EVENTS);
      } else if (name.equals("DEFAULT")) {
        Notification.EVENTS.stream().filter(event -> !ROUTINE.contains(event)).forEach(chosen::add);
      } else if (Notification.EVENTS.contains(name)) {
        chosen.add(name);
      } else {
        throw new UserException(
            "--notify-events: \"%s\" is not ALL, DEFAULT or one of %s"
                .formatted(name, String.join(", ", Notification.EVENTS)));
      }
    }
    return chosen;
  }
}
