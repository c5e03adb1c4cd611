package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import java.util.concurrent.ExecutionException;
import java.util.concurrent.FutureTask;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Collectors;

/**
 * Runs a driver's code as a node does, on another thread that is interrupted at the deadline, and
 * notes the threads and processes that appear meanwhile.
 */
final class DriverCallThread {
  private static final long WATCH_MILLIS = 100;

  // Threads that the driver starts join this group, which tells them from the device's.
  private final ThreadGroup group = new ThreadGroup("conformance");
  private final Set<ProcessHandle> started = new HashSet<>();
  private final DriverConformance rig;
  private final DriverOutput output;

  DriverCallThread(DriverConformance rig, DriverOutput output) {
    this.rig = rig;
    this.output = output;
  }

  /** A {@link DeviceException} goes to {@code refused}; anything else thrown fails the check. */
  <T> T run(String what, Deadline deadline, Supplier<T> code, Function<String, T> refused)
      throws InterruptedException {
    Set<ProcessHandle> before = ProcessHandle.current().descendants().collect(Collectors.toSet());
    FutureTask<T> task = new FutureTask<>(code::get);
    Thread thread = new Thread(group, task, "conformance-call");
    thread.setDaemon(true);
    thread.start();
    watch(thread, deadline, before);
    thread.interrupt();
    watch(thread, Deadline.after(rig.grace()), before);
    noteProcesses(before);
    if (!task.isDone()) {
      AssertionError stuck =
          new AssertionError(what + " outlived its deadline and an interrupt by " + rig.grace());
      stuck.setStackTrace(thread.getStackTrace());
      throw stuck;
    }
    try {
      T result = task.get();
      assertThat(result).as("the result of %s", what).isNotNull();
      output.add(result);
      return result;
    } catch (ExecutionException e) {
      output.add(e);
      if (e.getCause() instanceof DeviceException refusal) {
        return refused.apply(String.valueOf(refusal.getMessage()));
      }
      throw new AssertionError(what + " threw " + e.getCause(), e);
    }
  }

  private void watch(Thread thread, Deadline until, Set<ProcessHandle> before)
      throws InterruptedException {
    while (thread.isAlive() && !until.expired()) {
      thread.join(Math.min(WATCH_MILLIS, until.remaining().toMillis() + 1));
      if (thread.isAlive()) {
        noteProcesses(before);
      }
    }
  }

  private void noteProcesses(Set<ProcessHandle> before) {
    for (ProcessHandle process : ProcessHandle.current().descendants().toList()) {
      if (!before.contains(process)) {
        started.add(process);
        process.info().commandLine().ifPresent(output::add);
      }
    }
  }

  /** Those that still run. A zombie has no command line. */
  List<ProcessHandle> processes() {
    return started.stream()
        .filter(process -> process.isAlive() && process.info().commandLine().isPresent())
        .filter(process -> !rig.belongsToDevice(process))
        .toList();
  }

  List<Thread> threads() {
    return Thread.getAllStackTraces().keySet().stream()
        .filter(thread -> group.parentOf(thread.getThreadGroup()))
        .toList();
  }
}
