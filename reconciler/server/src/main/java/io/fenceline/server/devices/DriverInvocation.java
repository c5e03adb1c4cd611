package io.fenceline.server.devices;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Replication;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.StartGate;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;

/** Turns a task into the one driver method that it stands for. */
final class DriverInvocation {
  /** A position is stored with its plan. */
  private static final int MAX_POSITION_CHARS = 4096;

  private DriverInvocation() {}

  static Call call(Devices.Task task, Deadline deadline) {
    return new Call(
        task.plan().value(),
        task.site().value(),
        task.target().name().value(),
        task.generation().value(),
        deadline,
        task.upstream(),
        task.perimeter());
  }

  static CallResult invoke(Device device, Devices.Task task, Deadline deadline) {
    Call call = call(task, deadline);
    return switch (task.action()) {
      case CHECK -> read(task, device.check(call));
      case READINESS ->
          device instanceof ReadinessSource source
              ? ready(task, source.readiness(call))
              : CallResult.of(task.began(), Readiness.notReady(unsupportedMessage(task)));
      case FENCE ->
          device instanceof Fence fence ? outcome(task, fence.fence(call)) : unsupported(task);
      case UNFENCE ->
          device instanceof Fence fence ? outcome(task, fence.unfence(call)) : unsupported(task);
      case STANDBY ->
          device instanceof Standby standby
              ? outcome(task, standby.standby(call, task.discardDiverged()))
              : unsupported(task);
      case ROUTE ->
          device instanceof Standby standby ? route(task, standby.route(call)) : unsupported(task);
      case POSITION ->
          device instanceof Replication replication
              ? position(task, replication.position(call))
              : unsupported(task);
      case PROGRESS ->
          device instanceof Replication replication
              ? progress(task, replication.progress(call))
              : unsupported(task);
      case ARM ->
          device instanceof Deadman deadman ? outcome(task, deadman.arm(call)) : unsupported(task);
      case RENEW ->
          device instanceof Deadman deadman
              ? outcome(task, deadman.renew(call))
              : unsupported(task);
      case DISARM ->
          device instanceof Deadman deadman
              ? outcome(task, deadman.disarm(call))
              : unsupported(task);
      case CATCH_UP ->
          device instanceof Replication replication
              ? outcome(task, replication.reach(call, Objects.requireNonNull(task.argument())))
              : unsupported(task);
      case INSTALL_GATE ->
          device instanceof StartGate gate
              ? outcome(task, gate.installGate(call))
              : unsupported(task);
      case PERMIT_STANDBY ->
          device instanceof StartGate gate
              ? outcome(task, gate.permitStandby(call))
              : unsupported(task);
      case PERMIT_PRIMARY ->
          device instanceof StartGate gate
              ? outcome(task, gate.permitPrimary(call))
              : unsupported(task);
      case REMOVE_GATE ->
          device instanceof StartGate gate
              ? outcome(task, gate.removeGate(call))
              : unsupported(task);
      case RESTORE_POLICY ->
          device instanceof PowerRestore power
              ? outcome(task, power.setRestorePolicy(call, Objects.requireNonNull(task.argument())))
              : unsupported(task);
      case LAST_IN_STEP -> unsupported(task);
    };
  }

  private static CallResult read(Devices.Task task, Reading reading) {
    Objects.requireNonNull(reading.state());
    Machine said = reading.machine();
    // A plugin may pass a placeholder on, which would make unrelated hosts look like one.
    Machine machine =
        said == null ? null : Machine.of(said.uuid(), said.serial(), said.restorePolicy());
    return CallResult.of(task.began(), reading.withMachine(machine));
  }

  /** A negative lag would pass every limit. */
  private static CallResult ready(Devices.Task task, Readiness readiness) {
    Long lag = readiness.lagBytes();
    if (lag != null && lag < 0) {
      throw new DeviceException("the driver reported a lag of " + lag + " bytes");
    }
    return CallResult.of(task.began(), readiness);
  }

  private static CallResult route(Devices.Task task, StandbyRoute route) {
    return CallResult.of(task.began(), Outcome.done(route.detail()), route.kind().name());
  }

  private static CallResult position(Devices.Task task, Optional<String> position) {
    if (position.filter(value -> value.length() > MAX_POSITION_CHARS).isPresent()) {
      throw new DeviceException("the driver reported a position that is too long to store");
    }
    return position
        .map(value -> CallResult.of(task.began(), Outcome.done("at " + value), value))
        .orElseGet(() -> outcome(task, Outcome.failed("the workload reported no position")));
  }

  private static CallResult progress(Devices.Task task, OptionalLong progress) {
    return position(task, progress.stream().mapToObj(Long::toString).findFirst());
  }

  private static CallResult outcome(Devices.Task task, Outcome outcome) {
    Objects.requireNonNull(outcome.kind());
    return CallResult.of(task.began(), outcome, null);
  }

  private static CallResult unsupported(Devices.Task task) {
    return outcome(task, Outcome.unsupported(unsupportedMessage(task)));
  }

  private static String unsupportedMessage(Devices.Task task) {
    return "the " + task.target().driver() + " driver does not support " + task.action();
  }
}
