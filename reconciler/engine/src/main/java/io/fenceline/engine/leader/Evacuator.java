package io.fenceline.engine.leader;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Manifest;
import io.fenceline.engine.mirror.EvacuationBoard;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/** Keeps a run for each evacuation in the store, and deletes the old ones. */
final class Evacuator {
  private static final Duration SWEEP_EVERY = Duration.ofSeconds(10);
  private static final Duration KEEP = Duration.ofDays(7);
  private static final Duration KEEP_DRY_RUN = Duration.ofMinutes(10);

  /** Time for whoever is watching to read the result. */
  private static final Duration KEEP_AT_LEAST = Duration.ofMinutes(1);

  private static final int MOST_KEPT = 20;

  /** Every node has them in memory. */
  private static final int MOST_PLANS_KEPT = 2 * Manifest.MAX_PLANS;

  private static final int BATCH = 60;

  private final Term term;
  private final PlanRunner plans;
  private final EvacuationBoard board;
  private final Map<OperationId, EvacuationRun> runs = new LinkedHashMap<>();
  private List<EvacuationRun> open = List.of();

  Evacuator(Term term, PlanRunner plans) {
    this.term = term;
    this.plans = plans;
    this.board = term.mirror().evacuations();
  }

  void start() {
    recordsChanged();
    term.loop().after(SWEEP_EVERY, this::sweep);
  }

  void recordsChanged() {
    runs.keySet().removeIf(id -> board.find(id).isEmpty());
    List<EvacuationRun> stillOpen = new ArrayList<>();
    for (Seen<Evacuation> head : board.all()) {
      boolean known = runs.containsKey(head.value().id());
      EvacuationRun run =
          runs.computeIfAbsent(head.value().id(), id -> new EvacuationRun(term, plans, head));
      boolean isOpen = head.value().state().isOpen();
      if (isOpen) {
        // A dry run never keeps the real thing waiting.
        stillOpen.add(head.value().order().dryRun() ? stillOpen.size() : 0, run);
      }
      if (isOpen || !known || open.contains(run)) {
        run.reconsider();
      }
    }
    open = stillOpen;
  }

  void plansChanged() {
    open.forEach(EvacuationRun::reconsider);
  }

  Escort escort(PlanEntry entry) {
    Optional<Escort.Call> call =
        entry
            .state()
            .flatMap(
                state ->
                    open.stream()
                        .flatMap(run -> run.call(entry.name(), state).stream())
                        .findFirst());
    return new Escort(board, entry.name(), call.orElse(null));
  }

  private void sweep() {
    List<Transaction.Guard> guards = new ArrayList<>();
    List<Transaction.Write> writes = new ArrayList<>();
    for (Seen<Evacuation> head : outlived()) {
      guards.add(head.stored().unchanged());
      writes.add(head.stored().deleted());
    }
    board
        .leftovers()
        .limit(BATCH)
        .forEach(
            record -> {
              // The mirror shows a new evacuation's pages just before its head.
              guards.add(Stored.unchanged(Keys.evacuation(Keys.evacuationOf(record.key())), null));
              writes.add(record.deleted());
            });
    if (writes.isEmpty()) {
      term.loop().after(SWEEP_EVERY, this::sweep);
    } else {
      term.commit(
          guards.stream().distinct().toList(), writes, result -> term.loop().retry(this::sweep));
    }
  }

  private List<Seen<Evacuation>> outlived() {
    List<Seen<Evacuation>> outlived = new ArrayList<>();
    int kept = 0;
    int plansKept = 0;
    for (Seen<Evacuation> head : board.all()) {
      Evacuation evacuation = head.value();
      Duration age = term.age(head, evacuation.changed());
      boolean surplus = kept >= MOST_KEPT || plansKept + evacuation.plans() > MOST_PLANS_KEPT;
      Duration keep = surplus ? KEEP_AT_LEAST : evacuation.order().dryRun() ? KEEP_DRY_RUN : KEEP;
      if (evacuation.state().isOpen() || age.compareTo(keep) < 0) {
        kept++;
        plansKept += evacuation.plans();
      } else if (outlived.size() < BATCH) {
        outlived.add(head);
      }
    }
    return outlived;
  }
}
