package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Audit;
import io.fenceline.lab.faults.Event.Command;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Power;
import io.fenceline.lab.faults.Event.Span;
import io.fenceline.lab.faults.Event.Terms;
import java.util.List;
import java.util.Map;
import java.util.stream.Collectors;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** All that was recorded in a run, in no particular order. */
final class History {
  private final Map<Class<?>, List<Event>> byType;

  History(List<Event> events) {
    byType = events.stream().collect(Collectors.groupingBy(Event::getClass));
  }

  <T extends Event> Stream<T> all(Class<T> type) {
    return byType.getOrDefault(type, List.of()).stream().map(type::cast);
  }

  /** A history that has none allows no loss. */
  Terms terms() {
    return all(Terms.class).findFirst().orElse(new Terms(ReplicationMode.MANUAL, 0, 0, 0));
  }

  /** When a machine was about to boot, or had just halted. */
  LongStream power(String machine, boolean on) {
    return all(Power.class)
        .filter(power -> power.on() == on && power.machine().equals(machine))
        .mapToLong(Power::at);
  }

  /** When the plan was found healthy. */
  LongStream audits() {
    return all(Audit.class).mapToLong(Audit::at);
  }

  /** When each request was sent that a node answered with a current view of the store. */
  LongStream heardFrom(String node) {
    return all(Lease.class)
        .filter(lease -> lease.node().equals(node) && lease.answer() != Lease.Answer.UNKNOWN)
        .mapToLong(lease -> lease.span().start());
  }

  /** The words of each command that was sent in a span, and not refused. */
  Stream<List<String>> commandsIn(Span span) {
    return all(Command.class)
        .filter(command -> span.contains(command.at()) && !command.wasRefused())
        .map(command -> List.of(command.text().split(" ", -1)));
  }

  /** 0 if there is none. */
  static long last(LongStream times, long before) {
    return times.filter(time -> time < before).max().orElse(0);
  }

  /** {@link OwnershipPeriods#NEVER} if there is none. */
  static long first(LongStream times, long after) {
    return times.filter(time -> time > after).min().orElse(OwnershipPeriods.NEVER);
  }
}
