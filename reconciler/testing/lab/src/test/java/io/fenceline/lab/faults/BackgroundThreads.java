package io.fenceline.lab.faults;

import java.time.Duration;
import java.util.List;
import java.util.concurrent.CopyOnWriteArrayList;

/** Background threads. One that dies fails the run, or the history would quietly have a hole. */
final class BackgroundThreads implements AutoCloseable {
  private static final Duration STOP_TIMEOUT = Duration.ofMinutes(3);

  private final List<Thread> threads = new CopyOnWriteArrayList<>();
  private final List<Throwable> failures = new CopyOnWriteArrayList<>();
  private volatile boolean dismissed;

  void start(String name, Runnable task) {
    Thread thread = new Thread(task, name);
    thread.setDaemon(true);
    thread.setUncaughtExceptionHandler((dead, cause) -> failures.add(cause));
    thread.start();
    threads.add(thread);
  }

  /** Repeats a step, with a pause after each, until the crew is closed. */
  void repeat(String name, Duration pause, Runnable step) {
    start(
        name,
        () -> {
          while (!dismissed) {
            step.run();
            OptionalWaits.pause(pause);
          }
        });
  }

  boolean isStopping() {
    return dismissed;
  }

  boolean isIdle() {
    requireNoFailure();
    return threads.stream().noneMatch(Thread::isAlive);
  }

  void requireNoFailure() {
    if (!failures.isEmpty()) {
      throw new IllegalStateException("the lab itself failed", failures.get(0));
    }
  }

  @Override
  public void close() {
    dismissed = true;
    if (!OptionalWaits.until(STOP_TIMEOUT, this::isIdle)) {
      throw new IllegalStateException(
          "threads did not end: " + threads.stream().filter(Thread::isAlive).toList());
    }
  }
}
