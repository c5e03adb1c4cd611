package io.fenceline.engine.leader;

import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Duration;
import java.util.HashMap;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/**
 * Deletes each plan's oldest history for the {@link Housekeeper}, a page at a time. A tick has at
 * most one history record, so a plan's history is not read until its tick has risen far enough for
 * it to be over the limit.
 */
final class HistoryTrimmer {
  private static final int PAGE_SIZE = 100;
  private static final Duration PAUSE_BETWEEN_PAGES = Duration.ofMillis(50);

  /** A history may exceed its limit by a tenth before it is trimmed. */
  private static final int SLACK_DIVISOR = 10;

  private static final Count UNCOUNTED = new Count(Tick.ZERO, 0, false);

  private final LeaderTerm term;
  private final HousekeepingConfig housekeeping;
  private final Map<PlanName, Count> counts = new HashMap<>();
  private boolean busy;

  /**
   * How many history records a plan had at a tick.
   *
   * @param frozen whether it was frozen then, in which case a restore may since have added records
   *     at earlier ticks
   */
  private record Count(Tick asOf, long records, boolean frozen) {}

  HistoryTrimmer(LeaderTerm term, HousekeepingConfig housekeeping) {
    this.term = term;
    this.housekeeping = housekeeping;
  }

  void trim() {
    if (busy) {
      return;
    }
    List<PlanState> plans =
        term.mirror().plansAfter(null).stream().flatMap(entry -> entry.state().stream()).toList();
    int keep = housekeeping.historyRecordsPerPlan(plans.size());
    trimNextPlan(plans.stream().filter(state -> mayBeOver(state, keep)).toList().iterator(), keep);
  }

  private boolean mayBeOver(PlanState state, int keep) {
    Count count = counts.getOrDefault(state.plan().name(), UNCOUNTED);
    if (state.tick().isBefore(count.asOf) || (count.frozen && state.phase() != Phase.FROZEN)) {
      count = UNCOUNTED;
    }
    return count.records + state.tick().value() - count.asOf.value() > keep + keep / SLACK_DIVISOR;
  }

  private void trimNextPlan(Iterator<PlanState> due, int keep) {
    busy = due.hasNext();
    if (busy) {
      trimPage(due.next(), null, 0, keep, () -> trimNextPlan(due, keep));
    }
  }

  // Any failure ends this round. The next round finds the plan still over its limit.
  private void trimPage(
      PlanState state, @Nullable String after, long kept, int keep, Runnable then) {
    PlanName plan = state.plan().name();
    term.loop()
        .when(
            term.ports().store().scan(StoreKeys.history(plan), after, PAGE_SIZE, 0),
            page -> {
              List<Store.Entry> entries = page.entries();
              long total = Math.min(keep, kept + entries.size());
              List<Store.Entry> old = entries.subList((int) (total - kept), entries.size());
              Runnable rest =
                  () -> {
                    if (page.more()) {
                      trimPage(state, page.lastKey(), total, keep, then);
                    } else {
                      counts.put(
                          plan, new Count(state.tick(), total, state.phase() == Phase.FROZEN));
                      then.run();
                    }
                  };
              delete(old, () -> term.loop().after(PAUSE_BETWEEN_PAGES, rest));
            },
            cause -> busy = false);
  }

  private void delete(List<Store.Entry> old, Runnable then) {
    if (old.isEmpty()) {
      then.run();
      return;
    }
    term.commit(
        old.stream()
            .<Transaction.Guard>map(
                entry -> new Transaction.RevisionIs(entry.key(), entry.revision()))
            .toList(),
        old.stream().map(entry -> new Transaction.Write(entry.key(), null)).toList(),
        result -> {
          if (result instanceof CommitResult.Committed) {
            then.run();
          } else {
            busy = false;
          }
        });
  }
}
