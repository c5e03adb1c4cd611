package io.fenceline.core.status;

import io.fenceline.model.plan.NodeName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.HistoryEntry.Event;
import io.fenceline.model.state.Milestone;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.List;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/**
 * A period in which a plan had no owner. If one failover replaces another, the outage spans both,
 * and the report of each shows all of it.
 *
 * @param untilGranted null while there is no grant
 * @param untilActive null while no owner has become active
 */
public record Outage(Instant revoked, @Nullable Span untilGranted, @Nullable Span untilActive) {
  /**
   * If the wall and monotonic clocks differ by more than this, the time was set. NTP's gradual
   * corrections are far smaller during a failover.
   */
  private static final Duration CLOCK_STEP_THRESHOLD = Duration.ofSeconds(1);

  /** What measured a span. */
  public enum Clock {
    /** One leader's monotonic clock, which setting the time does not affect. */
    MONOTONIC,
    /** The wall clocks of the leaders at its start and at its end. */
    WALL
  }

  /**
   * The time from the revoke.
   *
   * @param from the leader at its start
   * @param to the leader at its end
   * @param doubts why it may be wrong; empty if nothing suggests so
   */
  public record Span(
      Duration seconds,
      Clock clock,
      @Nullable NodeName from,
      @Nullable NodeName to,
      List<String> doubts) {}

  /** The outage that a revoke began or prolonged, in a history that is oldest first. */
  static Outage around(List<HistoryEntry> history, int revoke) {
    int first = revoke;
    for (int i = revoke - 1; i >= 0 && history.get(i).event() != Event.GRANTED; i--) {
      if (history.get(i).event() == Event.REVOKED) {
        first = i;
      }
    }
    List<HistoryEntry> since = history.subList(first, history.size());
    return new Outage(
        since.get(0).at(),
        until(since, entry -> entry.event() == Event.GRANTED),
        until(since, Outage::activates));
  }

  private static boolean activates(HistoryEntry entry) {
    return entry.milestone() != null && entry.milestone().kind() == Milestone.Kind.ACTIVE;
  }

  private static @Nullable Span until(List<HistoryEntry> since, Predicate<HistoryEntry> ends) {
    List<String> doubts = new ArrayList<>();
    if (since.get(0).site() == null) {
      doubts.add("the plan had no owner before this revoke either, and that time is not counted");
    }
    boolean frozen = false;
    for (HistoryEntry entry : since) {
      frozen |= entry.event() == Event.FROZEN;
      if (ends.test(entry)) {
        if (frozen) {
          doubts.add("the store was lost or restored meanwhile, so an earlier end may be missing");
        }
        return measure(since.get(0), entry, doubts);
      }
    }
    return null;
  }

  private static Span measure(HistoryEntry first, HistoryEntry last, List<String> doubts) {
    Milestone start = first.milestone();
    Milestone end = last.milestone();
    Duration wall = Duration.between(first.at(), last.at());
    if (start == null || end == null) {
      doubts.add("the history does not say whose clock gave these times");
      return new Span(wall, Clock.WALL, null, null, doubts);
    }
    if (!start.sharesClockWith(end)) {
      doubts.add(
          "the leader changed or restarted meanwhile, so it includes any difference between the clocks");
      return new Span(wall, Clock.WALL, start.leader(), end.leader(), doubts);
    }
    Duration steady = end.monotonicSeconds().minus(start.monotonicSeconds());
    if (wall.minus(steady).abs().compareTo(CLOCK_STEP_THRESHOLD) > 0) {
      doubts.add(
          "the leader's wall clock moved by "
              + wall.toMillis()
              + " ms in that time: it was set, or the machine was suspended");
    }
    return new Span(steady, Clock.MONOTONIC, start.leader(), end.leader(), doubts);
  }
}
