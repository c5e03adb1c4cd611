package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.CompactionRequest;
import io.etcd.jetcd.api.KVGrpc;
import io.fenceline.engine.port.StoreLayout;
import io.fenceline.engine.port.StoreUnavailableException;
import java.time.Duration;
import java.util.List;
import java.util.Objects;
import java.util.concurrent.CompletableFuture;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Compacts etcd, unless another program keeps keys there: a compaction discards that program's old
 * revisions too, and breaks its watches if they are behind.
 *
 * <p>A full etcd stops every program that uses it, and the other key may be a stray one. So it
 * holds back only while it can see both the other keys and that there is plenty of room.
 *
 * <p>Recent versions of etcd let only root compact. Such an etcd is set up to compact itself, so
 * its denial is no failure. Every node watches whether old revisions do go away.
 */
final class EtcdCompactor {
  private static final Logger LOG = LoggerFactory.getLogger(EtcdCompactor.class);

  private final EtcdMembers members;
  private final EtcdKeyspace keys;
  private final EtcdLayoutReader layout;
  private boolean denialLogged;

  EtcdCompactor(EtcdMembers members, EtcdKeyspace keys, EtcdLayoutReader layout) {
    this.members = members;
    this.keys = keys;
    this.layout = layout;
  }

  /** Call it on the I/O thread. */
  void compact(long revision, CompletableFuture<Void> result) {
    members
        .connection(members.preferred())
        .call(
            KVGrpc.getTxnMethod(),
            keys.outside(),
            reply -> {
              if (reply.getResponsesList().stream()
                  .anyMatch(range -> range.getResponseRange().getKvsCount() > 0)) {
                compactUnlessThereIsRoom(revision, result);
              } else {
                send(revision, result);
              }
            },
            failure -> {
              // A user who may read only the prefix is usual on a dedicated etcd too.
              if (failure.isDenial()) {
                send(revision, result);
              } else {
                fail(result, failure.cause());
              }
            });
  }

  private void compactUnlessThereIsRoom(long revision, CompletableFuture<Void> result) {
    var unused =
        layout
            .read()
            .whenComplete(
                (found, error) -> {
                  if (error != null) {
                    result.completeExceptionally(error);
                  } else if (hasRoom(found)) {
                    fail(
                        result,
                        "etcd holds keys outside --etcd-prefix, so it is left alone until half of its quota is in use");
                  } else {
                    members.after(Duration.ZERO, () -> send(revision, result));
                  }
                });
  }

  /**
   * False if no member tells its quota, or if the quota is disabled and the disk would fill up
   * instead.
   */
  private static boolean hasRoom(StoreLayout layout) {
    List<StoreLayout.Status> known =
        layout.endpoints().stream()
            .map(StoreLayout.Endpoint::status)
            .filter(status -> status != null && status.quotaBytes() != null)
            .toList();
    return !known.isEmpty()
        && known.stream()
            .allMatch(
                status -> status.usedBytes() < Objects.requireNonNull(status.quotaBytes()) / 2);
  }

  private void send(long revision, CompletableFuture<Void> result) {
    members
        .connection(members.preferred())
        .call(
            KVGrpc.getCompactMethod(),
            CompactionRequest.newBuilder().setRevision(revision).build(),
            reply -> result.complete(null),
            failure -> {
              if (failure.isCompacted()) {
                result.complete(null);
              } else if (failure.isDenial()) {
                logDenial();
                result.complete(null);
              } else {
                fail(result, failure.cause());
              }
            });
  }

  private void logDenial() {
    if (!denialLogged) {
      denialLogged = true;
      LOG.info(
          "etcd does not let this user compact, so each member must run with {}",
          StoreLayout.AUTO_COMPACTION);
    }
  }

  private static void fail(CompletableFuture<Void> result, String cause) {
    result.completeExceptionally(new StoreUnavailableException(cause));
  }
}
