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

  /** etcd counts the members against each one's own operations. */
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

  /** Tells whether the commit was taken. */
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
    // Never run, as nothing can fail. etcd's quota overlooks nested writes, and this one it sees.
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

  /** Even a refusal settles nothing: etcd applies the write that exceeds its quota. */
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
