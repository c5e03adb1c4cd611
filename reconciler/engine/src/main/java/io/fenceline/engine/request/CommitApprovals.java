package io.fenceline.engine.request;

import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.StoreUnavailableException;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.SourceRecord;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.store.Stored;
import io.fenceline.model.command.Finding;
import io.fenceline.model.command.Remedy;
import io.fenceline.model.command.Reply;
import java.util.List;
import java.util.concurrent.CompletableFuture;

/**
 * Records an admin's approval of a commit whose Git history was rewritten or is partly unsigned.
 * The leader then accepts that commit, if it is still the branch's head.
 */
public final class CommitApprovals {
  private CommitApprovals() {}

  public static CompletableFuture<Reply> approve(
      Store store, String commit, String who, String why) {
    return store
        .get(StoreKeys.SOURCE)
        .thenCompose(
            found -> {
              Stored<SourceRecord> stored =
                  found.map(entry -> RecordCodec.decode(entry, SourceRecord.class)).orElse(null);
              String waiting =
                  stored == null || !stored.value().headStatus().awaitingApproval()
                      ? null
                      : stored.value().headStatus().attempted();
              if (stored == null || waiting == null || !waiting.startsWith(commit)) {
                return CompletableFuture.completedFuture(
                    refusal(
                        waiting == null
                            ? "no commit is waiting for approval"
                            : "the commit waiting for approval is " + waiting + ", not " + commit));
              }
              SourceRecord approved =
                  new SourceRecord(
                      stored.value().accepted(),
                      stored.value().headStatus(),
                      new SourceRecord.Approval(waiting, who, why));
              return store
                  .commit(
                      new Transaction(
                          List.of(stored.unchanged()), List.of(stored.replacedBy(approved))))
                  .thenApply(result -> reply(waiting, result));
            });
  }

  private static Reply reply(String commit, CommitResult result) {
    if (result instanceof CommitResult.Unknown unknown) {
      throw new StoreUnavailableException("the approval may not be recorded: " + unknown.cause());
    }
    return result instanceof CommitResult.Committed
        ? new Reply(Reply.Kind.ACCEPTED, "commit " + commit + " is approved", null, List.of(), null)
        : refusal(
            "the repository was read again meanwhile; check fenceline status, and approve again");
  }

  private static Reply refusal(String message) {
    return Reply.refused(new Finding(Finding.Code.WRONG_STATE, null, message, Remedy.status()));
  }
}
