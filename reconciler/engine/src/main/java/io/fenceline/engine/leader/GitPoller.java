package io.fenceline.engine.leader;

import io.fenceline.engine.mirror.DesiredPlans;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.PlanSource;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.engine.store.WriteBatches;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.kernel.Facts;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.plan.Plan;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.Iterator;
import java.util.List;
import java.util.Map;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Polls Git on the leader, and accepts each valid commit as a whole. It first writes the commit's
 * blobs, in as many transactions as that takes, and then names the commit in the {@link
 * SourceRecord}. A leader that dies in between leaves only unused blobs, which a later poll
 * deletes.
 */
final class GitPoller {
  private static final Logger LOG = LoggerFactory.getLogger(GitPoller.class);
  private static final int MAX_ERRORS = 100;
  private static final int MAX_ERROR_CHARS = 2000;

  private final LeaderTerm term;
  private final Duration interval;
  private final Alarm next;
  private final CommitBlobs commitBlobs = new CommitBlobs();
  private List<Plan> inForce = List.of();
  private long inForceAsOf = -1;
  private boolean busy;

  /** Whether a push may have come since the last fetch began. */
  private boolean refreshRequested;

  GitPoller(LeaderTerm term, Duration interval) {
    this.term = term;
    this.interval = interval;
    this.next = new Alarm(term.loop(), this::poll);
  }

  /** Polls soon after an admin has approved a commit, without waiting for the interval. */
  void recordChanged() {
    if (!busy && term.mirror().desiredPlans().source().approval() != null) {
      next.set(Loop.RETRY_DELAY);
    }
  }

  void refreshNow() {
    refreshRequested = true;
    if (!busy) {
      next.set(Duration.ZERO);
    }
  }

  void poll() {
    if (!term.hasCurrentView()) {
      next.set(Loop.RETRY_DELAY);
      return;
    }
    busy = true;
    refreshRequested = false;
    DesiredPlans basis = term.mirror().desiredPlans();
    long edits = term.mirror().plans().editCount();
    if (edits != inForceAsOf) {
      inForceAsOf = edits;
      inForce = term.mirror().plansInForce().toList();
    }
    term.loop()
        .when(
            term.ports()
                .source()
                .fetch(
                    new PlanSource.Query(
                        basis.source().acceptedCommit(),
                        inForce,
                        basis.source().headStatus().unaccepted(),
                        Facts.driversByNode(term.mirror().members().nodes(term.loop().now())),
                        basis.source().wasReadByOlderBuild())),
            fetched -> fetched(basis, fetched));
  }

  private void fetched(DesiredPlans basis, PlanSource.Fetched fetched) {
    SourceRecord before = basis.source();
    SourceRecord.Accepted earlier = before.accepted();
    if (fetched instanceof PlanSource.Valid valid
        && earlier != null
        && valid.commit().equals(earlier.commit())) {
      // This is the accepted commit, read again after an upgrade. The status of the head stays as
      // it is until the next poll.
      accept(basis, valid, earlier.approval(), before.headStatus(), before.approval());
    } else if (fetched instanceof PlanSource.Valid valid) {
      SourceRecord.Approval approval = before.approval();
      boolean approved = approval != null && approval.commit().equals(valid.commit());
      List<String> waits = reasonsToWait(valid);
      if (waits.isEmpty() || approved) {
        accept(
            basis,
            valid,
            approved ? approval : null,
            SourceRecord.HeadStatus.accepted(valid.commit()),
            null);
      } else {
        writeSourceRecord(
            basis, before.headStatus().afterNotAccepting(valid.commit(), waits, true), null);
      }
    } else if (fetched instanceof PlanSource.Invalid invalid) {
      writeSourceRecord(
          basis,
          before.headStatus().afterNotAccepting(invalid.commit(), bounded(invalid.errors()), false),
          null);
    } else if (fetched instanceof PlanSource.Unreachable unreachable) {
      writeSourceRecord(
          basis,
          before.headStatus().afterFailedFetch(bounded(List.of(unreachable.cause()))),
          before.approval());
    } else {
      writeSourceRecord(basis, SourceRecord.HeadStatus.accepted(before.acceptedCommit()), null);
    }
  }

  /** One approval covers every reason, so only the last one names the command. */
  private static List<String> reasonsToWait(PlanSource.Valid valid) {
    List<String> reasons = new ArrayList<>();
    String commit = "commit " + valid.commit() + " ";
    if (!valid.descends()) {
      reasons.add(commit + "does not descend from the accepted one");
    }
    if (valid.doubt() != null) {
      reasons.add(commit + valid.doubt());
    }
    if (!reasons.isEmpty()) {
      int last = reasons.size() - 1;
      String command = Remedy.approveCommitCommand(valid.commit());
      reasons.set(last, reasons.get(last) + "; to accept it: " + command);
    }
    return List.copyOf(reasons);
  }

  private static List<String> bounded(List<String> errors) {
    Stream<String> rest =
        errors.size() > MAX_ERRORS
            ? Stream.of(
                "and " + (errors.size() - MAX_ERRORS) + " more: fenceline validate lists them")
            : Stream.empty();
    return Stream.concat(
            errors.stream()
                .limit(MAX_ERRORS)
                .map(error -> error.substring(0, Math.min(error.length(), MAX_ERROR_CHARS))),
            rest)
        .toList();
  }

  private void accept(
      DesiredPlans basis,
      PlanSource.Valid valid,
      SourceRecord.@Nullable Approval approval,
      SourceRecord.HeadStatus headStatus,
      SourceRecord.@Nullable Approval approvalOfHead) {
    // A blob that the accepted commit does not need is written even if the mirror has it, since a
    // deletion of it may be in flight.
    CommitBlobs.Blobs blobs = commitBlobs.of(valid.plans(), basis.blobs());
    SourceRecord accepted =
        new SourceRecord(
            new SourceRecord.Accepted(valid.commit(), blobs.pages(), approval, RecordCodec.FORMAT),
            headStatus,
            approvalOfHead);
    writeBlobs(
        basis,
        WriteBatches.ofBlobs(blobs.missing()).iterator(),
        () -> writeSourceRecord(basis, accepted));
  }

  private void writeBlobs(
      DesiredPlans basis, Iterator<List<Transaction.Write>> batches, Runnable then) {
    if (!batches.hasNext()) {
      then.run();
      return;
    }

    term.commit(
        List.of(unchanged(basis)),
        batches.next(),
        result -> {
          if (result instanceof CommitResult.Committed) {
            writeBlobs(basis, batches, then);
          } else {
            retrySoon(result);
          }
        });
  }

  private void writeSourceRecord(
      DesiredPlans basis,
      SourceRecord.HeadStatus headStatus,
      SourceRecord.@Nullable Approval approval) {
    writeSourceRecord(basis, new SourceRecord(basis.source().accepted(), headStatus, approval));
  }

  private void writeSourceRecord(DesiredPlans basis, SourceRecord record) {
    if (record.equals(basis.source())) {
      deleteUnusedBlobs(basis);
      return;
    }
    term.commit(
        List.of(unchanged(basis)),
        List.of(RecordCodec.put(StoreKeys.SOURCE, record)),
        result -> {
          if (!(result instanceof CommitResult.Committed)) {
            retrySoon(result);
            return;
          }
          if (record.headStatus().errors().isEmpty()) {
            LOG.info("the accepted commit is {}", record.acceptedCommit());
          } else {
            LOG.warn(
                "the repository's head is not accepted: {}", record.headStatus().errors().get(0));
          }
          pollAgainIn(interval);
        });
  }

  /**
   * Deletes the blobs that the accepted commit does not need. It also rewrites the source record,
   * so that an earlier attempt to accept a commit with those blobs, if still in flight, fails its
   * guard.
   */
  private void deleteUnusedBlobs(DesiredPlans basis) {
    if (term.mirror().blobs().size() == basis.blobs().size()) {
      pollAgainIn(interval);
      return;
    }
    List<Store.Entry> unused =
        term.mirror().blobs().entrySet().stream()
            .filter(blob -> !basis.blobs().contains(blob.getKey()))
            .limit(WriteBatches.MAX_BLOBS)
            .map(Map.Entry::getValue)
            .toList();
    if (unused.isEmpty()) {
      pollAgainIn(interval);
      return;
    }
    List<Transaction.Guard> guards = new ArrayList<>(List.of(unchanged(basis)));
    List<Transaction.Write> writes =
        new ArrayList<>(List.of(RecordCodec.put(StoreKeys.SOURCE, basis.source())));
    for (Store.Entry blob : unused) {
      guards.add(new Transaction.RevisionIs(blob.key(), blob.revision()));
      writes.add(new Transaction.Write(blob.key(), null));
    }
    term.commit(guards, writes, result -> pollAgainIn(interval));
  }

  private static Transaction.Guard unchanged(DesiredPlans basis) {
    return Stored.unchanged(StoreKeys.SOURCE, basis.stored());
  }

  private void retrySoon(CommitResult result) {
    if (result instanceof CommitResult.Unknown unknown) {
      LOG.warn("the repository's plans could not be written to the store: {}", unknown.cause());
    }
    pollAgainIn(Collections.min(List.of(interval, Duration.ofSeconds(1))));
  }

  private void pollAgainIn(Duration length) {
    busy = false;
    next.set(refreshRequested ? Collections.min(List.of(length, Loop.RETRY_DELAY)) : length);
  }
}
