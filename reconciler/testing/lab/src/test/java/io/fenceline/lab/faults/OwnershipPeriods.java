package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Grant;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Sighting;
import io.fenceline.lab.faults.Event.Write;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Optional;
import java.util.TreeMap;

/**
 * Who held the plan when. Nobody sees a commit happen, so its time is bounded: it came after the
 * start of each lease request that did not show it, and before the end of each answer that did.
 */
final class OwnershipPeriods {
  static final long NEVER = Long.MAX_VALUE;

  /** One grant, with the writes that its site acknowledged from then until its next. */
  record OwnershipPeriod(Grant grant, long grantedAfter, List<Write> writes) {
    String site() {
      return grant.site();
    }

    long generation() {
      return grant.generation();
    }

    long firstAcknowledged() {
      return writes.isEmpty() ? NEVER : writes.get(0).span().end();
    }
  }

  private final NavigableMap<Long, Long> firstSeen = new TreeMap<>();
  private final NavigableMap<Long, Long> lastAsked = new TreeMap<>();
  private final Map<Long, Long> lastAskedWithNoOwner = new TreeMap<>();
  private final List<OwnershipPeriod> reigns;
  private final List<Write> ungranted = new ArrayList<>();

  OwnershipPeriods(History history) {
    history.all(Sighting.class).forEach(it -> firstSeen.merge(it.generation(), it.at(), Math::min));
    history.all(Lease.class).filter(it -> it.answer() != Lease.Answer.UNKNOWN).forEach(this::learn);
    reigns =
        history
            .all(Grant.class)
            .sorted(Comparator.comparingLong(Grant::generation))
            .map(
                grant ->
                    new OwnershipPeriod(grant, grantedAfter(grant.generation()), new ArrayList<>()))
            .toList();
    history
        .all(Write.class)
        .filter(Write::acknowledged)
        .sorted(Comparator.comparingLong(write -> write.span().end()))
        .forEach(
            write -> periodOf(write).map(OwnershipPeriod::writes).orElse(ungranted).add(write));
  }

  /** In the order of their generations. */
  List<OwnershipPeriod> all() {
    return reigns;
  }

  /** Writes that a site acknowledged before it had ever been granted the plan. */
  List<Write> ungranted() {
    return ungranted;
  }

  private List<OwnershipPeriod> after(OwnershipPeriod period) {
    return reigns.stream().filter(later -> later.generation() > period.generation()).toList();
  }

  /** The grant by which the plan next left this reign's site. */
  Optional<OwnershipPeriod> successor(OwnershipPeriod period) {
    return after(period).stream().filter(later -> !later.site().equals(period.site())).findFirst();
  }

  /** When another site, in a newer reign, had acknowledged its first write. */
  long overtaken(OwnershipPeriod period) {
    return after(period).stream()
        .filter(newer -> !newer.site().equals(period.site()))
        .mapToLong(OwnershipPeriod::firstAcknowledged)
        .min()
        .orElse(NEVER);
  }

  /** The grants that moved the plan from one site to another. */
  List<OwnershipPeriod> handovers() {
    return reigns.stream().flatMap(period -> successor(period).stream()).distinct().toList();
  }

  /** The earliest that a generation can have ended. */
  long revokedAfter(long generation) {
    return lastAsked.headMap(generation, true).values().stream().reduce(0L, Math::max);
  }

  /** The latest that it can have ended. */
  long revokedBy(long generation) {
    return firstSeen.tailMap(generation, false).values().stream().reduce(NEVER, Math::min);
  }

  private long grantedAfter(long generation) {
    if (generation == 1) {
      // Adoption takes over a primary that is already running.
      return 0;
    }
    return Math.max(
        revokedAfter(generation - 1), lastAskedWithNoOwner.getOrDefault(generation, 0L));
  }

  private void learn(Lease lease) {
    firstSeen.merge(lease.generation(), lease.span().end(), Math::min);
    lastAsked.merge(lease.generation(), lease.span().start(), Math::max);
    if (lease.answer() == Lease.Answer.NO_OWNER) {
      lastAskedWithNoOwner.merge(lease.generation(), lease.span().start(), Math::max);
    }
  }

  private Optional<OwnershipPeriod> periodOf(Write write) {
    return reigns.stream()
        .filter(it -> it.site().equals(write.server()) && it.grantedAfter() <= write.span().end())
        .reduce((earlier, later) -> later);
  }
}
