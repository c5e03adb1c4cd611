package io.fenceline.engine.request;

import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.GitRefreshRequest;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Loop;
import io.fenceline.model.plan.NodeName;
import java.util.List;
import java.util.concurrent.atomic.AtomicBoolean;

/**
 * Asks the leader to read Git now, when any node has received a webhook. It rewrites one key that
 * the leader watches. A burst of webhooks costs at most five writes a second.
 */
public final class GitRefreshTrigger {
  private final Store store;
  private final Loop loop;
  private final NodeName node;
  private final AtomicBoolean wanted = new AtomicBoolean();
  private boolean idle = true;

  public GitRefreshTrigger(Store store, Loop loop, NodeName node) {
    this.store = store;
    this.loop = loop;
    this.node = node;
  }

  void trigger() {
    if (!wanted.getAndSet(true)) {
      loop.run(
          () -> {
            if (idle) {
              send();
            }
          });
    }
  }

  private void send() {
    idle = !wanted.getAndSet(false);
    if (!idle) {
      // No guard is needed: a write that lands late only causes one more fetch.
      loop.when(
          store.commit(
              new Transaction(
                  List.of(),
                  List.of(RecordCodec.put(StoreKeys.GIT_REFRESH, new GitRefreshRequest(node))))),
          result -> loop.retry(this::send));
    }
  }
}
