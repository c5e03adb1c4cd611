package io.fenceline.engine.leader;

import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import java.time.Duration;
import java.util.List;
import java.util.stream.Stream;

/** Deletes the replies and node queries that nobody is waiting for any more. */
final class ReplySweeper {
  private static final Duration KEEP = Duration.ofSeconds(60);
  private static final Duration EVERY = Duration.ofSeconds(10);
  private static final int BATCH = 100;

  private final LeaderTerm term;

  ReplySweeper(LeaderTerm term) {
    this.term = term;
  }

  void sweep() {
    List<Transaction.Write> old =
        Stream.<Seen<?>>concat(term.mirror().replies().stream(), term.mirror().queries().all())
            .filter(reply -> term.loop().since(reply.at()).compareTo(KEEP) > 0)
            .limit(BATCH)
            .map(reply -> reply.stored().deleted())
            .toList();
    if (old.isEmpty()) {
      term.loop().after(EVERY, this::sweep);
    } else {
      term.commit(List.of(), old, result -> term.loop().retry(this::sweep));
    }
  }
}
