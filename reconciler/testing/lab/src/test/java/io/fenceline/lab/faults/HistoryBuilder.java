package io.fenceline.lab.faults;

import io.fenceline.lab.faults.Event.Grant.Basis;
import io.fenceline.lab.faults.Event.Lease.Answer;
import io.fenceline.lab.faults.Event.Span;
import io.fenceline.lab.faults.Event.Write.Result;
import java.util.ArrayList;
import java.util.BitSet;
import java.util.List;
import java.util.stream.IntStream;

/**
 * A history written out by hand, in seconds. A request takes one, and a write's id is its start.
 */
final class HistoryBuilder {
  private static final long SECOND = 1_000_000_000L;

  final List<Event> events = new ArrayList<>();

  /**
   * dc1 owns generation 1, and writes at 10 and 11. A failover may lose 30 seconds, or 50 if it is
   * backed, and one older write.
   */
  HistoryBuilder() {
    this(ReplicationMode.MANUAL);
  }

  HistoryBuilder(ReplicationMode mode) {
    add(new Event.Round(1, "by hand", span(0, 200)));
    add(new Event.Terms(mode, time(30), time(20), 200));
    add(new Event.Grant(1, "dc1", Basis.PROVEN));
    lease(5, "witness", "dc1", Answer.ACTIVE, 1).write(10, "dc1").synchronous(11, "dc1");
  }

  /** The revoke comes between then and 3 s later, and the site writes 6 s later. */
  HistoryBuilder handOver(int at, long generation, String to, Basis basis) {
    return add(new Event.Grant(generation, to, basis))
        .lease(at, "witness", "dc1", Answer.INACTIVE, generation - 1)
        .lease(at + 2, "witness", to, Answer.NO_OWNER, generation)
        .lease(at + 4, "witness", to, Answer.ACTIVE, generation)
        .write(at + 6, to);
  }

  HistoryBuilder write(int at, String site) {
    return write(at, site, site, Result.ACKNOWLEDGED);
  }

  HistoryBuilder write(int at, String client, String server, Result result) {
    return add(new Event.Write(at, client, server, false, result, span(at, at + 1)));
  }

  HistoryBuilder synchronous(int at, String site) {
    return add(new Event.Write(at, site, site, true, Result.ACKNOWLEDGED, span(at, at + 1)));
  }

  HistoryBuilder lease(int at, String node, String site, Answer answer, long generation) {
    return add(new Event.Lease(node, site, answer, generation, span(at, at + 1)));
  }

  HistoryBuilder power(int at, String site, boolean on) {
    return add(new Event.Power(site, on, time(at)));
  }

  HistoryBuilder fault(FaultKind kind, String site, int from, int to) {
    return add(new Event.Fault(kind, site, "", span(from, to)));
  }

  HistoryBuilder command(int at, String text, int status) {
    return add(new Event.Command(text, status + " {}", time(at)));
  }

  HistoryBuilder intervention(int at, Event.Intervention.Kind kind, String site) {
    return add(new Event.Intervention(kind, site, time(at)));
  }

  HistoryBuilder audit(int at, String site, long generation, int... missing) {
    BitSet ids = new BitSet();
    ids.set(0, at);
    IntStream.of(missing).forEach(ids::clear);
    return add(new Event.Audit(site, generation, ids, time(at)));
  }

  HistoryBuilder add(Event event) {
    events.add(event);
    return this;
  }

  HistoryChecker checker() {
    return new HistoryChecker(new History(events));
  }

  static Span span(int from, int to) {
    return new Span(time(from), time(to));
  }

  static long time(int seconds) {
    return seconds * SECOND;
  }
}
