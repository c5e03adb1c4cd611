package io.fenceline.engine.leader;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.EvacuationManifest;
import io.fenceline.engine.mirror.EvacuationRecords;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.command.OperationId;
import java.time.Duration;
import java.util.ArrayList;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;

/**
 * Keeps an {@link EvacuationRunner} for each evacuation in the store, and deletes evacuations that
 * ended long ago.
 */
final class EvacuationManager {
  private static final Duration SWEEP_EVERY = Duration.ofSeconds(10);
  private static final Duration RETENTION = Duration.ofDays(7);
  private static final Duration DRY_RUN_RETENTION = Duration.ofMinutes(10);

  /** Gives a client that follows an evacuation time to read its result. */
  private static final Duration MIN_RETENTION = Duration.ofMinutes(1);

  private static final int MAX_KEPT = 20;

  /** Limits memory, since every node's mirror holds each kept evacuation's plans. */
  private static final int MAX_PLANS_KEPT = 2 * EvacuationManifest.MAX_PLANS;

  private static final int MAX_DELETES_OF_A_KIND = 60;

  private final LeaderTerm term;
  private final PlanRunner plans;
  private final EvacuationRecords board;
  private final Map<OperationId, EvacuationRunner> runs = new LinkedHashMap<>();
  private List<EvacuationRunner> open = List.of();

  EvacuationManager(LeaderTerm term, PlanRunner plans) {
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
    List<EvacuationRunner> stillOpen = new ArrayList<>();
    for (Seen<Evacuation> head : board.all()) {
      boolean known = runs.containsKey(head.value().id());
      EvacuationRunner run =
          runs.computeIfAbsent(head.value().id(), id -> new EvacuationRunner(term, plans, head));
      boolean isOpen = head.value().state().isOpen();
      if (isOpen) {
        // Real evacuations come first, so that a dry run never delays one.
        stillOpen.add(head.value().order().dryRun() ? stillOpen.size() : 0, run);
      }
      if (isOpen || !known || open.contains(run)) {
        run.reconsider();
      }
    }
    open = stillOpen;
  }

  void plansChanged() {
    open.forEach(EvacuationRunner::reconsider);
  }

  EvacuationWrites writesFor(PlanEntry entry) {
    Optional<EvacuationWrites.PendingRequest> call =
        entry
            .state()
            .flatMap(
                state ->
                    open.stream()
                        .flatMap(run -> run.pendingRequest(entry.name(), state).stream())
                        .findFirst());
    return new EvacuationWrites(board, entry.name(), call.orElse(null));
  }

  private void sweep() {
    List<Transaction.Guard> guards = new ArrayList<>();
    List<Transaction.Write> writes = new ArrayList<>();
    for (Seen<Evacuation> head : pastRetention()) {
      guards.add(head.stored().unchanged());
      writes.add(head.stored().deleted());
    }
    board
        .orphans()
        .limit(MAX_DELETES_OF_A_KIND)
        .forEach(
            record -> {
              // The guard protects a new evacuation, whose pages look orphaned for a moment because
              // the mirror publishes them before its head.
              guards.add(
                  Stored.unchanged(
                      StoreKeys.evacuation(StoreKeys.evacuationOf(record.key())), null));
              writes.add(record.deleted());
            });
    if (writes.isEmpty()) {
      term.loop().after(SWEEP_EVERY, this::sweep);
    } else {
      term.commit(
          guards.stream().distinct().toList(), writes, result -> term.loop().retry(this::sweep));
    }
  }

  private List<Seen<Evacuation>> pastRetention() {
    List<Seen<Evacuation>> outlived = new ArrayList<>();
    int kept = 0;
    int plansKept = 0;
    for (Seen<Evacuation> head : board.all()) {
      Evacuation evacuation = head.value();
      Duration age = term.age(head, evacuation.changed());
      boolean surplus = kept >= MAX_KEPT || plansKept + evacuation.plans() > MAX_PLANS_KEPT;
      Duration keep =
          surplus ? MIN_RETENTION : evacuation.order().dryRun() ? DRY_RUN_RETENTION : RETENTION;
      if (evacuation.state().isOpen() || age.compareTo(keep) < 0) {
        kept++;
        plansKept += evacuation.plans();
      } else if (outlived.size() < MAX_DELETES_OF_A_KIND) {
        outlived.add(head);
      }
    }
    return outlived;
  }
}
