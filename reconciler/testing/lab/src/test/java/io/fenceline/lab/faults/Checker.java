package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Audit;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Stuck;
import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.Reigns.Reign;
import io.fenceline.lab.faults.Violation.Rule;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.function.Function;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Judges a history. It is pure, and uses none of the product's code. */
final class Checker {
  private final History history;
  private final Reigns reigns;
  private final Shielding shielding;
  private final Losses losses;
  private final Outages outages;

  Checker(History history) {
    this.history = history;
    this.reigns = new Reigns(history);
    this.shielding = new Shielding(history, reigns);
    this.losses = new Losses(history, reigns);
    this.outages = new Outages(history, reigns);
  }

  Reigns reigns() {
    return reigns;
  }

  Shielding shielding() {
    return shielding;
  }

  Losses losses() {
    return losses;
  }

  Outages outages() {
    return outages;
  }

  /** The earliest first. */
  List<Violation> violations() {
    return Stream.of(
            writes(
                Rule.ONE_WRITER, reigns.ungranted(), "by a site that was never granted the plan"),
            reigns.all().stream().flatMap(this::oneWriter),
            reigns.all().stream().flatMap(this::shield),
            reigns.all().stream().flatMap(this::nothingLost),
            needlessOutages(),
            leases(),
            history.all(Stuck.class).map(it -> new Violation(Rule.RECOVERY, it.at(), it.why())))
        .flatMap(Function.identity())
        .sorted(Comparator.comparingLong(Violation::at))
        .toList();
  }

  /** What a whole run lacks, without which a rule could not have been broken. */
  List<Violation> vacuities() {
    List<Reign> handovers = reigns.handovers();
    List<Write> audited =
        reigns.all().stream()
            .flatMap(reign -> reign.writes().stream().filter(write -> isAuditedLater(reign, write)))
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
                    handovers.stream().anyMatch(reign -> !reign.writes().isEmpty()),
                "synchronous write that was looked for after a failover",
                    audited.stream().anyMatch(Write::synchronous),
                "asynchronous write that was looked for after a failover",
                    audited.stream().anyMatch(write -> !write.synchronous()),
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
  List<Write> late(Reign reign) {
    long overtaken = reigns.overtaken(reign);
    return reign.writes().stream().filter(write -> write.span().start() > overtaken).toList();
  }

  /** The writes of a reign that its site acknowledged after a boot that followed the revoke. */
  List<Write> afterBooting(Reign reign) {
    long boot =
        History.first(history.power(reign.site(), true), reigns.revokedBy(reign.generation()));
    return reign.writes().stream().filter(write -> write.span().end() > boot).toList();
  }

  /** The acknowledged writes of a reign that some later audit did not find, excused or not. */
  List<Write> lost(Reign reign) {
    return losses.of(reign).stream().map(Losses.Loss::write).toList();
  }

  private Stream<Violation> oneWriter(Reign reign) {
    return writes(
        Rule.ONE_WRITER,
        Stream.concat(afterBooting(reign).stream(), late(reign).stream())
            .distinct()
            .sorted(Comparator.comparingLong(write -> write.span().start()))
            .toList(),
        "under generation " + reign.generation() + " after a newer owner's first, or after a boot");
  }

  private Stream<Violation> shield(Reign reign) {
    return writes(
        Rule.SHIELD,
        shielding.atTheShield(reign).stream().filter(Write::acknowledged).toList(),
        "under generation " + reign.generation() + " from a site that owed a fence");
  }

  private Stream<Violation> nothingLost(Reign reign) {
    return writes(
        Rule.LOST_WRITE,
        losses.of(reign).stream()
            .filter(loss -> loss.excuse() == Losses.Excuse.NONE)
            .map(Losses.Loss::write)
            .toList(),
        "under generation " + reign.generation() + " and then lost");
  }

  private Stream<Violation> needlessOutages() {
    return outages.all().stream()
        .filter(outage -> outage.cause() == Outages.Cause.NONE)
        .map(Outages.Outage::intervention)
        .map(
            it ->
                new Violation(
                    Rule.NEEDLESS_OUTAGE,
                    it.at(),
                    "%s of the owner %s, with no fault or command to cause it"
                        .formatted(it.kind(), it.site())));
  }

  private boolean isAuditedLater(Reign reign, Write write) {
    return history
        .all(Audit.class)
        .anyMatch(audit -> audit.at() > write.span().end() && !audit.site().equals(reign.site()));
  }

  private Stream<Violation> leases() {
    return activeLeases().collect(Collectors.groupingBy(Lease::generation)).entrySet().stream()
        .flatMap(entry -> leases(entry.getKey(), entry.getValue()));
  }

  private Stream<Violation> leases(long generation, List<Lease> active) {
    long revoked = reigns.revokedBy(generation);
    List<String> granted =
        reigns.all().stream().filter(it -> it.generation() == generation).map(Reign::site).toList();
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
