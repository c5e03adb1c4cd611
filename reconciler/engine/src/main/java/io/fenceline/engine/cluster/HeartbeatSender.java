package io.fenceline.engine.cluster;

import io.fenceline.engine.mirror.MirrorFeed;
import io.fenceline.engine.port.CommitResult;
import io.fenceline.engine.port.Store;
import io.fenceline.engine.port.Transaction;
import io.fenceline.engine.store.Heartbeat;
import io.fenceline.engine.store.RecordCodec;
import io.fenceline.engine.store.StoreKeys;
import io.fenceline.engine.support.Alarm;
import io.fenceline.engine.support.Loop;
import io.fenceline.engine.support.NodeIdentity;
import java.util.List;
import java.util.Optional;
import java.util.function.Supplier;
import org.jspecify.annotations.Nullable;
import org.slf4j.Logger;
import org.slf4j.LoggerFactory;

/**
 * Writes a node's heartbeats. Each is guarded by the node's member record, so they stop if another
 * process takes the name or the store is wiped.
 */
public final class HeartbeatSender {
  private static final Logger LOG = LoggerFactory.getLogger(HeartbeatSender.class);

  private final Store store;
  private final Loop loop;
  private final NodeIdentity self;
  private final MirrorFeed feed;
  private final Supplier<Heartbeat> heartbeat;
  private final Runnable onNameLost;
  private final Alarm next;
  private boolean sending;
  private volatile @Nullable String lastFailure;

  public HeartbeatSender(
      Store store,
      Loop loop,
      NodeIdentity self,
      MirrorFeed feed,
      Supplier<Heartbeat> heartbeat,
      Runnable onNameLost) {
    this.store = store;
    this.loop = loop;
    this.self = self;
    this.feed = feed;
    this.heartbeat = heartbeat;
    this.onNameLost = onNameLost;
    this.next = new Alarm(loop, this::send);
  }

  /** Starts sending, unless it already has. */
  public void start() {
    if (!sending) {
      sending = true;
      send();
    }
  }

  /** Why the last heartbeat was not acknowledged. Any thread may ask. */
  public Optional<String> lastFailure() {
    return Optional.ofNullable(lastFailure);
  }

  // The next heartbeat does not wait for the answer to this one, which may be stuck at a frozen
  // etcd member.
  private void send() {
    Heartbeat current = heartbeat.get();
    next.set(current.interval());
    Transaction write =
        new Transaction(
            List.of(self.holdsName()),
            List.of(RecordCodec.put(StoreKeys.heartbeat(self.name()), current)));
    loop.when(store.commit(write), this::answered);
  }

  private void answered(CommitResult result) {
    if (result instanceof CommitResult.Committed committed) {
      lastFailure = null;
      feed.expectRevision(committed.revision());
    } else if (result instanceof CommitResult.Unknown unknown) {
      if (lastFailure == null) {
        LOG.warn("heartbeats are not reaching the store: {}", unknown.cause());
      }
      lastFailure = unknown.cause();
    } else if (sending) {
      sending = false;
      next.cancel();
      onNameLost.run();
    }
  }
}
