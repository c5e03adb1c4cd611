package io.fenceline.conformance;

import static org.assertj.core.api.Assertions.assertThat;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Replication;
import io.fenceline.driver.Restartable;
import io.fenceline.driver.Settings;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.function.BiFunction;
import java.util.function.Function;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/** One check's use of the driver: its opened device, its fault, and the search for leftovers. */
final class CheckSession implements AutoCloseable {
  private final DriverUnderTest subject;
  private final DriverConformance rig;
  private final int connectionsBefore;
  private final DriverOutput output;
  private final DriverCallThread caller;
  private @Nullable Device device;
  private @Nullable Repair repair;
  private boolean late;

  CheckSession(DriverUnderTest subject) throws Exception {
    this.subject = subject;
    this.rig = subject.rig;
    this.connectionsBefore = rig.openConnections();
    this.output = new DriverOutput();
    this.caller = new DriverCallThread(rig, output);
  }

  Description describe(Settings settings) throws InterruptedException {
    return mustWork("describe", () -> subject.driver.describe(settings));
  }

  Device device() throws InterruptedException {
    if (device == null) {
      Settings settings = subject.settings();
      device = mustWork("open", () -> subject.driver.open(settings, subject.host()));
    }
    return device;
  }

  void closeDevice() throws InterruptedException {
    Device opened = device;
    device = null;
    if (opened != null) {
      mustWork(
          "close",
          () -> {
            opened.close();
            return true;
          });
    }
  }

  Reading check(Duration timeout) throws InterruptedException {
    return call("check", timeout, Device::check, Reading::unknown);
  }

  Outcome change(DeviceChange change, Duration timeout) throws InterruptedException {
    return call(change.name(), timeout, change::make, Outcome::failed);
  }

  /** The other calls that only read, which a faulty device must not hold up either. */
  void callOtherReads(Duration timeout) throws InterruptedException {
    if (subject.can(Ability.READINESS)) {
      call("readiness", timeout, (d, c) -> ((ReadinessSource) d).readiness(c), Readiness::notReady);
    }
    if (subject.can(Ability.RESTART)) {
      call(
          "checkRestart",
          timeout,
          (d, c) -> ((Restartable) d).checkRestart(c).detail(),
          why -> why);
    }
    if (subject.can(Ability.REPLICATION)) {
      call("position", timeout, (d, c) -> ((Replication) d).position(c), why -> Optional.empty());
    }
  }

  /** Whether the last call ended past its deadline, which a node counts as silence. */
  boolean wasLate() {
    return late;
  }

  int threads() {
    return caller.threads().size();
  }

  void cause(Fault fault) throws Exception {
    repair = rig.cause(fault);
  }

  void repair() throws Exception {
    Repair pending = repair;
    repair = null;
    if (pending != null) {
      pending.run();
    }
  }

  /**
   * Searches for leaked secrets, threads and connections. It runs before the repair, since a
   * repaired device would release whatever is still waiting for it.
   */
  void finish() throws Exception {
    closeDevice();
    output.requireNoneOf(rig.secrets());
    if (!ConformancePolling.until(rig.grace(), () -> leftovers().isEmpty())) {
      assertThat(leftovers()).as("what the driver left behind").isEmpty();
    }
  }

  private List<String> leftovers() throws Exception {
    List<String> found = new ArrayList<>();
    caller.processes().forEach(process -> found.add("the process " + process.info()));
    caller.threads().stream()
        .filter(this::runsTheDriver)
        .forEach(thread -> found.add("the thread " + thread.getName()));
    int connections = rig.openConnections();
    if (connections > Math.max(connectionsBefore, rig.pooledConnections())) {
      found.add(connections + " open connections");
    }
    return found;
  }

  /** Whether the thread is in the driver's code. An idle thread of a shared pool is not. */
  private boolean runsTheDriver(Thread thread) {
    String prefix = subject.driver.getClass().getPackageName() + ".";
    return Stream.of(thread.getStackTrace()).anyMatch(at -> at.getClassName().startsWith(prefix));
  }

  <T> T call(
      String what,
      Duration timeout,
      BiFunction<Device, Call, T> method,
      Function<String, T> refused)
      throws InterruptedException {
    Device opened = device();
    Call call = subject.call(timeout);
    T result = caller.run(what, call.deadline(), () -> method.apply(opened, call), refused);
    late = call.deadline().expired();
    return result;
  }

  private <T> T mustWork(String what, Supplier<T> code) throws InterruptedException {
    return caller.run(
        what,
        Deadline.after(rig.patience()),
        code,
        why -> {
          throw new AssertionError(what + " failed: " + why);
        });
  }

  @Override
  public void close() {
    try (output) {
      repair();
      closeDevice();
    } catch (Exception e) {
      throw new IllegalStateException("the device was not repaired", e);
    } finally {
      caller.processes().forEach(ProcessHandle::destroyForcibly);
    }
  }
}
