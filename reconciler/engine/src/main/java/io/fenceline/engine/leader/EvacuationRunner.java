package io.fenceline.engine.leader;

import io.fenceline.core.evacuation.Evacuation;
import io.fenceline.core.evacuation.Evacuation.State;
import io.fenceline.core.evacuation.EvacuationInputs;
import io.fenceline.core.evacuation.EvacuationManifest;
import io.fenceline.core.evacuation.EvacuationRequest;
import io.fenceline.core.evacuation.EvacuationRound;
import io.fenceline.core.evacuation.EvacuationScheduler;
import io.fenceline.core.evacuation.PlanResult;
import io.fenceline.engine.mirror.EvacuationRecords;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.mirror.Seen;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.SecondsText;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import io.fenceline.model.state.PlanState;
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

/**
 * Drives one evacuation during one term. In each round it works out which plans may move next, and
 * records the progress of those that are moving. It moves no plan itself: {@link PlanRunner} takes
 * its requests to each plan's next decision.
 */
final class EvacuationRunner {
  private static final Logger LOG = LoggerFactory.getLogger(EvacuationRunner.class);
  private static final int MAX_RESULTS_PER_COMMIT = 100;
  private static final Duration IDLE_ROUND_INTERVAL = Duration.ofSeconds(1);

  /**
   * A round visits every plan, so a large evacuation runs fewer rounds, to leave the leader's loop
   * time for decisions.
   */
  private static final Duration ROUND_DELAY_PER_PLAN = Duration.ofNanos(100_000);

  private final LeaderTerm term;
  private final PlanRunner plans;
  private final EvacuationRecords board;
  private final OperationId id;
  private final EvacuationManifest manifest;
  private final Alarm alarm;
  private Map<PlanName, EvacuationRequest> requests = Map.of();
  private Map<PlanName, Stored<PlanResult>> resultsRead = Map.of();
  private Set<PlanName> turns = Set.of();
  private long headRevision;
  private Duration lastRunning;
  private boolean roundScheduled;
  private boolean writing;
  private long awaitedRevision;

  EvacuationRunner(LeaderTerm term, PlanRunner plans, Seen<Evacuation> head) {
    this.term = term;
    this.plans = plans;
    this.board = term.mirror().evacuations();
    this.id = head.value().id();
    this.manifest = board.manifest(id);
    this.alarm = new Alarm(term.loop(), this::round);
    Duration idle = term.age(head, head.value().changed());
    if (head.value().state() == State.RUNNING) {
      for (Seen<PlanResult> record : board.results(id).values()) {
        idle = Collections.min(List.of(idle, term.age(record, record.value().since())));
      }
    }
    this.lastRunning = term.loop().now().minus(idle);
  }

  void reconsider() {
    if (!roundScheduled) {
      roundScheduled = true;
      alarm.set(ROUND_DELAY_PER_PLAN.multipliedBy(manifest.lines().size()));
    }
  }

  /**
   * What the last round wants a plan to do, unless the records that the round read have changed
   * since.
   */
  Optional<EvacuationWrites.PendingRequest> pendingRequest(PlanName plan, PlanState state) {
    EvacuationRequest evacuationRequest = requests.get(plan);
    Seen<Evacuation> head = evacuationRequest == null ? null : board.find(id).orElse(null);
    if (evacuationRequest == null
        || head == null
        || head.stored().revision() != headRevision
        || mustWait(head)
        || expiryReason().isPresent()) {
      return Optional.empty();
    }
    Seen<PlanResult> now = board.results(id).get(plan);
    Stored<PlanResult> record = now == null ? null : now.stored();
    return Objects.equals(record, resultsRead.get(plan))
        ? evacuationRequest
            .toRequest(head.value(), state)
            .map(
                request ->
                    new EvacuationWrites.PendingRequest(
                        evacuationRequest, request, head.stored(), record))
        : Optional.empty();
  }

  private void round() {
    roundScheduled = false;
    Seen<Evacuation> head = board.find(id).orElse(null);
    if (head == null) {
      return;
    }
    alarm.set(IDLE_ROUND_INTERVAL);
    if (mustWait(head)) {
      headRevision = 0;
      return;
    }
    Evacuation evacuation = head.value();
    MirrorInputs inputs = new MirrorInputs();
    EvacuationRound round = EvacuationScheduler.next(evacuation, manifest, inputs, turns);
    Optional<String> expiry =
        expiryReason()
            .or(() -> Optional.of("a plan was frozen").filter(cause -> round.frozen()))
            .filter(cause -> evacuation.state().isOpen());
    boolean running = expiry.isEmpty() && round.state() == State.RUNNING;
    if (running) {
      lastRunning = term.loop().now();
    }
    // Requests are published only once the stored head says RUNNING. Their answers are guarded by
    // the head, so a write to it would make them all fail.
    publishRequests(
        running && evacuation.state() == State.RUNNING ? round.requests() : Map.of(), head, inputs);
    turns = round.plansWithSlot();
    if (writing || term.mirror().revision() < awaitedRevision) {
      return;
    }
    if (expiry.isPresent()) {
      enter(head, State.EXPIRED, expiry.get());
    } else if (round.state() != evacuation.state() && (running || round.changes().isEmpty())) {
      enter(head, round.state(), "");
    } else if (!round.changes().isEmpty()) {
      writeResults(round.changes(), head, inputs);
    } else if (!evacuation.state().isOpen() && !round.underWay()) {
      alarm.cancel();
    }
  }

  /**
   * An evacuation that a scan found may come from a snapshot. It waits until every node has had
   * time to say whether the store has lost data.
   */
  private boolean mustWait(Seen<Evacuation> head) {
    Mirror.Scan scan = term.mirror().lastScan();
    return !term.hasCurrentView()
        || (head.stored().revision() <= scan.revision()
            && term.loop().since(scan.at()).compareTo(DecisionBuilder.HEARTBEAT_WAIT) < 0);
  }

  private Optional<String> expiryReason() {
    if (board.wasReopenedByRollback(id)) {
      return Optional.of("it had ended, but the store was restored to an earlier time");
    }
    return term.loop().since(lastRunning).compareTo(Evacuation.IDLE_TIMEOUT) > 0
        ? Optional.of("no plan was failing over for " + SecondsText.format(Evacuation.IDLE_TIMEOUT))
        : Optional.empty();
  }

  private void publishRequests(
      Map<PlanName, EvacuationRequest> next, Seen<Evacuation> head, MirrorInputs inputs) {
    Map<PlanName, EvacuationRequest> before =
        headRevision == head.stored().revision() ? requests : Map.of();
    Map<PlanName, Stored<PlanResult>> earlierBasis = resultsRead;
    requests = next;
    resultsRead = inputs.read;
    headRevision = head.stored().revision();
    next.forEach(
        (plan, evacuationRequest) -> {
          if (!evacuationRequest.equals(before.get(plan))
              || !Objects.equals(resultsRead.get(plan), earlierBasis.get(plan))) {
            plans.reconsider(plan);
          }
        });
  }

  private void enter(Seen<Evacuation> head, State state, String why) {
    LOG.info("evacuation {}: {} {}", id, state, why);
    Evacuation next = head.value().entering(state, why, term.loop().wallClock());
    commit(List.of(head.stored().unchanged()), List.of(head.stored().replacedBy(next)));
  }

  private void writeResults(
      Map<PlanName, PlanResult> changes, Seen<Evacuation> head, MirrorInputs inputs) {
    List<Transaction.Guard> guards = new ArrayList<>(List.of(head.stored().unchanged()));
    List<Transaction.Write> writes = new ArrayList<>();
    for (Map.Entry<PlanName, PlanResult> change : changes.entrySet()) {
      if (writes.size() < MAX_RESULTS_PER_COMMIT) {
        String key = StoreKeys.evacuationResult(id, change.getKey());
        guards.add(Stored.unchanged(key, inputs.read.get(change.getKey())));
        writes.add(RecordCodec.put(key, change.getValue()));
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
          } else if (!roundScheduled) {
            alarm.set(Loop.RETRY_DELAY);
          }
        });
  }

  /**
   * Gives a round its inputs from the mirror, and remembers which results it read, to guard its
   * writes by them.
   */
  private final class MirrorInputs implements EvacuationInputs {
    private final Map<PlanName, Seen<PlanResult>> records = board.results(id);
    private final Map<PlanName, Stored<PlanResult>> read = new HashMap<>();

    @Override
    public PlanResult result(PlanName plan) {
      Seen<PlanResult> record = records.get(plan);
      if (record == null) {
        return PlanResult.NOT_STARTED;
      }
      read.put(plan, record.stored());
      return record.value();
    }

    @Override
    public Duration resultAge(PlanName plan) {
      Seen<PlanResult> record = records.get(plan);
      return record == null ? Duration.ZERO : term.loop().since(record.at());
    }

    @Override
    public @Nullable PlanState state(PlanName plan) {
      Stored<PlanState> stored = term.mirror().plan(plan).stored();
      return stored == null || stored.value().phase() == Phase.RETIRED ? null : stored.value();
    }

    @Override
    public boolean hasUnknownOwner(PlanName plan) {
      PlanEntry entry = term.mirror().plan(plan);
      return entry.stored() == null
          && (entry.fault().isPresent()
              || term.mirror().desiredPlans().unretired(plan).isPresent());
    }

    @Override
    public Optional<String> halted(PlanName plan) {
      return plans.haltReason(plan);
    }

    @Override
    public Instant wallClock() {
      return term.loop().wallClock();
    }
  }
}
