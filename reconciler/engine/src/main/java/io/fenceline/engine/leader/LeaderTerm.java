package io.fenceline.engine.leader;

import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Ports;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.time.Instant;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * What the leader's classes share during one term.
 *
 * @param guard holds until another leader is elected, and guards every commit
 * @param loop is shut when this node learns that it no longer leads
 */
record LeaderTerm(Transaction.Guard guard, Ports ports, Loop loop, Mirror mirror) {

  boolean hasCurrentView() {
    return mirror.members().connectivity().isCurrent(loop.now());
  }

  /**
   * A lower bound on a record's age. For a record that a scan found, it relies on the wall-clock
   * time written in the record. Clocks can be wrong, so use it only to expire things, never to
   * start them.
   */
  Duration age(Seen<?> record, Instant written) {
    Duration watched = loop.since(record.at());
    return record.stored().revision() > mirror.lastScan().revision()
        ? watched
        : Collections.max(List.of(watched, Duration.between(written, loop.wallClock())));
  }

  void commit(
      List<Transaction.Guard> guards, List<Transaction.Write> writes, Consumer<CommitResult> then) {
    loop.when(
        ports
            .store()
            .commit(
                new Transaction(Stream.concat(Stream.of(guard), guards.stream()).toList(), writes)),
        then);
  }
}
