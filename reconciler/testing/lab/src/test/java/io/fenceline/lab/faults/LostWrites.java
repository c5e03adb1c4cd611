package io.fenceline.lab.faults;

import static io.fenceline.lab.faults.History.first;
import static io.fenceline.lab.faults.History.last;

import io.fenceline.lab.faults.Event.Audit;
import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.Event.Grant.Basis;
import io.fenceline.lab.faults.Event.Span;
import io.fenceline.lab.faults.Event.Terms;
import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.FaultKind.Part;
import io.fenceline.lab.faults.OwnershipPeriods.OwnershipPeriod;
import java.util.Collections;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/** Finds the acknowledged writes that were lost, and what excuses each, if anything does. */
final class LostWrites {
  /**
   * An insert logs at least a heap record of 80 bytes, an index record of 64 and a commit of 40.
   */
  private static final long WAL_BYTES_PER_WRITE = 184;

  private static final List<String> CONSENTS =
      List.of("attest", "--attest", "--accept-unknown-loss", "--accept-data-loss");

  enum Justification {
    NONE,
    WITHIN_THE_LIMITS,
    CONSENT
  }

  record Loss(Write write, Justification excuse) {}

  private final History history;
  private final OwnershipPeriods periods;
  private final List<Audit> audits;

  LostWrites(History history, OwnershipPeriods periods) {
    this.history = history;
    this.periods = periods;
    this.audits = history.all(Audit.class).sorted(Comparator.comparingLong(Audit::at)).toList();
  }

  /** The writes of a reign that some later audit did not find, the earliest first. */
  List<Loss> of(OwnershipPeriod period) {
    List<Write> lost = period.writes().stream().filter(it -> firstMiss(it).isPresent()).toList();
    OwnershipPeriod next =
        periods.successor(period).filter(it -> !lost.isEmpty() && mayLose(period, it)).orElse(null);
    if (next == null) {
      return lost.stream().map(write -> new Loss(write, Justification.NONE)).toList();
    }
    Terms terms = history.terms();
    if (terms.mode().isManaged()) {
      boolean consent = hasConsentToManagedLoss(period, next);
      return lost.stream()
          .map(
              write ->
                  new Loss(
                      write,
                      consent && isLeftBehindBy(next, write)
                          ? Justification.CONSENT
                          : Justification.NONE))
          .toList();
    }
    long windowStart =
        lastWriteBefore(next)
            - terms.maxLoss()
            - (next.grant().basis() == Basis.BACKED ? terms.backedWait() : 0);
    // A standby counts as in step while it is no more than max_lag_bytes behind.
    long older = lost.stream().filter(write -> write.span().end() < windowStart).count();
    Justification ofOlder =
        older * WAL_BYTES_PER_WRITE <= terms.maxLagBytes()
            ? Justification.WITHIN_THE_LIMITS
            : hasConsent(period, next) ? Justification.CONSENT : Justification.NONE;
    return lost.stream()
        .map(
            write ->
                new Loss(
                    write,
                    write.synchronous() || !isLeftBehindBy(next, write)
                        ? Justification.NONE
                        : write.span().end() < windowStart
                            ? ofOlder
                            : Justification.WITHIN_THE_LIMITS))
        .toList();
  }

  /** Whether a grant to another site may lose anything. An abort is judged like any other. */
  private boolean mayLose(OwnershipPeriod old, OwnershipPeriod next) {
    return switch (next.grant().basis()) {
      case PLANNED -> false;
      case PROVEN -> !couldBeRead(old.site(), next);
      case ATTESTED, BACKED -> true;
    };
  }

  /**
   * Whether the old owner's host ran, and its node was within reach, from the revoke to the grant.
   * The proof can then only have been at the workload level, which leaves its writes to be fetched.
   */
  private boolean couldBeRead(String site, OwnershipPeriod next) {
    Span handover = new Span(periods.revokedAfter(next.generation() - 1), grantedBy(next));
    long halted = last(history.power(site, false), handover.end());
    return halted <= last(history.power(site, true), handover.start())
        && first(history.heardFrom(site), handover.start()) < handover.end()
        && history
            .all(Fault.class)
            .filter(fault -> fault.span().overlaps(handover))
            .noneMatch(fault -> hides(fault, site, handover));
  }

  /** A database that was struck before the revoke has been started again by its fence. */
  private static boolean hides(Fault fault, String site, Span handover) {
    Part part = fault.kind().part;
    return part == Part.NETWORK
        || part == Part.ETCD
        || (fault.machine().equals(site)
            && (part == Part.NODE
                || (part == Part.POSTGRES && handover.contains(fault.span().start()))));
  }

  /** False for a write that was already missing before that grant. */
  private boolean isLeftBehindBy(OwnershipPeriod next, Write write) {
    return firstMiss(write).orElseThrow().generation() >= next.generation();
  }

  private boolean hasConsent(OwnershipPeriod old, OwnershipPeriod next) {
    return commandsBefore(next, old.grantedAfter())
        .anyMatch(words -> !Collections.disjoint(words, CONSENTS));
  }

  /**
   * An attestation is no consent here. An owner of a strict plan never writes alone unless it was
   * relaxed, so without that there is nothing to consent to.
   */
  private boolean hasConsentToManagedLoss(OwnershipPeriod old, OwnershipPeriod next) {
    return commandsBefore(next, old.grantedAfter())
            .anyMatch(words -> words.contains("--accept-data-loss"))
        && (history.terms().mode() != ReplicationMode.STRICT
            || commandsBefore(next, 0)
                .anyMatch(words -> words.contains("relax") && !words.contains("0")));
  }

  /** A command from before the plan was last healthy was for another failover. */
  private Stream<List<String>> commandsBefore(OwnershipPeriod next, long earliest) {
    long since = Math.max(earliest, last(history.audits(), next.grantedAfter()));
    return history.commandsIn(new Span(since, grantedBy(next)));
  }

  /** The latest that a grant can have been made. */
  private long grantedBy(OwnershipPeriod period) {
    return Math.min(period.firstAcknowledged(), periods.revokedBy(period.generation()));
  }

  /** When the site that a grant took the plan from was sent the last write that it acknowledged. */
  private long lastWriteBefore(OwnershipPeriod next) {
    return periods.all().stream()
        .filter(
            period ->
                periods.successor(period).filter(it -> it.grant().equals(next.grant())).isPresent())
        .flatMap(period -> period.writes().stream())
        .mapToLong(write -> write.span().start())
        .max()
        .orElse(0);
  }

  private Optional<Audit> firstMiss(Write write) {
    return audits.stream()
        .filter(audit -> audit.at() > write.span().end() && !audit.ids().get(write.id()))
        .findFirst();
  }
}
