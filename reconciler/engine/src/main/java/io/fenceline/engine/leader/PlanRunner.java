package io.fenceline.engine.leader;

import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.HistoryEntry;
import io.fenceline.model.state.PlanState;
import java.util.Collection;
import java.util.HashMap;
import java.util.HashSet;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.ConcurrentSkipListMap;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Decides for each plan whose records or facts have changed, and commits the decision. Each plan
 * has at most one commit in flight. If the result of a commit is unknown, the plan is decided again
 * under the same guards. The transaction is not resent, because the readings behind it may be out
 * of date by then.
 */
final class PlanRunner {
  private static final Logger LOG = LoggerFactory.getLogger(PlanRunner.class);
  private static final int MAX_IN_FLIGHT = 256;

  /** Keeps the leader's heartbeat small. */
  private static final int MAX_HALTS_IN_HEARTBEAT = 100;

  private final LeaderTerm term;
  private final Set<PlanName> urgent = new LinkedHashSet<>();
  private final Set<PlanName> routine = new LinkedHashSet<>();
  private final Set<PlanName> inFlight = new HashSet<>();

  /**
   * Plans that were due for a decision while their commit was in flight. The cause may lie outside
   * their own records, as with a shared device.
   */
  private final Set<PlanName> changedInFlight = new HashSet<>();

  private final Map<PlanName, Long> awaitedRevisions = new HashMap<>();
  private final Map<PlanName, Alarm> alarms = new HashMap<>();
  private final Map<PlanName, String> halted = new ConcurrentSkipListMap<>();
  private final EvacuationManager evacuationManager;
  private boolean scheduled;

  PlanRunner(LeaderTerm term) {
    this.term = term;
    this.evacuationManager = new EvacuationManager(term, this);
  }

  EvacuationManager evacuator() {
    return evacuationManager;
  }

  Optional<String> haltReason(PlanName plan) {
    return Optional.ofNullable(halted.get(plan));
  }

  void reconsider(PlanName plan) {
    urgent.add(plan);
    schedule();
  }

  /** Queues plans behind those that have a request or an operation under way. */
  void reconsiderLater(Collection<PlanName> plans) {
    routine.addAll(plans);
    schedule();
  }

  void reconsiderAll() {
    for (PlanEntry entry : term.mirror().plansAfter(null)) {
      boolean busy =
          !entry.requests().isEmpty() || entry.state().map(PlanState::operation).isPresent();
      (busy ? urgent : routine).add(entry.name());
    }
    reconsiderLater(term.mirror().desiredPlans().plans().keySet());
  }

  Map<PlanName, String> halted() {
    Map<PlanName, String> told = new TreeMap<>();
    halted.entrySet().stream()
        .limit(MAX_HALTS_IN_HEARTBEAT)
        .forEach(halt -> told.put(halt.getKey(), halt.getValue()));
    return told;
  }

  private void schedule() {
    if (!scheduled && inFlight.size() < MAX_IN_FLIGHT && !(urgent.isEmpty() && routine.isEmpty())) {
      scheduled = true;
      term.loop().run(this::decideOne);
    }
  }

  private void decideOne() {
    scheduled = false;
    PlanName plan = (urgent.isEmpty() ? routine : urgent).iterator().next();
    urgent.remove(plan);
    routine.remove(plan);
    try {
      decide(plan);
    } finally {
      schedule();
    }
  }

  private void decide(PlanName plan) {
    if (inFlight.contains(plan)) {
      changedInFlight.add(plan);
      return;
    }
    Alarm alarm =
        alarms.computeIfAbsent(plan, name -> new Alarm(term.loop(), () -> reconsider(name)));
    if (!term.hasCurrentView()) {
      // The end of an outage brings every plan back. But this loop may find the mirror stale just
      // before a heartbeat refreshes it, and then no outage is recorded.
      alarm.set(Heartbeat.INTERVAL.multipliedBy(4));
      return;
    }
    Long awaited = awaitedRevisions.remove(plan);
    if (awaited != null && term.mirror().revision() < awaited) {
      alarm.set(Loop.RETRY_DELAY);
      return;
    }
    PlanEntry entry = term.mirror().plan(plan);
    DecisionTransaction transaction =
        DecisionBuilder.next(term, entry, evacuationManager.writesFor(entry));
    halted.compute(plan, (name, before) -> transaction.halted());
    alarm.cancel();
    if (!transaction.writes().isEmpty()) {
      inFlight.add(plan);
      term.commit(
          transaction.guards(),
          transaction.writes(),
          result -> committed(entry, transaction, result, alarm));
    } else if (transaction.wakeIn() != null) {
      alarm.set(transaction.wakeIn());
    }
  }

  private void committed(
      PlanEntry basis, DecisionTransaction transaction, CommitResult result, Alarm alarm) {
    PlanName plan = basis.name();
    inFlight.remove(plan);
    if (result instanceof CommitResult.Committed committed) {
      awaitedRevisions.put(plan, committed.revision());
      term.ports().observer().decided(plan, transaction.rules());
      for (HistoryEntry entry : transaction.history()) {
        LOG.info("{}: {} {}", plan, entry.event(), entry.message());
        term.ports().observer().recorded(plan, entry);
      }
    }
    boolean overtaken = changedInFlight.remove(plan) && result instanceof CommitResult.Conflict;
    if (result instanceof CommitResult.Unknown
        || (!overtaken && term.mirror().plan(plan).equals(basis))) {
      alarm.set(Loop.RETRY_DELAY);
      schedule();
    } else {
      reconsider(plan);
    }
  }
}
