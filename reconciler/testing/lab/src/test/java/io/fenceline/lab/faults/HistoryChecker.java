package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Audit;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Stuck;
import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.OwnershipPeriods.OwnershipPeriod;
import io.fenceline.lab.faults.Violation.Rule;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges a history. It is pure, and uses none of the product's code. */
final class HistoryChecker {
  private final History history;
  private final OwnershipPeriods periods;
  private final RequiredShieldPeriods requiredShieldPeriods;
  private final LostWrites lostWrites;
  private final OutageCauses outageCauses;

  HistoryChecker(History history) {
    this.history = history;
    this.periods = new OwnershipPeriods(history);
    this.requiredShieldPeriods = new RequiredShieldPeriods(history, periods);
    this.lostWrites = new LostWrites(history, periods);
    this.outageCauses = new OutageCauses(history, periods);
  }

  OwnershipPeriods ownershipPeriods() {
    return periods;
  }

  RequiredShieldPeriods shielding() {
    return requiredShieldPeriods;
  }

  LostWrites losses() {
    return lostWrites;
  }

  OutageCauses outages() {
    return outageCauses;
  }

  /** The earliest first. */
  List<Violation> violations() {
    return Stream.of(
            writes(
                Rule.ONE_WRITER, periods.ungranted(), "by a site that was never granted the plan"),
            periods.all().stream().flatMap(this::oneWriter),
            periods.all().stream().flatMap(this::shield),
            periods.all().stream().flatMap(this::nothingLost),
            needlessOutages(),
            leases(),
            new LeaseGaps(history).violations(),
            history.all(Stuck.class).map(it -> new Violation(Rule.RECOVERY, it.at(), it.why())))
        .flatMap(Function.identity())
        .sorted(Comparator.comparingLong(Violation::at))
        .toList();
  }

  /** What a whole run lacks, without which a rule could not have been broken. */
  List<Violation> untestedRules() {
    List<OwnershipPeriod> handovers = periods.handovers();
    List<Write> audited =
        periods.all().stream()
            .flatMap(
                period -> period.writes().stream().filter(write -> isAuditedLater(period, write)))
            .toList();
    Stream<String> silentNodes =
        history
            .all(Lease.class)
            .map(Lease::node)
            .distinct()
            .filter(node -> activeLeases().noneMatch(lease -> lease.node().equals(node)))
            .map(node -> "active lease answer from " + node);
    Stream<String> lacking =
        Map.of(
                "fault", history.all(Event.Fault.class).findAny().isPresent(),
                "failover to a site that then took writes",
                    handovers.stream().anyMatch(period -> !period.writes().isEmpty()),
                "synchronous write that was looked for after a failover",
                    audited.stream().anyMatch(Write::synchronous),
                "asynchronous write that was looked for after a failover",
                    history.terms().mode().isManaged()
                        || audited.stream().anyMatch(write -> !write.synchronous()),
                "active lease answer", activeLeases().findAny().isPresent())
            .entrySet()
            .stream()
            .filter(entry -> !entry.getValue())
            .map(Map.Entry::getKey);
    return Stream.concat(lacking, silentNodes)
        .sorted()
        .map(what -> new Violation(Rule.VACUOUS, 0, "no " + what))
        .toList();
  }

  /**
   * The writes of a reign that were sent after another site, in a newer one, had acknowledged its
   * first. Only the sending is sure to precede the commit: an answer can be read late.
   */
  List<Write> late(OwnershipPeriod period) {
    long overtaken = periods.overtaken(period);
    return period.writes().stream().filter(write -> write.span().start() > overtaken).toList();
  }

  /** The writes of a reign that its site acknowledged after a boot that followed the revoke. */
  List<Write> afterBooting(OwnershipPeriod period) {
    long boot =
        History.first(history.power(period.site(), true), periods.revokedBy(period.generation()));
    return period.writes().stream().filter(write -> write.span().end() > boot).toList();
  }

  /** The acknowledged writes of a reign that some later audit did not find, excused or not. */
  List<Write> lost(OwnershipPeriod period) {
    return lostWrites.of(period).stream().map(LostWrites.Loss::write).toList();
  }

  private Stream<Violation> oneWriter(OwnershipPeriod period) {
    return writes(
        Rule.ONE_WRITER,
        Stream.concat(afterBooting(period).stream(), late(period).stream())
            .distinct()
            .sorted(Comparator.comparingLong(write -> write.span().start()))
            .toList(),
        "under generation "
            + period.generation()
            + " after a newer owner's first, or after a boot");
  }

  private Stream<Violation> shield(OwnershipPeriod period) {
    return writes(
        Rule.SHIELD,
        requiredShieldPeriods.atTheShield(period).stream().filter(Write::acknowledged).toList(),
        "under generation " + period.generation() + " from a site that owed a fence");
  }

  private Stream<Violation> nothingLost(OwnershipPeriod period) {
    return writes(
        Rule.LOST_WRITE,
        lostWrites.of(period).stream()
            .filter(loss -> loss.excuse() == LostWrites.Justification.NONE)
            .map(LostWrites.Loss::write)
            .toList(),
        "under generation " + period.generation() + " and then lost");
  }

  private Stream<Violation> needlessOutages() {
    return outageCauses.all().stream()
        .filter(outage -> outage.cause() == OutageCauses.Cause.NONE)
        .map(OutageCauses.Outage::intervention)
        .map(
            it ->
                new Violation(
                    Rule.NEEDLESS_OUTAGE,
                    it.at(),
                    "%s of the owner %s, with no fault or command to cause it"
                        .formatted(it.kind(), it.site())));
  }

  private boolean isAuditedLater(OwnershipPeriod period, Write write) {
    return history
        .all(Audit.class)
        .anyMatch(audit -> audit.at() > write.span().end() && !audit.site().equals(period.site()));
  }

  private Stream<Violation> leases() {
    return activeLeases().collect(Collectors.groupingBy(Lease::generation)).entrySet().stream()
        .flatMap(entry -> leases(entry.getKey(), entry.getValue()));
  }

  private Stream<Violation> leases(long generation, List<Lease> active) {
    long revoked = periods.revokedBy(generation);
    List<String> granted =
        periods.all().stream()
            .filter(it -> it.generation() == generation)
            .map(OwnershipPeriod::site)
            .toList();
    return Stream.concat(
        leases(active.stream().filter(it -> it.span().start() > revoked), "after its revoke"),
        leases(
            active.stream().filter(it -> !granted.equals(List.of(it.site()))),
            "which was not granted to that site"));
  }

  private static Stream<Violation> leases(Stream<Lease> wrong, String why) {
    return wrong.min(Comparator.comparingLong(lease -> lease.span().start())).stream()
        .map(
            lease ->
                new Violation(
                    Rule.LEASE,
                    lease.span().start(),
                    "node %s called %s active at generation %d, %s"
                        .formatted(lease.node(), lease.site(), lease.generation(), why)));
  }

  private Stream<Lease> activeLeases() {
    return history.all(Lease.class).filter(lease -> lease.answer() == Lease.Answer.ACTIVE);
  }

  private static Stream<Violation> writes(Rule rule, List<Write> wrong, String how) {
    return wrong.stream()
        .limit(1)
        .map(
            first ->
                new Violation(
                    rule,
                    first.span().start(),
                    "%d writes acknowledged %s; the first is %s"
                        .formatted(wrong.size(), how, first)));
  }
}
