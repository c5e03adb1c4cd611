package io.fenceline.server.notify;

import com.fasterxml.jackson.annotation.JsonInclude;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.HistoryEntry;
import java.time.Instant;
import java.util.Arrays;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * One change of state, as a receiver gets it.
 *
 * @param event a {@link Change}, or the event of a history entry
 */
@JsonInclude(JsonInclude.Include.NON_EMPTY)
record Notification(
    String event,
    Instant at,
    String message,
    @Nullable PlanName plan,
    @Nullable SiteName site,
    @Nullable Generation generation,
    @Nullable OperationId operation,
    String who,
    String why) {
  static final Set<String> EVENTS =
      Stream.concat(Arrays.stream(Change.values()), Arrays.stream(HistoryEntry.Event.values()))
          .map(event -> event.name())
          // A restore writes its RESTORED entries without the leader, so they are never sent.
          .filter(event -> !event.equals(HistoryEntry.Event.RESTORED.name()))
          .collect(Collectors.toCollection(TreeSet::new));

  private static final int MAX_MESSAGE_LENGTH = 1000;

  /** Events that are in no plan's history. A self-fence is, but only once the store is back. */
  enum Change {
    NODE_STARTED,
    QUORUM_LOST,
    QUORUM_REGAINED,
    LEADER_ELECTED,
    NODE_SILENT,
    NODE_BACK,
    SOURCE_STALE,
    SOURCE_CURRENT,
    CANNOT_FAIL_OVER,
    CAN_FAIL_OVER,
    COMMITS_BLOCKED,
    COMMITS_RESUMED,
    SELF_FENCING
  }

  Notification {
    message = truncate(message, MAX_MESSAGE_LENGTH);
  }

  static Notification of(PlanName plan, HistoryEntry entry) {
    return new Notification(
        entry.event().name(),
        entry.at(),
        entry.message(),
        plan,
        entry.site(),
        entry.generation(),
        entry.operation(),
        entry.who(),
        entry.why());
  }

  static Notification of(Change change, Instant at, String message) {
    return new Notification(change.name(), at, message, null, null, null, null, "", "");
  }

  Notification about(PlanName name, @Nullable SiteName where) {
    return new Notification(event, at, message, name, where, generation, operation, who, why);
  }

  static String truncate(String text, int codePoints) {
    return text.codePointCount(0, text.length()) <= codePoints
        ? text
        : text.substring(0, text.offsetByCodePoints(0, codePoints - 1)) + "…";
  }
}
