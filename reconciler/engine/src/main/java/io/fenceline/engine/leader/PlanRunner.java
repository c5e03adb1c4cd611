package io.fenceline.engine.leader;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.HistoryEntry;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.records.Report;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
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
 * Decides for each plan whose records or circumstances have changed, with one commit in flight per
 * plan. A commit of unknown fate is not resent but decided afresh, under the same guards: by then
 * its readings may be old.
 */
final class PlanRunner {
  private static final Logger LOG = LoggerFactory.getLogger(PlanRunner.class);
  private static final int MAX_IN_FLIGHT = 256;

  /** Keeps a report small. */
  private static final int MAX_HALTS_TOLD = 100;

  private final Term term;
  private final Set<PlanName> changed = new LinkedHashSet<>();
  private final Set<PlanName> routine = new LinkedHashSet<>();
  private final Set<PlanName> inFlight = new HashSet<>();

  /** Asked for while in flight, perhaps for a change that is not in their own records. */
  private final Set<PlanName> missed = new HashSet<>();

  private final Map<PlanName, Long> awaitedRevisions = new HashMap<>();
  private final Map<PlanName, Alarm> alarms = new HashMap<>();
  private final Map<PlanName, String> halted = new ConcurrentSkipListMap<>();
  private final Evacuator evacuator;
  private boolean scheduled;

  PlanRunner(Term term) {
    this.term = term;
    this.evacuator = new Evacuator(term, this);
  }

  Evacuator evacuator() {
    return evacuator;
  }

  Optional<String> whyHalted(PlanName plan) {
    return Optional.ofNullable(halted.get(plan));
  }

  void reconsider(PlanName plan) {
    changed.add(plan);
    schedule();
  }

  /** These wait behind plans that are in the middle of something. */
  void reconsiderLater(Collection<PlanName> plans) {
    routine.addAll(plans);
    schedule();
  }

  void reconsiderAll() {
    for (PlanEntry entry : term.mirror().plansAfter(null)) {
      boolean busy =
          !entry.requests().isEmpty() || entry.state().map(PlanState::operation).isPresent();
      (busy ? changed : routine).add(entry.name());
    }
    reconsiderLater(term.mirror().content().plans().keySet());
  }

  Map<PlanName, String> halted() {
    Map<PlanName, String> told = new TreeMap<>();
    halted.entrySet().stream()
        .limit(MAX_HALTS_TOLD)
        .forEach(halt -> told.put(halt.getKey(), halt.getValue()));
    return told;
  }

  private void schedule() {
    if (!scheduled
        && inFlight.size() < MAX_IN_FLIGHT
        && !(changed.isEmpty() && routine.isEmpty())) {
      scheduled = true;
      term.loop().run(this::decideOne);
    }
  }

  private void decideOne() {
    scheduled = false;
    PlanName plan = (changed.isEmpty() ? routine : changed).iterator().next();
    changed.remove(plan);
    routine.remove(plan);
    try {
      decide(plan);
    } finally {
      schedule();
    }
  }

  private void decide(PlanName plan) {
    if (inFlight.contains(plan)) {
      missed.add(plan);
      return;
    }
    Alarm alarm =
        alarms.computeIfAbsent(plan, name -> new Alarm(term.loop(), () -> reconsider(name)));
    if (!term.hasCurrentView()) {
      // The end of a break brings every plan back, but this loop may have seen one that never was.
      alarm.set(Report.INTERVAL.multipliedBy(4));
      return;
    }
    Long awaited = awaitedRevisions.remove(plan);
    if (awaited != null && term.mirror().revision() < awaited) {
      alarm.set(Loop.RETRY);
      return;
    }
    PlanEntry entry = term.mirror().plan(plan);
    Step step = Steps.next(term, entry, evacuator.escort(entry));
    halted.compute(plan, (name, before) -> step.halted());
    alarm.cancel();
    if (!step.writes().isEmpty()) {
      inFlight.add(plan);
      term.commit(step.guards(), step.writes(), result -> committed(entry, step, result, alarm));
    } else if (step.wakeIn() != null) {
      alarm.set(step.wakeIn());
    }
  }

  private void committed(PlanEntry basis, Step step, CommitResult result, Alarm alarm) {
    PlanName plan = basis.name();
    inFlight.remove(plan);
    if (result instanceof CommitResult.Committed committed) {
      awaitedRevisions.put(plan, committed.revision());
      term.ports().observer().decided(plan, step.rules());
      for (HistoryEntry entry : step.history()) {
        LOG.info("{}: {} {}", plan, entry.event(), entry.message());
        term.ports().observer().recorded(plan, entry);
      }
    }
    boolean overtaken = missed.remove(plan) && result instanceof CommitResult.Conflict;
    if (result instanceof CommitResult.Unknown
        || (!overtaken && term.mirror().plan(plan).equals(basis))) {
      alarm.set(Loop.RETRY);
      schedule();
    } else {
      reconsider(plan);
    }
  }
}
