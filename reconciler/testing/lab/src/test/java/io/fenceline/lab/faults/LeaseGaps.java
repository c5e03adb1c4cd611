package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Fault;
import io.fenceline.lab.faults.Event.Lease;
import io.fenceline.lab.faults.Event.Power;
import io.fenceline.lab.faults.Event.Span;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.LongStream;
import java.util.stream.Stream;

/** Finds where a node gave no lease answer although only harmless faults were in force. */
record LeaseGaps(History history) {
  /** How long a lease client waits for one node. */
  private static final long MAX_GAP = Duration.ofSeconds(3).toNanos();

  /** Part of a harmless fault, with no other fault since the plan was last healthy. */
  record Undisturbed(Fault fault, Span span) {}

  List<Undisturbed> checked() {
    return history
        .all(Fault.class)
        .filter(fault -> fault.kind().isHarmless())
        .map(this::undisturbed)
        .filter(part -> part.span().end() - part.span().start() > MAX_GAP)
        .toList();
  }

  Stream<Violation> violations() {
    List<String> nodes = history.all(Lease.class).map(Lease::node).distinct().toList();
    return checked().stream()
        .flatMap(part -> nodes.stream().flatMap(node -> firstGap(part, node).stream()));
  }

  private Undisturbed undisturbed(Fault fault) {
    long healthy = History.last(history.audits(), fault.span().start());
    LongStream disturbances =
        LongStream.concat(
            history
                .all(Fault.class)
                .filter(other -> !other.kind().isHarmless() && other.span().end() > healthy)
                .mapToLong(other -> other.span().start()),
            history.all(Power.class).mapToLong(Power::at).filter(at -> at > healthy));
    long end = disturbances.reduce(fault.span().end(), Math::min);
    return new Undisturbed(fault, new Span(fault.span().start(), end));
  }

  private Optional<Violation> firstGap(Undisturbed part, String node) {
    Span span = part.span();
    long[] times =
        LongStream.concat(
                LongStream.of(span.start(), span.end()),
                history.heardFrom(node).filter(span::contains))
            .sorted()
            .toArray();
    for (int i = 1; i < times.length; i++) {
      if (times[i] - times[i - 1] > MAX_GAP) {
        return Optional.of(
            new Violation(
                Violation.Rule.UNANSWERED,
                times[i - 1],
                "node %s knew no lease for %d ms, with no fault but %s at %s"
                    .formatted(
                        node,
                        Duration.ofNanos(times[i] - times[i - 1]).toMillis(),
                        part.fault().kind().label(),
                        part.fault().machine())));
      }
    }
    return Optional.empty();
  }
}
