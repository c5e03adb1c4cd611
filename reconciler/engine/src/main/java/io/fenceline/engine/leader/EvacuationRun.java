package io.fenceline.engine.leader;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Seconds;
import io.fenceline.core.evacuation.Dispatcher;
import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.Evacuee;
import io.fenceline.core.evacuation.Manifest;
import io.fenceline.core.evacuation.Round;
import io.fenceline.core.evacuation.Scene;
import io.fenceline.core.evacuation.Summons;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Phase;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.mirror.EvacuationBoard;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Codec;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.Collections;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Optional;
import java.util.Set;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/** Drives one evacuation for one term, with one commit of its own in flight. */
final class EvacuationRun {
  private static final Logger LOG = LoggerFactory.getLogger(EvacuationRun.class);
  private static final int BATCH = 100;
  private static final Duration IDLE_PACE = Duration.ofSeconds(1);

  /** A round looks at every plan, so rounds are spaced to leave the loop to the decisions. */
  private static final Duration PACE_PER_PLAN = Duration.ofNanos(100_000);

  private final Term term;
  private final PlanRunner plans;
  private final EvacuationBoard board;
  private final OperationId id;
  private final Manifest manifest;
  private final Alarm alarm;
  private Map<PlanName, Summons> summonses = Map.of();
  private Map<PlanName, Stored<Evacuee>> basis = Map.of();
  private Set<PlanName> turns = Set.of();
  private long headRevision;
  private Duration lastRunning;
  private boolean soon;
  private boolean writing;
  private long awaitedRevision;

  EvacuationRun(Term term, PlanRunner plans, Seen<Evacuation> head) {
    this.term = term;
    this.plans = plans;
    this.board = term.mirror().evacuations();
    this.id = head.value().id();
    this.manifest = board.manifest(id);
    this.alarm = new Alarm(term.loop(), this::round);
    Duration idle = term.age(head, head.value().changed());
    if (head.value().state() == State.RUNNING) {
      for (Seen<Evacuee> record : board.evacuees(id).values()) {
        idle = Collections.min(List.of(idle, term.age(record, record.value().since())));
      }
    }
    this.lastRunning = term.loop().now().minus(idle);
  }

  void reconsider() {
    if (!soon) {
      soon = true;
      alarm.set(PACE_PER_PLAN.multipliedBy(manifest.lines().size()));
    }
  }

  /** What it asks of a plan, if all that this rested on still stands. */
  Optional<Escort.Call> call(PlanName plan, PlanState state) {
    Summons summons = summonses.get(plan);
    Seen<Evacuation> head = summons == null ? null : board.find(id).orElse(null);
    if (summons == null
        || head == null
        || head.stored().revision() != headRevision
        || mustWait(head)
        || expiry().isPresent()) {
      return Optional.empty();
    }
    Seen<Evacuee> now = board.evacuees(id).get(plan);
    Stored<Evacuee> record = now == null ? null : now.stored();
    return Objects.equals(record, basis.get(plan))
        ? summons
            .request(head.value(), state)
            .map(request -> new Escort.Call(summons, request, head.stored(), record))
        : Optional.empty();
  }

  private void round() {
    soon = false;
    Seen<Evacuation> head = board.find(id).orElse(null);
    if (head == null) {
      return;
    }
    alarm.set(IDLE_PACE);
    if (mustWait(head)) {
      headRevision = 0;
      return;
    }
    Evacuation evacuation = head.value();
    Sight sight = new Sight();
    Round round = Dispatcher.next(evacuation, manifest, sight, turns);
    Optional<String> expiry =
        expiry()
            .or(() -> Optional.of("a plan was frozen").filter(cause -> round.frozen()))
            .filter(cause -> evacuation.state().isOpen());
    boolean running = expiry.isEmpty() && round.state() == State.RUNNING;
    if (running) {
      lastRunning = term.loop().now();
    }
    // Plans are asked only under a head that says so, as a change to it would void their answers.
    summon(
        running && evacuation.state() == State.RUNNING ? round.summonses() : Map.of(), head, sight);
    turns = round.turns();
    if (writing || term.mirror().revision() < awaitedRevision) {
      return;
    }
    if (expiry.isPresent()) {
      enter(head, State.EXPIRED, expiry.get());
    } else if (round.state() != evacuation.state() && (running || round.changes().isEmpty())) {
      enter(head, round.state(), "");
    } else if (!round.changes().isEmpty()) {
      record(round.changes(), head, sight);
    } else if (!evacuation.state().isOpen() && !round.underWay()) {
      alarm.cancel();
    }
  }

  /** After a scan, the nodes first get the time to say whether the store has gone back. */
  private boolean mustWait(Seen<Evacuation> head) {
    Mirror.Scan scan = term.mirror().lastScan();
    return !term.hasCurrentView()
        || (head.stored().revision() <= scan.revision()
            && term.loop().since(scan.at()).compareTo(Steps.TIME_TO_SPEAK) < 0);
  }

  private Optional<String> expiry() {
    if (board.isRevived(id)) {
      return Optional.of("it had ended, and the store was put back to before that");
    }
    return term.loop().since(lastRunning).compareTo(Evacuation.PATIENCE) > 0
        ? Optional.of("no plan was on its way for " + Seconds.of(Evacuation.PATIENCE))
        : Optional.empty();
  }

  private void summon(Map<PlanName, Summons> next, Seen<Evacuation> head, Sight sight) {
    Map<PlanName, Summons> before = headRevision == head.stored().revision() ? summonses : Map.of();
    Map<PlanName, Stored<Evacuee>> earlierBasis = basis;
    summonses = next;
    basis = sight.read;
    headRevision = head.stored().revision();
    next.forEach(
        (plan, summons) -> {
          if (!summons.equals(before.get(plan))
              || !Objects.equals(basis.get(plan), earlierBasis.get(plan))) {
            plans.reconsider(plan);
          }
        });
  }

  private void enter(Seen<Evacuation> head, State state, String why) {
    LOG.info("evacuation {}: {} {}", id, state, why);
    Evacuation next = head.value().entering(state, why, term.loop().wallClock());
    commit(List.of(head.stored().unchanged()), List.of(head.stored().replacedBy(next)));
  }

  private void record(Map<PlanName, Evacuee> changes, Seen<Evacuation> head, Sight sight) {
    List<Transaction.Guard> guards = new ArrayList<>(List.of(head.stored().unchanged()));
    List<Transaction.Write> writes = new ArrayList<>();
    for (Map.Entry<PlanName, Evacuee> change : changes.entrySet()) {
      if (writes.size() < BATCH) {
        String key = Keys.evacuee(id, change.getKey());
        guards.add(Stored.unchanged(key, sight.read.get(change.getKey())));
        writes.add(Codec.put(key, change.getValue(), sight.read.get(change.getKey())));
      }
    }
    commit(guards, writes);
  }

  private void commit(List<Transaction.Guard> guards, List<Transaction.Write> writes) {
    writing = true;
    term.commit(
        guards,
        writes,
        result -> {
          writing = false;
          if (result instanceof CommitResult.Committed committed) {
            awaitedRevision = committed.revision();
            reconsider();
          } else if (!soon) {
            alarm.set(Loop.RETRY);
          }
        });
  }

  /** The mirror, and the records that one round read from it. */
  private final class Sight implements Scene {
    private final Map<PlanName, Seen<Evacuee>> records = board.evacuees(id);
    private final Map<PlanName, Stored<Evacuee>> read = new HashMap<>();

    @Override
    public Evacuee record(PlanName plan) {
      Seen<Evacuee> record = records.get(plan);
      if (record == null) {
        return Evacuee.UNASKED;
      }
      read.put(plan, record.stored());
      return record.value();
    }

    @Override
    public Duration recordAge(PlanName plan) {
      Seen<Evacuee> record = records.get(plan);
      return record == null ? Duration.ZERO : term.loop().since(record.at());
    }

    @Override
    public @Nullable PlanState state(PlanName plan) {
      Stored<PlanState> stored = term.mirror().plan(plan).stored();
      return stored == null || stored.value().phase() == Phase.RETIRED ? null : stored.value();
    }

    @Override
    public boolean isUnaccountedFor(PlanName plan) {
      PlanEntry entry = term.mirror().plan(plan);
      return entry.stored() == null
          && (entry.fault().isPresent() || term.mirror().content().live(plan).isPresent());
    }

    @Override
    public Optional<String> halted(PlanName plan) {
      return plans.whyHalted(plan);
    }

    @Override
    public Instant wallClock() {
      return term.loop().wallClock();
    }
  }
}
