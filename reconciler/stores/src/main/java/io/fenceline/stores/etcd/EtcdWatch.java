package io.fenceline.stores.etcd;

import io.etcd.jetcd.api.KVGrpc;
import io.etcd.jetcd.api.WatchRequest;
import io.etcd.jetcd.api.WatchResponse;
import io.fenceline.engine.port.Store;
import io.grpc.Status;
import io.grpc.stub.ClientCallStreamObserver;
import io.grpc.stub.StreamObserver;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * One watch, on a gRPC stream of its own. It is never resumed after a failure, since a resumed
 * watch can skip events. A large backlog arrives in fragments, which may end in the middle of a
 * revision, so changes are held back until their revision is complete.
 */
final class EtcdWatch implements StreamObserver<WatchResponse> {
  private record Open(EtcdConnection connection, ClientCallStreamObserver<WatchRequest> requests) {}

  private final EtcdMembers members;
  private final EtcdKeyspace keys;
  private final long afterRevision;
  private final Store.Watcher watcher;
  private final List<Store.Change> arrived = new ArrayList<>();
  private @Nullable Open open;
  private boolean over;

  EtcdWatch(EtcdMembers members, EtcdKeyspace keys, long afterRevision, Store.Watcher watcher) {
    this.members = members;
    this.keys = keys;
    this.afterRevision = afterRevision;
    this.watcher = watcher;
  }

  void start(String prefix) {
    EtcdConnection connection = members.connection(members.preferred());
    if (!connection.logsIn()) {
      open(connection, prefix);
      return;
    }
    // etcd checks a watch's token only at its start, and calls an old one "permission denied". A
    // read renews the token.
    connection.call(
        KVGrpc.getRangeMethod(),
        keys.get(prefix),
        reply -> open(connection, prefix),
        failure -> {
          members.failed(connection, failure);
          if (!over) {
            watcher.broken(failure.cause());
          }
        });
  }

  private void open(EtcdConnection connection, String prefix) {
    if (over) {
      return;
    }
    var requests = (ClientCallStreamObserver<WatchRequest>) connection.attach(this).watch(this);
    open = new Open(connection, requests);
    // The watch starts one revision early. etcd accepts a watch from the very revision that it has
    // compacted, although that revision's deletions are gone.
    requests.onNext(keys.watch(prefix, Math.max(1, afterRevision)));
  }

  @Override
  public void onNext(WatchResponse response) {
    if (open == null) {
      return;
    }
    if (response.getCompactRevision() != 0) {
      breakOff("etcd has compacted its history up to revision " + response.getCompactRevision());
    } else if (response.getCanceled()) {
      Status status =
          Status.CANCELLED.withDescription("watch ended: " + response.getCancelReason());
      breakOff(open.connection().failure(status).cause());
    } else {
      if (response.getEventsCount() > 0) {
        open.connection().watchDelivered();
      }
      response.getEventsList().stream()
          .map(keys::change)
          .filter(change -> change.revision() > afterRevision)
          .forEach(arrived::add);
      deliverWholeRevisions(EtcdKeyspace.moreFragmentsFollow(response));
    }
  }

  private void deliverWholeRevisions(boolean moreToCome) {
    if (arrived.isEmpty()) {
      return;
    }
    long last = arrived.get(arrived.size() - 1).revision();
    List<Store.Change> whole =
        arrived.stream().takeWhile(change -> !moreToCome || change.revision() < last).toList();
    arrived.subList(0, whole.size()).clear();
    if (!whole.isEmpty()) {
      watcher.changed(whole);
    }
  }

  @Override
  public void onError(Throwable error) {
    ended(Status.fromThrowable(error));
  }

  @Override
  public void onCompleted() {
    ended(Status.UNAVAILABLE.withDescription("it closed the watch"));
  }

  void breakOff(String cause) {
    if (open != null) {
      cancel();
      watcher.broken(cause);
    }
  }

  void cancel() {
    over = true;
    Open was = open;
    open = null;
    if (was != null) {
      was.connection().detach(this);
      was.requests().cancel("the watch is over", null);
    }
  }

  private void ended(Status status) {
    if (open != null) {
      EtcdConnection connection = open.connection();
      EtcdFailure failure = connection.failure(status);
      members.failed(connection, failure);
      breakOff(failure.cause());
    }
  }
}
