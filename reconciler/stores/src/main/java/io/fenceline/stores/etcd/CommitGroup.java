package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.PutRequest;
import io.etcd.jetcd.api.RequestOp;
import io.etcd.jetcd.api.TxnRequest;
import io.etcd.jetcd.api.TxnResponse;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Transaction;
import java.util.ArrayList;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.CompletableFuture;

/**
 * Transactions that go to etcd in one request, each with its own guards and its own result. etcd
 * tests all guards before it writes anything, so none of them may touch a key that an earlier one
 * writes. The outcome is then that of applying them in turn.
 */
final class CommitGroup {
  private static final int MAX_MEMBERS = 64;

  /** etcd subtracts the number of nested transactions from the operations that each may have. */
  private static final int MAX_OPERATIONS = Transaction.MAX_OPERATIONS - MAX_MEMBERS;

  private static final int MAX_BYTES = 512 * 1024;

  /** A transaction, in both forms, and whoever waits for it. */
  record Commit(Transaction transaction, TxnRequest txn, CompletableFuture<CommitResult> result) {}

  private final List<Commit> members = new ArrayList<>();
  private final Set<String> written = new HashSet<>();
  private int bytes;
  private boolean hasLargeMember;

  CommitGroup(Commit first) {
    add(first);
  }

  /** Adds the commit if it fits, and returns whether it did. */
  boolean offer(Commit commit) {
    Transaction transaction = commit.transaction();
    boolean fits =
        members.size() < MAX_MEMBERS
            && !hasLargeMember
            && !isLarge(transaction)
            && bytes + commit.txn().getSerializedSize() <= MAX_BYTES
            && transaction.guards().stream().noneMatch(guard -> written.contains(guard.key()))
            && transaction.writes().stream().noneMatch(write -> written.contains(write.key()));
    if (fits) {
      add(commit);
    }
    return fits;
  }

  int size() {
    return members.size();
  }

  TxnRequest request(EtcdKeyspace keys) {
    if (members.size() == 1) {
      return members.get(0).txn();
    }
    TxnRequest.Builder all = TxnRequest.newBuilder();
    members.forEach(member -> all.addSuccess(RequestOp.newBuilder().setRequestTxn(member.txn())));
    // This put never runs, since the outer transaction has no guards. It is there because etcd's
    // quota check overlooks nested writes, and would let a group through to a full store.
    PutRequest.Builder forTheQuota = PutRequest.newBuilder().setKey(keys.get("").getKey());
    return all.addFailure(RequestOp.newBuilder().setRequestPut(forTheQuota)).build();
  }

  void answered(TxnResponse reply) {
    for (int i = 0; i < members.size(); i++) {
      TxnResponse own = members.size() == 1 ? reply : reply.getResponses(i).getResponseTxn();
      members
          .get(i)
          .result()
          .complete(
              own.getSucceeded()
                  ? new CommitResult.Committed(reply.getHeader().getRevision())
                  : new CommitResult.Conflict());
    }
  }

  /**
   * Every failure is an unknown result, even a refusal, because etcd applies the write that exceeds
   * its quota and then returns an error.
   */
  void failed(String cause) {
    members.forEach(member -> member.result().complete(new CommitResult.Unknown(cause)));
  }

  private void add(Commit commit) {
    members.add(commit);
    commit.transaction().writes().forEach(write -> written.add(write.key()));
    bytes += commit.txn().getSerializedSize();
    hasLargeMember |= isLarge(commit.transaction());
  }

  private static boolean isLarge(Transaction transaction) {
    return Math.max(transaction.guards().size(), transaction.writes().size()) > MAX_OPERATIONS;
  }
}
