package io.fenceline.drivers.postgres;

import io.fenceline.driver.Call;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.RestartCheck;
import io.fenceline.driver.WorkloadProblem;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.NoAnswerException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.function.BooleanSupplier;
import java.util.function.Supplier;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * Restarts a server in the role that it has. A restart holds the device's change lock, and its stop
 * can take minutes. So a fence or a promotion goes through {@link #interruptFor}, which ends it.
 */
final class ServerRestart {
  private static final Duration CHECK_TIMEOUT = Duration.ofSeconds(20);

  private final PostgresInstance instance;
  private final Postmaster postmaster;
  private final PostgresStartGate gate;
  private @Nullable Thread running;
  private int urgentChanges;
  private boolean interrupted;

  ServerRestart(PostgresInstance instance, PostgresStartGate gate) {
    this.instance = instance;
    this.postmaster = instance.postmaster();
    this.gate = gate;
  }

  /** A server that is stopped or hung cannot be examined, and a restart is the way to fix it. */
  RestartCheck check(Deadline callDeadline) {
    instance.requireNoRewriteInProgress();
    Deadline deadline = Deadlines.cappedAt(Deadlines.share(callDeadline, 3), CHECK_TIMEOUT);
    if (postmaster.running().filter(PidFile::ready).isEmpty()) {
      return new RestartCheck("PostgreSQL is not accepting connections", List.of(), List.of());
    }
    try {
      List<WorkloadProblem> problems =
          new ArrayList<>(StartCheck.inPresentRole(instance, deadline));
      // PostgreSQL crashes if it cannot write the shutdown checkpoint.
      new DiskCheck(instance.directory()).full(deadline).ifPresent(problems::add);
      ConfiguredSettings settings = ConfiguredSettings.read(instance.server(), deadline);
      List<String> pending = settings.pendingRestart();
      return new RestartCheck(
          "PostgreSQL "
              + settings.now("server_version")
              + (pending.isEmpty() ? "" : "; a restart changes " + String.join(", ", pending)),
          problems,
          ConfiguredSettings.STANDBY_LIMITS.stream()
              .map(
                  name ->
                      new RestartCheck.Limit(
                          name,
                          Long.parseLong(settings.now(name)),
                          settings.numberAfterRestart(name)))
              .toList());
    } catch (DeviceException e) {
      if (e instanceof NoAnswerException || ServerRole.hasNoFreeConnection(e)) {
        return new RestartCheck("PostgreSQL does not answer", List.of(), List.of());
      }
      throw e;
    }
  }

  /** Makes a change that must not wait for a restart. */
  Outcome interruptFor(Supplier<Outcome> change) {
    synchronized (this) {
      urgentChanges++;
      if (running != null) {
        interrupted = true;
        running.interrupt();
      }
    }
    try {
      return change.get();
    } finally {
      synchronized (this) {
        urgentChanges--;
      }
    }
  }

  /** The caller holds the change lock. */
  Outcome run(Call call, BooleanSupplier ownsPlan) {
    Outcome gaveWay = Outcome.failed("a fence or a promotion has taken over");
    synchronized (this) {
      if (urgentChanges > 0) {
        return gaveWay;
      }
      running = Thread.currentThread();
      interrupted = false;
    }
    Outcome outcome;
    try {
      outcome = DeviceErrors.catchAsOutcome(() -> Outcome.done(stopAndStart(call, ownsPlan)));
    } finally {
      synchronized (this) {
        running = null;
      }
    }
    synchronized (this) {
      if (interrupted) {
        Thread.interrupted();
        return gaveWay;
      }
    }
    return outcome;
  }

  private String stopAndStart(Call call, BooleanSupplier ownsPlan) {
    Deadline deadline = call.deadline();
    instance.requireProcessVisible(deadline);
    RestartCheck before = check(deadline);
    if (!before.problems().isEmpty()) {
      throw new DeviceException(
          before.problems().stream()
              .map(WorkloadProblem::describe)
              .collect(Collectors.joining("; ")));
    }
    StandbyProof proof = new StandbyProof(instance);
    boolean wasRunning = postmaster.running().isPresent();
    boolean standby = wasRunning ? proof.runsAsStandby() : proof.startsAsStandby();
    if (standby) {
      // If the restart is cut short, the mark has the node start the standby later.
      proof.markStoppedByFence();
    } else {
      requireMayRunAsPrimary(call, ownsPlan);
      if (!before.limits().isEmpty()) {
        checkpoint(deadline);
        requireMayRunAsPrimary(call, ownsPlan);
      }
    }
    String remark = stop(wasRunning, deadline);
    if (standby) {
      new StandbyStarter(instance).start(deadline);
    } else {
      requireMayRunAsPrimary(call, ownsPlan);
      postmaster.start(deadline);
    }
    return (wasRunning ? "restarted; " : "started; ") + check(deadline).detail() + remark;
  }

  private void requireMayRunAsPrimary(Call call, BooleanSupplier ownsPlan) {
    gate.requireNoLaterFence(call);
    if (!ownsPlan.getAsBoolean()) {
      throw new DeviceException("it is a primary, and its site does not own the plan");
    }
    if (instance.directory().has(DataDirectory.STANDBY_SIGNAL)
        || instance.directory().isPromoting()) {
      throw new DeviceException("a fence or a promotion of it has not finished");
    }
  }

  /** Writes the dirty buffers while the server still serves, so that the stop is short. */
  private void checkpoint(Deadline deadline) {
    Deadline limit = Deadlines.share(deadline, 2);
    instance
        .server()
        .psql(limit)
        .unpooled()
        .query(limit, "set statement_timeout = 0", "checkpoint");
  }

  /** A stop that is stuck, or that would leave no time for the start, is forced. */
  private String stop(boolean wasRunning, Deadline deadline) {
    StopResult clean =
        wasRunning ? postmaster.stopCleanly(Deadlines.share(deadline, 2), () -> false) : null;
    if (clean != null && clean.kind() == StopResult.Kind.STOPPED) {
      return "";
    }
    postmaster.stop(deadline);
    return clean == null ? "" : "; the stop was not clean: " + clean.detail();
  }
}
