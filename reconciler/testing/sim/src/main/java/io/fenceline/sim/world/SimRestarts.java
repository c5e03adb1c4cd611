package io.fenceline.sim.world;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.RestartCheck;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.engine.port.Devices;
import java.util.List;
import java.util.Optional;
import org.jspecify.annotations.Nullable;

/**
 * A database's restarts. Each is a stop and a later start, so that anything can come in between.
 */
public final class SimRestarts {

  private final SimDatabase database;
  private long connections = 100;
  private long configuredConnections = 100;
  private boolean badConfiguration;
  private boolean failsToStart;

  /** The call that has stopped the database, until it starts it or something else intervenes. */
  private Devices.@Nullable Task underWay;

  SimRestarts(SimDatabase database) {
    this.database = database;
  }

  /** Changes a limit that takes effect at the next start. */
  public void configureConnections(long value) {
    configuredConnections = value;
  }

  /** A fault that the check before a restart finds. */
  public void setBadConfiguration(boolean value) {
    badConfiguration = value;
  }

  /** A fault that shows only once the database has been stopped. */
  public void setFailsToStart(boolean value) {
    failsToStart = value;
  }

  RestartCheck check() {
    return new RestartCheck(
        "",
        badConfiguration
            ? List.of(
                new WorkloadProblem(
                    WorkloadProblem.Kind.CANNOT_RESTART,
                    "its configuration has an error",
                    "correct the file"))
            : List.of(),
        List.of(new RestartCheck.Limit("max_connections", connections, configuredConnections)));
  }

  Outcome stop(Devices.Task task) {
    if (badConfiguration) {
      return Outcome.failed("its configuration has an error");
    } else if (!mayRun(task)) {
      return Outcome.failed("it is a primary, and its site does not own the plan");
    }
    database.setRunning(false);
    underWay = task;
    return Outcome.done("");
  }

  /** Why the call may not start the database, if it may not. */
  Optional<Outcome> refuseStart(Devices.Task task) {
    if (!task.equals(underWay)) {
      return Optional.of(Outcome.failed("another change has taken over"));
    } else if (!mayRun(task)) {
      return Optional.of(Outcome.failed("its site has lost the plan, so it stays stopped"));
    }
    return failsToStart ? Optional.of(Outcome.failed("it did not start")) : Optional.empty();
  }

  /** Any start reads the configuration. */
  void started() {
    connections = configuredConnections;
    interrupt();
  }

  void interrupt() {
    underWay = null;
  }

  private boolean mayRun(Devices.Task task) {
    return !database.isConfiguredAsPrimary() || task.ownsPlan().getAsBoolean();
  }
}
