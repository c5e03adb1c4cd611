package io.fenceline.server.runtime;

import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CompletableFuture;
import java.util.concurrent.CopyOnWriteArrayList;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AfterEach;
import org.junit.jupiter.api.Test;

class LoopSchedulerTest {
  private static final Duration WAIT_TIMEOUT = Duration.ofSeconds(60);

  private final List<Throwable> uncaught = new CopyOnWriteArrayList<>();
  private final List<Integer> ran = new CopyOnWriteArrayList<>();
  private final LoopScheduler loop = new LoopScheduler("test-loop", uncaught::add);

  @AfterEach
  void close() {
    loop.close();
  }

  @Test
  void runsTasksInOrderOnItsNamedDaemonThread() {
    IntStream.range(0, 500).forEach(i -> loop.execute(() -> ran.add(i)));
    Thread thread = CompletableFuture.supplyAsync(Thread::currentThread, loop).join();
    assertThat(ran).hasSize(500).isSorted();
    assertThat(thread.getName()).isEqualTo("test-loop");
    assertThat(thread.isDaemon()).isTrue();
  }

  @Test
  void aTimerNeverFiresEarlyByAnyLoopsClock() {
    try (LoopScheduler younger = new LoopScheduler("younger", uncaught::add)) {
      Duration due = loop.now().plusMillis(30);
      CompletableFuture<Duration> fired = new CompletableFuture<>();
      younger.after(Duration.ofMillis(30), () -> fired.complete(younger.now()));
      assertThat(fired.join()).isGreaterThanOrEqualTo(due);
    }
  }

  @Test
  void aCancelledTimerLeavesTheQueue() {
    var timer = loop.after(Duration.ofSeconds(Long.MAX_VALUE), () -> ran.add(1));
    assertThat(loop.queued()).isOne();
    timer.cancel();
    assertThat(loop.queued()).isZero();
  }

  @Test
  void whatATaskThrowsReachesTheHandlerAndTheLoopGoesOn() {
    Error error = new AssertionError("from a timer");
    loop.after(
        Duration.ZERO,
        () -> {
          throw error;
        });
    loop.execute(() -> ran.add(1));
    await().atMost(WAIT_TIMEOUT).until(() -> !ran.isEmpty());
    assertThat(uncaught).containsExactly(error);
  }

  @Test
  void closingDropsWhatIsQueuedAndWhatComesLater() throws InterruptedException {
    Thread thread = CompletableFuture.supplyAsync(Thread::currentThread, loop).join();
    loop.execute(
        () -> {
          loop.execute(() -> ran.add(1));
          loop.after(Duration.ofHours(1), () -> ran.add(2));
          loop.close();
          loop.execute(() -> ran.add(3));
        });
    thread.join(WAIT_TIMEOUT.toMillis());
    assertThat(thread.isAlive()).isFalse();
    assertThat(ran).isEmpty();
    assertThat(uncaught).isEmpty();
  }
}
