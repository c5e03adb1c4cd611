package io.fenceline.core.drill;

import io.fenceline.kernel.PlanContext;
import io.fenceline.kernel.SiteEvidence;
import io.fenceline.model.state.DrillState;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.function.Predicate;
import java.util.stream.Stream;

/**
 * When a plan's next drill is due, and whose turn it is. Days are counted on the leader's wall
 * clock, since they must outlast any process. A wrong clock only brings a drill forward: a time
 * that is well in the future is ignored, or it would put off both the drill and the warning.
 */
final class DrillSchedule {
  private static final Duration RETRY_AFTER_CANCELLING = Duration.ofHours(1);
  private static final Duration RETRY_AFTER_FAILURE = Duration.ofDays(1);

  /** A drill that is due needs time to wait for its node and to run. */
  private static final Duration MAX_GRACE = Duration.ofDays(1);

  private DrillSchedule() {}

  /** When the next drill starts by itself; empty without {@code drill.every_days}. */
  static Optional<Instant> nextStart(PlanState state, Instant now) {
    Duration every = state.plan().drill().every();
    if (every == null) {
      return Optional.empty();
    }
    DrillState drills = state.drills();
    List<Instant> earliest = new ArrayList<>();
    due(drills, every, now).ifPresent(earliest::add);
    Optional.ofNullable(drills.last())
        .filter(last -> last.failure() != null && isCredible(last.at(), every, now))
        .ifPresent(last -> earliest.add(last.at().plus(min(every, RETRY_AFTER_FAILURE))));
    Optional.ofNullable(drills.lastCancelled())
        .filter(cancelled -> isCredible(cancelled, every, now))
        .ifPresent(cancelled -> earliest.add(cancelled.plus(min(every, RETRY_AFTER_CANCELLING))));
    return earliest.stream().max(Instant::compareTo);
  }

  /** Whether a drill should have passed by now, and has not. */
  static boolean isOverdue(PlanState state, Instant now) {
    Duration every = state.plan().drill().every();
    return every != null
        && due(state.drills(), every, now)
            .filter(due -> now.isAfter(due.plus(min(every, MAX_GRACE))))
            .isPresent();
  }

  /** The standbys, starting with the one whose drill has just failed, or else the one after it. */
  static List<SiteEvidence> sitesInTurn(PlanContext context) {
    DrillState.Last last = context.state().drills().last();
    Predicate<SiteEvidence> hadItsTurn =
        site ->
            last != null && site.name().compareTo(last.site()) < (last.failure() == null ? 1 : 0);
    return context.nonOwners().stream()
        .filter(site -> !site.isDecommissioned())
        .sorted(Comparator.comparing(hadItsTurn::test))
        .toList();
  }

  /** A schedule that is new is due at once, unless a drill has passed recently enough. */
  private static Optional<Instant> due(DrillState drills, Duration every, Instant now) {
    return Stream.concat(
            Stream.ofNullable(drills.lastPassed())
                .filter(passed -> isCredible(passed, every, now))
                .map(passed -> passed.plus(every)),
            Stream.ofNullable(drills.scheduledSince()))
        .max(Instant::compareTo);
  }

  /** Whether a stored time can be in the past, given that the nodes' clocks differ a little. */
  static boolean isCredible(Instant stored, Duration every, Instant now) {
    return !stored.isAfter(now.plus(min(every, MAX_GRACE)));
  }

  static Duration min(Duration one, Duration other) {
    return Collections.min(List.of(one, other));
  }
}
