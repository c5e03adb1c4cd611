package io.fenceline.stores.etcd;

import io.netty.util.concurrent.DefaultThreadFactory;
import java.time.Duration;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.TimeUnit;
import java.util.function.Supplier;

/** Runs something that blocks on a thread of its own, away from the store's I/O thread. */
final class BlockingCall {
  private static final ThreadFactory THREADS = new DefaultThreadFactory("etcd-aside", true);

  private BlockingCall() {}

  static <T> CompletableFuture<T> get(Supplier<T> work, T otherwise, Duration wait) {
    return CompletableFuture.supplyAsync(work, task -> THREADS.newThread(task).start())
        .exceptionally(thrown -> otherwise)
        .completeOnTimeout(otherwise, wait.toMillis(), TimeUnit.MILLISECONDS);
  }
}
