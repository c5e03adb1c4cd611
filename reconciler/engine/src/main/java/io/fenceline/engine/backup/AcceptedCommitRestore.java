package io.fenceline.engine.backup;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.WriteBatches;
import java.util.ArrayList;
import java.util.List;
import java.util.Map;

/**
 * Makes the Git commit in a backup the accepted one, so that a restore works while Git is
 * unreachable. It gives way if the leader accepts a commit first.
 */
final class AcceptedCommitRestore {
  /**
   * The leader deletes blobs that no accepted commit needs, which can undo an attempt that is half
   * done.
   */
  private static final int MAX_TRIES = 50;

  private final StoreJob job;
  private final Transaction.Guard sameStore;
  private final SourceRecord.Accepted accepted;
  private final List<List<Transaction.Write>> batches;
  private int tries;

  AcceptedCommitRestore(
      StoreJob job,
      Transaction.Guard sameStore,
      SourceRecord.Accepted accepted,
      Map<String, String> blobs) {
    this.job = job;
    this.sameStore = sameStore;
    this.accepted = accepted;
    this.batches = blobs.isEmpty() ? List.of(List.of()) : WriteBatches.ofBlobs(blobs);
  }

  void run(Runnable then) {
    if (++tries > MAX_TRIES) {
      throw new StoreUnavailableException("the accepted commit could not be written to the store");
    }
    job.get(
        StoreKeys.SOURCE,
        found -> {
          SourceRecord before =
              found
                  .map(entry -> RecordCodec.decode(entry, SourceRecord.class).value())
                  .orElse(SourceRecord.NONE);
          if (before.accepted() == null) {
            stage(0, before, found.map(Store.Entry::revision).orElse(0L), then);
          } else {
            then.run();
          }
        });
  }

  // Each batch also rewrites the source record, so that a deletion of these blobs that the leader
  // has in flight fails its guard. The last batch names the commit in it.
  private void stage(int batch, SourceRecord before, long revision, Runnable then) {
    boolean last = batch == batches.size() - 1;
    List<Transaction.Write> writes = new ArrayList<>(batches.get(batch));

    writes.add(
        RecordCodec.put(
            StoreKeys.SOURCE,
            last ? new SourceRecord(accepted, before.headStatus(), null) : before));
    job.commit(
        List.of(sameStore, new Transaction.RevisionIs(StoreKeys.SOURCE, revision)),
        writes,
        committed -> {
          if (last) {
            then.run();
          } else {
            stage(batch + 1, before, committed, then);
          }
        },
        () -> run(then));
  }
}
