package io.fenceline.engine.backup;

import io.fenceline.core.recovery.BackupMerge;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.HistoryRecord;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.RestoreRecord;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.kernel.Facts;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.Plan;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.PlanState;
import io.fenceline.model.state.Tick;
import java.time.Instant;
import java.util.ArrayList;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.TreeSet;
import java.util.function.Consumer;
import java.util.stream.Stream;

/**
 * Restores one plan at a time for a {@link RestoreRun}. It merges the backup's state into the
 * store's and freezes the plan, in one guarded commit.
 */
final class PlanRestore {
  /** More ticks than a plan can have history records. */
  private static final long MAX_RESERVED_TICKS = 1_000_000;

  private static final int MAX_CALLS_DELETED = 100;

  private final StoreJob job;
  private final Mirror mirror;
  private final Loop clock;
  private final Transaction.Guard sameStore;
  private final BackupReader.Contents backup;
  private final BackupMerge.RestoreInfo restoreInfo;

  /** The report on one plan, and the ticks reserved for its history. */
  record Done(RestoreReport.RestoredPlan report, RestoreRecord restored) {}

  PlanRestore(
      StoreJob job,
      Mirror mirror,
      Loop clock,
      Transaction.Guard sameStore,
      BackupReader.Contents backup,
      Origin origin) {
    this.job = job;
    this.mirror = mirror;
    this.clock = clock;
    this.sameStore = sameStore;
    this.backup = backup;
    Map<String, Plan> holders = new HashMap<>();
    mirror
        .definitions()
        .forEach(plan -> plan.devices().forEach(device -> holders.put(device, plan)));
    Instant taken = Instant.ofEpochSecond(backup.header().taken().getEpochSecond());
    this.restoreInfo =
        new BackupMerge.RestoreInfo(
            origin,
            "the backup of " + taken,
            backup.header().store().equals(mirror.members().storeId()),
            holders);
  }

  /**
   * Every plan that has a state in the store or the backup, or that the leader is about to create.
   */
  NavigableSet<PlanName> names() {
    NavigableSet<PlanName> names = new TreeSet<>(backup.states().keySet());
    mirror.plansAfter(null).stream()
        .filter(entry -> entry.stored() != null)
        .forEach(entry -> names.add(entry.name()));
    Stream.concat(mirror.desiredPlans().plans().keySet().stream(), backup.plans().keySet().stream())
        .filter(name -> initialState(name).isPresent())
        .forEach(names::add);
    return names;
  }

  /** A dry run writes nothing. */
  void run(PlanName plan, boolean dryRun, Consumer<Done> then) {
    job.get(
        StoreKeys.restored(plan),
        found -> {
          PlanEntry entry = mirror.plan(plan);
          if (entry.fault().isPresent()) {
            throw new StoreUnavailableException(entry.fault().get());
          }
          RestoreRecord earlier =
              found
                  .map(record -> RecordCodec.decode(record, RestoreRecord.class).value())
                  .orElse(null);
          List<Transaction.Guard> guards =
              new ArrayList<>(List.of(sameStore, entry.stateUnchanged()));
          List<Transaction.Write> writes = new ArrayList<>();
          Done done =
              earlier != null && isAlreadyRestored(earlier, entry)
                  ? new Done(
                      report(
                          entry, entry.state().orElseThrow(), List.of("it was restored already")),
                      earlier)
                  : merge(entry, guards, writes);
          if (dryRun) {
            job.progressed();
            then.accept(done);
          } else {
            // If the plan was already restored there are no writes, and the guards only confirm
            // that the mirror was current.
            job.commit(guards, writes, revision -> then.accept(done), () -> run(plan, false, then));
          }
        });
  }

  private boolean isAlreadyRestored(RestoreRecord earlier, PlanEntry entry) {
    return earlier.backup().equals(backup.checksum())
        && entry
            .state()
            .filter(PlanState::isFrozenOrRetired)
            .filter(state -> state.tick().isAtLeast(earlier.at()))
            .filter(state -> state.generation().equals(earlier.generation()))
            .isPresent();
  }

  private Done merge(
      PlanEntry entry, List<Transaction.Guard> guards, List<Transaction.Write> writes) {
    PlanName plan = entry.name();
    PlanState saved = saved(plan).orElse(null);
    PlanState base =
        entry
            .state()
            .or(
                () ->
                    saved(plan)
                        .map(state -> PlanState.pending(state.plan(), state.sync().commit())))
            .or(() -> initialState(plan))
            .orElseThrow(
                () ->
                    new StoreUnavailableException(
                        "plan " + plan + " was removed during the restore"));
    Tick used = saved == null ? base.tick() : base.tick().max(saved.tick());
    long room = saved == null ? 0 : Math.min(base.tick().value(), MAX_RESERVED_TICKS);
    Facts facts = mirror.facts(entry, clock);
    Tick after = new Tick(used.value() + room).max(facts.journalTick()).afterStoreLoss();
    BackupMerge.Result result = BackupMerge.of(base, saved, facts, restoreInfo, after);
    PlanState state = result.state();
    RestoreRecord restoreRecord =
        new RestoreRecord(backup.checksum(), state.generation(), used.next(), state.tick());
    writes.addAll(entry.stateWrites(state));
    writes.add(
        RecordCodec.put(
            StoreKeys.history(plan, state.tick()), new HistoryRecord(result.history())));
    writes.add(RecordCodec.put(StoreKeys.restored(plan), restoreRecord));
    // Unclaimed calls that would change a device are deleted here. The leader would withdraw them
    // too, but a node might claim one first.
    entry.calls().values().stream()
        .filter(call -> call.value().call().action().changes())
        .filter(call -> call.value().claim() == null && !call.value().finished())
        .limit(MAX_CALLS_DELETED)
        .forEach(
            call -> {
              guards.add(call.stored().unchanged());
              writes.add(call.stored().deleted());
            });
    return new Done(report(entry, state, result.notes()), restoreRecord);
  }

  /**
   * The first state of a plan that is in the accepted commit, or in the backup's commit if the
   * store has none.
   */
  private Optional<PlanState> initialState(PlanName name) {
    Facts.Desired desired = mirror.desiredPlans().desired(name);
    SourceRecord.Accepted accepted = backup.accepted();
    if (desired == null && accepted != null) {
      desired = new Facts.Desired(accepted.commit(), backup.plans().get(name));
    }
    Plan plan = desired == null ? null : desired.plan();
    return desired == null || plan == null || plan.retired()
        ? Optional.empty()
        : Optional.of(PlanState.pending(plan, desired.commit()));
  }

  private Optional<PlanState> saved(PlanName plan) {
    return Optional.ofNullable(backup.states().get(plan));
  }

  private RestoreReport.RestoredPlan report(PlanEntry entry, PlanState after, List<String> notes) {
    Optional<PlanState> saved = saved(entry.name());
    return new RestoreReport.RestoredPlan(
        entry.name(),
        entry.state().map(PlanState::phase).orElse(null),
        after.phase(),
        after.generation(),
        saved.isPresent(),
        saved.map(state -> state.ownership().owner()).orElse(null),
        notes);
  }
}
