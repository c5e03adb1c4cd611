package io.fenceline.server.devices;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.Deadman;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Drillable;
import io.fenceline.driver.Fence;
import io.fenceline.driver.HoldableRoute;
import io.fenceline.driver.Machine;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.PowerRestore;
import io.fenceline.driver.Readiness;
import io.fenceline.driver.ReadinessSource;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Replication;
import io.fenceline.driver.ReplicationUpkeep;
import io.fenceline.driver.Restartable;
import io.fenceline.driver.RouteDestination;
import io.fenceline.driver.RouteDevice;
import io.fenceline.driver.RouteReading;
import io.fenceline.driver.SiteRoute;
import io.fenceline.driver.Standby;
import io.fenceline.driver.StandbyRoute;
import io.fenceline.driver.StandbyStart;
import io.fenceline.driver.StartGate;
import io.fenceline.driver.Switchover;
import io.fenceline.driver.SynchronousCommit;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.call.RestartLimits;
import io.fenceline.model.state.Action;
import java.time.Duration;
import java.util.Objects;
import java.util.Optional;
import java.util.OptionalLong;
import java.util.function.Function;

/** Turns a task into the one driver method that it stands for, and checks what that returns. */
final class DriverInvocation {
  /** A position is stored with its plan's state, which must stay small. */
  private static final int MAX_POSITION_CHARS = 4096;

  private final Device device;
  private final Devices.Task task;
  private final Call call;

  DriverInvocation(Device device, Devices.Task task, Deadline deadline) {
    this.device = device;
    this.task = task;
    this.call = call(task, deadline);
  }

  static Call call(Devices.Task task, Deadline deadline) {
    return new Call(
        task.plan().value(),
        task.site().value(),
        task.target().name().value(),
        task.generation().value(),
        deadline,
        task.upstream(),
        task.perimeter(),
        task.group());
  }

  CallResult invoke() {
    return switch (task.action()) {
      case CHECK -> read(device.check(call));
      case READINESS -> as(ReadinessSource.class, source -> ready(source.readiness(call)));
      case CHECK_SWITCHOVER ->
          as(
              Switchover.class,
              db -> CallResult.of(task.began(), Objects.requireNonNull(db.checkSwitchover(call))));
      case PREPARE_SWITCHOVER -> as(Switchover.class, db -> outcome(db.prepareSwitchover(call)));
      case FINISH_ARCHIVING -> as(Switchover.class, db -> outcome(db.finishArchiving(call)));
      case FENCE ->
          task.cleanStop() && device instanceof Switchover db
              ? outcome(db.fenceCleanly(call))
              : as(Fence.class, fence -> outcome(fence.fence(call)));
      case UNFENCE -> as(Fence.class, fence -> outcome(fence.unfence(call)));
      case STANDBY ->
          as(Standby.class, db -> outcome(db.standbyInSteps(call, task.discardDiverged())));
      case SEAL_EMPTY -> as(Standby.class, db -> outcome(db.sealEmpty(call)));
      case CHECK_RESTART ->
          as(Restartable.class, db -> RestartLimits.toResult(task.began(), db.checkRestart(call)));
      case RESTART -> as(Restartable.class, db -> outcome(db.restart(call, task.ownsPlan())));
      case START_STANDBY ->
          as(
              StandbyStart.class,
              db -> outcome(task.argument() == null ? db.start(call) : db.startAsSource(call)));
      case ROUTE -> as(Standby.class, db -> route(db.route(call)));
      case POSITION -> as(Replication.class, db -> position(db.position(call)));
      case PROGRESS -> as(Replication.class, db -> progress(db.progress(call)));
      case CATCH_UP -> as(Replication.class, db -> outcome(db.reach(call, argument())));
      case ARM -> as(Deadman.class, deadman -> outcome(deadman.arm(call)));
      case RENEW -> as(Deadman.class, deadman -> outcome(deadman.renew(call)));
      case DISARM -> as(Deadman.class, deadman -> outcome(deadman.disarm(call)));
      case INSTALL_GATE -> as(StartGate.class, gate -> outcome(gate.installGate(call)));
      case PERMIT_STANDBY -> as(StartGate.class, gate -> outcome(gate.permitStandby(call)));
      case PERMIT_PRIMARY -> as(StartGate.class, gate -> outcome(gate.permitPrimary(call)));
      case REMOVE_GATE -> as(StartGate.class, gate -> outcome(gate.removeGate(call)));
      case RESTORE_POLICY ->
          as(PowerRestore.class, power -> outcome(power.setRestorePolicy(call, argument())));
      case READ_COMMITS ->
          as(
              SynchronousCommit.class,
              db -> CallResult.of(task.began(), Objects.requireNonNull(db.readCommits(call))));
      case APPLY_REQUIRED -> as(SynchronousCommit.class, db -> outcome(db.applyRequired(call)));
      case MAINTAIN_REPLICATION ->
          as(ReplicationUpkeep.class, db -> outcome(db.maintainReplication(call)));
      case READ_ROUTE ->
          as(RouteDevice.class, route -> routeRead(route.readRoute(call, destination())));
      case POINT_ROUTE -> as(RouteDevice.class, route -> outcome(route.point(call, destination())));
      case WITHDRAW_ROUTE -> as(SiteRoute.class, route -> outcome(route.withdraw(call)));
      case HOLD_ROUTE -> as(HoldableRoute.class, route -> outcome(route.hold(call, destination())));
      case RELEASE_ROUTE ->
          as(HoldableRoute.class, route -> outcome(route.release(call, destination())));
      case MEASURE_LAG -> as(Drillable.class, db -> lag(db.measureLag(call)));
      case MAKE_COPY -> as(Drillable.class, db -> outcome(db.makeCopy(call, drill().progress())));
      case PROMOTE_COPY -> as(Drillable.class, db -> outcome(db.promoteCopy(call)));
      case CHECK_COPY ->
          as(
              Drillable.class,
              db -> outcome(db.checkCopy(call, Objects.requireNonNull(drill().check()))));
      case REMOVE_COPY -> as(Drillable.class, db -> outcome(db.removeCopy(call)));
      // The engine answers these itself.
      case LAST_IN_STEP, WATCH_COMMITS, WATCH_ROUTE, WATCH_DRILL -> unsupported();
    };
  }

  /** Calls the device through one of the optional interfaces, if it implements that. */
  private <T> CallResult as(Class<T> ability, Function<T, CallResult> method) {
    return ability.isInstance(device) ? method.apply(ability.cast(device)) : unsupported();
  }

  private CallResult unsupported() {
    String message = "the " + task.target().driver() + " driver does not support " + task.action();
    return task.action() == Action.READINESS
        ? ready(Readiness.notReady(message))
        : outcome(Outcome.unsupported(message));
  }

  private String argument() {
    return Objects.requireNonNull(task.argument());
  }

  private RouteDestination destination() {
    return Objects.requireNonNull(task.destination());
  }

  private Devices.DrillCall drill() {
    return Objects.requireNonNull(task.drill());
  }

  /** A negative lag counts as unknown, because it would meet every objective. */
  private CallResult lag(Optional<Duration> lag) {
    String millis =
        lag.filter(found -> !found.isNegative())
            .map(found -> Long.toString(found.toMillis()))
            .orElse(null);
    return CallResult.of(task.began(), Outcome.done(""), millis);
  }

  private CallResult routeRead(RouteReading reading) {
    Objects.requireNonNull(reading.pointing());
    return outcome(Outcome.done(reading.detail())).withRouteReading(reading);
  }

  private CallResult read(Reading reading) {
    Objects.requireNonNull(reading.state());
    Machine said = reading.machine();
    // A plugin may pass a placeholder on, which would make unrelated hosts look like one.
    Machine machine =
        said == null ? null : Machine.of(said.uuid(), said.serial(), said.restorePolicy());
    return CallResult.of(task.began(), reading.withMachine(machine));
  }

  /** A negative lag is refused, because it would pass every limit. */
  private CallResult ready(Readiness readiness) {
    Long lag = readiness.lagBytes();
    if (lag != null && lag < 0) {
      throw new DeviceException("the driver reported a lag of " + lag + " bytes");
    }
    return CallResult.of(task.began(), readiness);
  }

  private CallResult route(StandbyRoute route) {
    return CallResult.of(task.began(), Outcome.done(route.detail()), route.kind().name());
  }

  private CallResult position(Optional<String> position) {
    if (position.filter(value -> value.length() > MAX_POSITION_CHARS).isPresent()) {
      throw new DeviceException("the driver reported a position that is too long to store");
    }
    return position
        .map(value -> CallResult.of(task.began(), Outcome.done("at " + value), value))
        .orElseGet(() -> outcome(Outcome.failed("the workload reported no position")));
  }

  private CallResult progress(OptionalLong progress) {
    return position(progress.stream().mapToObj(Long::toString).findFirst());
  }

  private CallResult outcome(Outcome outcome) {
    Objects.requireNonNull(outcome.kind());
    return CallResult.of(task.began(), outcome, null);
  }
}
