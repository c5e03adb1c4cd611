package io.fenceline.engine.backup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.fenceline.engine.access.ClusterTokens;
import io.fenceline.engine.api.BackupLines;
import io.fenceline.engine.api.HousekeepingConfig;
import io.fenceline.engine.api.RestoreOptions;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RestoreRecord;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.command.OperationId;
import io.fenceline.model.command.Origin;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.state.Phase;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.concurrent.CompletableFuture;
import java.util.function.BiConsumer;
import java.util.function.Consumer;
import java.util.function.Supplier;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * One run of {@code fenceline restore}. It has four steps:
 *
 * <ol>
 *   <li>Read and check the whole backup, changing nothing.
 *   <li>Freeze every plan and merge in its saved state. Take over the revocations of tokens.
 *   <li>Restore the accepted commit. Done any earlier, this would let the leader adopt the plans as
 *       new.
 *   <li>Read the backup again, and merge its history.
 * </ol>
 */
public final class RestoreRun {
  private static final Logger LOG = LoggerFactory.getLogger(RestoreRun.class);
  private static final Set<Phase> INACTIVE_PHASES =
      Set.of(Phase.FROZEN, Phase.PENDING, Phase.RETIRED);
  private static final int MAX_PLANS_NAMED = 5;

  private final StoreJob job;
  private final Loop loop;
  private final Mirror mirror;
  private final ClusterTokens tokens;
  private final Supplier<BackupLines> file;
  private final RestoreOptions order;
  private final CompletableFuture<RestoreReport> report = new CompletableFuture<>();
  private final Map<PlanName, PlanRestore.Done> done = new TreeMap<>();
  private boolean writing;
  private long historyRecords;

  /** The checked backup, and what the store held when the restore began. */
  private record Inputs(
      BackupReader.Contents backup,
      Transaction.Guard sameStore,
      PlanRestore plans,
      List<PlanName> live,
      boolean needsCommit) {}

  private RestoreRun(
      Store store,
      Loop loop,
      Mirror mirror,
      ClusterTokens tokens,
      Supplier<BackupLines> file,
      RestoreOptions order) {
    this.job = new StoreJob(store, loop, this::failed);
    this.loop = loop;
    this.mirror = mirror;
    this.tokens = tokens;
    this.file = file;
    this.order = order;
  }

  /** The file is opened twice. */
  public static CompletableFuture<RestoreReport> start(
      Store store,
      Loop loop,
      Mirror mirror,
      ClusterTokens tokens,
      Supplier<BackupLines> file,
      RestoreOptions order) {
    RestoreRun restore = new RestoreRun(store, loop, mirror, tokens, file, order);
    restore.job.run(() -> restore.read((past, next) -> next.run(), restore::inspectStore));
    return restore.report;
  }

  private void read(
      BiConsumer<List<RawHistoryRecord>, Runnable> onHistory,
      Consumer<BackupReader.Contents> then) {
    read(file.get(), new BackupReader(), onHistory, then);
  }

  private void read(
      BackupLines lines,
      BackupReader reader,
      BiConsumer<List<RawHistoryRecord>, Runnable> onHistory,
      Consumer<BackupReader.Contents> then) {
    job.when(
        lines.next(),
        batch -> {
          if (batch.isEmpty()) {
            then.accept(reader.finish());
          } else {
            onHistory.accept(
                batch.stream().flatMap(line -> reader.read(line).stream()).toList(),
                () -> read(lines, reader, onHistory, then));
          }
        });
  }

  private void inspectStore(BackupReader.Contents backup) {
    caughtUp(
        sameStore -> {
          Origin origin =
              new Origin(new OperationId("restore-" + loop.randomId()), order.who(), order.why());
          List<PlanName> live = new ArrayList<>();
          for (PlanEntry entry : mirror.plansAfter(null)) {
            if (entry.fault().isPresent()) {
              throw new StoreUnavailableException(entry.fault().get());
            }
            if (entry
                .state()
                .filter(state -> !INACTIVE_PHASES.contains(state.phase()))
                .isPresent()) {
              live.add(entry.name());
            }
          }
          Inputs inputs =
              new Inputs(
                  backup,
                  sameStore,
                  new PlanRestore(job, mirror, loop, sameStore, backup, origin),
                  live,
                  backup.accepted() != null && mirror.desiredPlans().source().accepted() == null);
          writing = !order.dryRun() && !isRefused(inputs);
          if (writing) {
            tokens.restore(backup.revocations());
          }
          freeze(inputs, () -> restoreCommit(inputs));
        });
  }

  private boolean isRefused(Inputs inputs) {
    return !inputs.live.isEmpty() && !order.force();
  }

  /**
   * Waits until the mirror has everything that is in the store now. Then passes on a guard that
   * fails if the store is wiped.
   */
  private void caughtUp(Consumer<Transaction.Guard> then) {
    job.page(
        StoreKeys.STORE,
        null,
        0,
        page -> {
          if (page.entries().isEmpty()) {
            job.retry(
                "this store has never had a leader; start a node without --no-lead",
                () -> caughtUp(then));
          } else {
            Transaction.Guard sameStore =
                new Transaction.ValueIs(StoreKeys.STORE, page.entries().get(0).value());
            awaitMirror(page.revision(), () -> then.accept(sameStore));
          }
        });
  }

  private void awaitMirror(long revision, Runnable then) {
    if (mirror.revision() >= revision && mirror.members().connectivity().isCurrent(loop.now())) {
      job.progressed();
      then.run();
    } else {
      job.retry(
          "this node's heartbeats are not reaching the store", () -> awaitMirror(revision, then));
    }
  }

  private void freeze(Inputs inputs, Runnable then) {
    job.each(
        inputs.plans.names().stream().filter(plan -> !done.containsKey(plan)).toList().iterator(),
        (plan, next) ->
            inputs.plans.run(
                plan,
                !writing,
                result -> {
                  done.put(plan, result);
                  next.run();
                }),
        then);
  }

  private void restoreCommit(Inputs inputs) {
    SourceRecord.Accepted accepted = inputs.backup.accepted();
    // The leader may have accepted a commit meanwhile, with plans that are new here.
    Runnable then = () -> caughtUp(same -> freeze(inputs, () -> restoreHistory(inputs)));
    if (writing && inputs.needsCommit) {
      new AcceptedCommitRestore(
              job, inputs.sameStore, requireNonNull(accepted), inputs.backup.blobs())
          .run(then);
    } else if (writing) {
      then.run();
    } else {
      restoreHistory(inputs);
    }
  }

  private void restoreHistory(Inputs inputs) {
    List<RawHistoryRecord> ofPlan = new ArrayList<>();
    read(
        (batch, more) ->
            job.each(
                batch.iterator(),
                (history, next) -> {
                  Runnable keep =
                      () -> {
                        if (ofPlan.size() < HousekeepingConfig.MAX_HISTORY_RECORDS) {
                          ofPlan.add(history);
                        }
                        next.run();
                      };
                  if (ofPlan.isEmpty() || ofPlan.get(0).plan().equals(history.plan())) {
                    keep.run();
                  } else {
                    merge(inputs, ofPlan, keep);
                  }
                },
                more),
        again -> merge(inputs, ofPlan, () -> finish(inputs)));
  }

  /** Merges the history that has been collected for one plan, and empties the list. */
  private void merge(Inputs inputs, List<RawHistoryRecord> ofPlan, Runnable then) {
    if (ofPlan.isEmpty()) {
      then.run();
      return;
    }
    RestoreRecord restoreRecord = requireNonNull(done.get(ofPlan.get(0).plan())).restored();
    HistoryMerge merge = new HistoryMerge(job, inputs.sameStore, List.copyOf(ofPlan));
    ofPlan.clear();
    job.progressed();
    merge.count(
        missing -> {
          historyRecords += missing;
          if (writing && missing > 0) {
            merge.run(restoreRecord, then);
          } else {
            then.run();
          }
        });
  }

  private void finish(Inputs inputs) {
    List<RestoreReport.RestoredPlan> plans =
        done.values().stream().map(PlanRestore.Done::report).toList();
    long frozen = plans.stream().filter(plan -> plan.state() == Phase.FROZEN).count();
    String count = frozen + (frozen == 1 ? " plan" : " plans");
    RestoreReport.Outcome outcome =
        writing
            ? RestoreReport.Outcome.RESTORED
            : isRefused(inputs) ? RestoreReport.Outcome.REFUSED : RestoreReport.Outcome.DRY_RUN;
    String message =
        switch (outcome) {
          case RESTORED -> "restored, with " + count + " frozen";
          case DRY_RUN -> "a restore would leave " + count + " frozen";
          case REFUSED ->
              "the store has live plans (%s%s), and a restore would freeze them"
                  .formatted(
                      inputs.live.stream()
                          .limit(MAX_PLANS_NAMED)
                          .map(PlanName::value)
                          .collect(joining(", ")),
                      inputs.live.size() > MAX_PLANS_NAMED
                          ? " and " + (inputs.live.size() - MAX_PLANS_NAMED) + " more"
                          : "");
        };
    if (writing) {
      LOG.info("{} restored a backup, and froze {}", order.who(), count);
    }
    SourceRecord.Accepted accepted = inputs.backup.accepted();
    report.complete(
        new RestoreReport(
            outcome,
            message,
            inputs.backup.header().taken(),
            accepted == null ? null : accepted.commit(),
            inputs.needsCommit
                && (!writing
                    || Objects.equals(accepted, mirror.desiredPlans().source().accepted())),
            historyRecords,
            plans));
  }

  private void failed(RuntimeException cause) {
    if (cause instanceof StoreUnavailableException || cause instanceof UnreadableRecordException) {
      report.completeExceptionally(
          new StoreUnavailableException(
              cause.getMessage()
                  + (writing
                      ? ". The restore is not finished; run it again"
                      : ". Nothing was changed")));
    } else {
      report.completeExceptionally(cause);
    }
  }
}
