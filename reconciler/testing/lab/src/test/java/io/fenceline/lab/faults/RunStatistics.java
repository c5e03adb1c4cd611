package io.fenceline.lab.faults;

import static java.util.stream.Collectors.counting;
import static java.util.stream.Collectors.groupingBy;
import static java.util.stream.Collectors.joining;

import io.fenceline.lab.faults.Event.Command;
import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Power;
import io.fenceline.lab.faults.Event.Round;
import io.fenceline.lab.faults.Event.Write;
import io.fenceline.lab.faults.LostWrites.Justification;
import io.fenceline.lab.faults.OwnershipPeriods.OwnershipPeriod;
import java.util.List;
import java.util.Locale;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Function;
import java.util.stream.Stream;

/** A run in numbers, with how often each rule was put to the test. */
record RunStatistics(History history, HistoryChecker checker) {
  String text(List<Violation> violations) {
    List<Fault> faults = history.all(Fault.class).toList();
    List<OwnershipPeriod> handovers = checker.ownershipPeriods().handovers();
    long end = history.all(Round.class).mapToLong(round -> round.span().end()).max().orElse(0);
    return String.join(
            "\n",
            "replication: " + history.terms().mode().label(),
            "seconds: " + Math.round(end / 1e9),
            "rounds: " + history.all(Round.class).count(),
            tally("faults", faults.stream(), fault -> fault.kind().label()),
            "faults that overlapped another: "
                + faults.stream().filter(it -> overlaps(it, faults)).count(),
            tally(
                "faults that struck during an operation",
                faults.stream().filter(it -> !it.during().isEmpty()),
                Fault::during),
            tally(
                "failovers to the other site",
                handovers.stream(),
                period -> period.grant().basis()),
            "promotions of the last owner: "
                + Math.max(0, checker.ownershipPeriods().all().size() - handovers.size() - 1),
            tally("writes", history.all(Write.class), Write::result),
            tally(
                "acknowledged writes",
                inOwnershipPeriods(OwnershipPeriod::writes),
                RunStatistics::mode),
            tally(
                "acknowledged writes lost", inOwnershipPeriods(checker::lost), RunStatistics::mode),
            tally(
                "writes acknowledged by an old owner after a newer one's first",
                inOwnershipPeriods(checker::late),
                RunStatistics::mode),
            tally(
                "writes acknowledged by an old owner after it booted",
                inOwnershipPeriods(checker::afterBooting),
                RunStatistics::mode),
            "boots of a site's host: "
                + history
                    .all(Power.class)
                    .filter(it -> it.on() && !it.machine().equals("witness"))
                    .count(),
            tally(
                "automatic failovers, power-offs and self-fences of an owner",
                checker.outages().all().stream(),
                outage -> outage.intervention().kind()),
            tally("their causes", checker.outages().all().stream(), OutageCauses.Outage::cause),
            tally(
                "writes that a shield had to turn away",
                inOwnershipPeriods(checker.shielding()::atTheShield),
                Write::result),
            tally("lease requests", history.all(Lease.class), Lease::answer),
            tally(
                "harmless faults during which every node had to answer",
                new LeaseGaps(history).checked().stream(),
                part -> part.fault().kind()),
            tally("operator's acts", history.all(Command.class), RunStatistics::verb),
            "waived, lost writes within the plan's limits: "
                + excused(Justification.WITHIN_THE_LIMITS),
            "waived, lost writes beyond the limits, with consent: "
                + excused(Justification.CONSENT),
            tally(
                "waived, writes at a shield after a flush or a boot",
                inOwnershipPeriods(checker.shielding()::inGaps),
                Write::result),
            "violations: " + violations.size())
        + violations.stream().map(violation -> "\n  " + violation).collect(joining())
        + "\n";
  }

  private long excused(Justification justification) {
    return inOwnershipPeriods(checker.losses()::of)
        .filter(loss -> loss.excuse() == justification)
        .count();
  }

  private <T> Stream<T> inOwnershipPeriods(Function<OwnershipPeriod, List<T>> which) {
    return checker.ownershipPeriods().all().stream()
        .flatMap(period -> which.apply(period).stream());
  }

  private static boolean overlaps(Fault fault, List<Fault> all) {
    return all.stream()
        .anyMatch(other -> !other.equals(fault) && other.span().overlaps(fault.span()));
  }

  private static String mode(Write write) {
    return write.synchronous() ? "synchronous" : "asynchronous";
  }

  private static String verb(Command command) {
    return command.text().replaceFirst(" (--|(at )?dc|witness).*", "");
  }

  private static <T> String tally(String title, Stream<T> items, Function<T, Object> kind) {
    Map<String, Long> counts =
        items.collect(
            groupingBy(
                item -> kind.apply(item).toString().toLowerCase(Locale.ROOT).replace('_', ' '),
                TreeMap::new,
                counting()));
    return title
        + ": "
        + counts.values().stream().mapToLong(Long::longValue).sum()
        + (counts.isEmpty()
            ? ""
            : counts.entrySet().stream()
                .map(it -> it.getKey() + " " + it.getValue())
                .collect(joining(", ", " (", ")")));
  }
}
