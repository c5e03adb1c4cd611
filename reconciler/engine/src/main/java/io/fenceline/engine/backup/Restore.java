package io.fenceline.engine.backup;

import static java.util.Objects.requireNonNull;
import static java.util.stream.Collectors.joining;

import io.fenceline.core.command.OperationId;
import io.fenceline.core.command.Origin;
import io.fenceline.core.plan.PlanName;
import io.fenceline.core.state.Phase;
import io.fenceline.engine.api.Lines;
import io.fenceline.engine.api.RestoreOrder;
import io.fenceline.engine.api.RestoreReport;
import io.fenceline.engine.api.Upkeep;
import io.fenceline.engine.mirror.Mirror;
import io.fenceline.engine.mirror.PlanEntry;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.records.Keys;
import io.fenceline.engine.records.Restored;
import io.fenceline.engine.records.SourceRecord;
import io.fenceline.engine.records.UnreadableRecordException;
import io.fenceline.engine.support.Loop;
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
 * One run of a restore. It checks the whole backup; freezes every plan; brings back the accepted
 * commit, on which a leader would otherwise adopt plans; and reads the backup again for the
 * history.
 */
public final class Restore {
  private static final Logger LOG = LoggerFactory.getLogger(Restore.class);
  private static final Set<Phase> AT_REST = Set.of(Phase.FROZEN, Phase.PENDING, Phase.RETIRED);
  private static final int MOST_NAMED = 5;

  private final Job job;
  private final Loop loop;
  private final Mirror mirror;
  private final Supplier<Lines> file;
  private final RestoreOrder order;
  private final CompletableFuture<RestoreReport> report = new CompletableFuture<>();
  private final Map<PlanName, PlanRestore.Done> done = new TreeMap<>();
  private boolean writing;
  private long historyRecords;

  /** What the store and the backup were found to be. */
  private record Survey(
      BackupReader.Contents backup,
      Transaction.Guard sameStore,
      PlanRestore plans,
      List<PlanName> live,
      boolean needsCommit) {}

  private Restore(Store store, Loop loop, Mirror mirror, Supplier<Lines> file, RestoreOrder order) {
    this.job = new Job(store, loop, this::failed);
    this.loop = loop;
    this.mirror = mirror;
    this.file = file;
    this.order = order;
  }

  /** The file is opened twice. */
  public static CompletableFuture<RestoreReport> start(
      Store store, Loop loop, Mirror mirror, Supplier<Lines> file, RestoreOrder order) {
    Restore restore = new Restore(store, loop, mirror, file, order);
    restore.job.run(() -> restore.read((past, next) -> next.run(), restore::survey));
    return restore.report;
  }

  private void read(
      BiConsumer<List<Past>, Runnable> onHistory, Consumer<BackupReader.Contents> then) {
    read(file.get(), new BackupReader(), onHistory, then);
  }

  private void read(
      Lines lines,
      BackupReader reader,
      BiConsumer<List<Past>, Runnable> onHistory,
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

  private void survey(BackupReader.Contents backup) {
    caughtUp(
        sameStore -> {
          Origin origin =
              new Origin(new OperationId("restore-" + loop.randomId()), order.who(), order.why());
          List<PlanName> live = new ArrayList<>();
          for (PlanEntry entry : mirror.plansAfter(null)) {
            if (entry.fault().isPresent()) {
              throw new StoreUnavailableException(entry.fault().get());
            }
            if (entry.state().filter(state -> !AT_REST.contains(state.phase())).isPresent()) {
              live.add(entry.name());
            }
          }
          Survey survey =
              new Survey(
                  backup,
                  sameStore,
                  new PlanRestore(job, mirror, loop, sameStore, backup, origin),
                  live,
                  backup.accepted() != null && mirror.content().source().accepted() == null);
          writing = !order.dryRun() && !isRefused(survey);
          freeze(survey, () -> restoreCommit(survey));
        });
  }

  private boolean isRefused(Survey survey) {
    return !survey.live.isEmpty() && !order.force();
  }

  /** Waits until the mirror has all that the store has now. Tells what guards against a wipe. */
  private void caughtUp(Consumer<Transaction.Guard> then) {
    job.page(
        Keys.STORE,
        null,
        0,
        page -> {
          if (page.entries().isEmpty()) {
            job.retry(
                "no node has led this store yet; start one that may lead", () -> caughtUp(then));
          } else {
            Transaction.Guard sameStore =
                new Transaction.ValueIs(Keys.STORE, page.entries().get(0).value());
            awaitMirror(page.revision(), () -> then.accept(sameStore));
          }
        });
  }

  private void awaitMirror(long revision, Runnable then) {
    if (mirror.revision() >= revision && mirror.roster().hearing().isCurrent(loop.now())) {
      job.progressed();
      then.run();
    } else {
      job.retry(
          "this node's reports are not reaching the store", () -> awaitMirror(revision, then));
    }
  }

  private void freeze(Survey survey, Runnable then) {
    job.each(
        survey.plans.names().stream().filter(plan -> !done.containsKey(plan)).toList().iterator(),
        (plan, next) ->
            survey.plans.run(
                plan,
                !writing,
                result -> {
                  done.put(plan, result);
                  next.run();
                }),
        then);
  }

  private void restoreCommit(Survey survey) {
    SourceRecord.Accepted accepted = survey.backup.accepted();
    // The leader may have accepted a commit meanwhile, with plans that are new here.
    Runnable then = () -> caughtUp(same -> freeze(survey, () -> restoreHistory(survey)));
    if (writing && survey.needsCommit) {
      new SourceRestore(job, survey.sameStore, requireNonNull(accepted), survey.backup.blobs())
          .run(then);
    } else if (writing) {
      then.run();
    } else {
      restoreHistory(survey);
    }
  }

  private void restoreHistory(Survey survey) {
    List<Past> ofPlan = new ArrayList<>();
    read(
        (batch, more) ->
            job.each(
                batch.iterator(),
                (past, next) -> {
                  Runnable keep =
                      () -> {
                        if (ofPlan.size() < Upkeep.MOST_HISTORY) {
                          ofPlan.add(past);
                        }
                        next.run();
                      };
                  if (ofPlan.isEmpty() || ofPlan.get(0).plan().equals(past.plan())) {
                    keep.run();
                  } else {
                    merge(survey, ofPlan, keep);
                  }
                },
                more),
        again -> merge(survey, ofPlan, () -> finish(survey)));
  }

  /** Empties the list. */
  private void merge(Survey survey, List<Past> ofPlan, Runnable then) {
    if (ofPlan.isEmpty()) {
      then.run();
      return;
    }
    Restored restored = requireNonNull(done.get(ofPlan.get(0).plan())).restored();
    HistoryMerge merge = new HistoryMerge(job, survey.sameStore, List.copyOf(ofPlan));
    ofPlan.clear();
    job.progressed();
    merge.count(
        missing -> {
          historyRecords += missing;
          if (writing && missing > 0) {
            merge.run(restored, then);
          } else {
            then.run();
          }
        });
  }

  private void finish(Survey survey) {
    List<RestoreReport.PlanReport> plans =
        done.values().stream().map(PlanRestore.Done::report).toList();
    long frozen = plans.stream().filter(plan -> plan.state() == Phase.FROZEN).count();
    String count = frozen + (frozen == 1 ? " plan" : " plans");
    RestoreReport.Outcome outcome =
        writing
            ? RestoreReport.Outcome.RESTORED
            : isRefused(survey) ? RestoreReport.Outcome.REFUSED : RestoreReport.Outcome.DRY_RUN;
    String message =
        switch (outcome) {
          case RESTORED -> "restored, with " + count + " frozen";
          case DRY_RUN -> "a restore would leave " + count + " frozen";
          case REFUSED ->
              "the store has live plans (%s%s), and a restore would freeze them"
                  .formatted(
                      survey.live.stream()
                          .limit(MOST_NAMED)
                          .map(PlanName::value)
                          .collect(joining(", ")),
                      survey.live.size() > MOST_NAMED
                          ? " and " + (survey.live.size() - MOST_NAMED) + " more"
                          : "");
        };
    if (writing) {
      LOG.info("{} restored a backup, and froze {}", order.who(), count);
    }
    SourceRecord.Accepted accepted = survey.backup.accepted();
    report.complete(
        new RestoreReport(
            outcome,
            message,
            survey.backup.header().taken(),
            accepted == null ? null : accepted.commit(),
            survey.needsCommit
                && (!writing || Objects.equals(accepted, mirror.content().source().accepted())),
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
