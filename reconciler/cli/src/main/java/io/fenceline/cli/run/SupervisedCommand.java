package io.fenceline.cli.run;

import io.fenceline.core.status.Lease;
import io.fenceline.drivers.support.ProcessText;
import io.fenceline.support.UserException;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A command in a session of its own, everything that it starts, and their keeper. */
final class SupervisedCommand {
  /**
   * Set in the command's environment. The keeper uses it to find a daemon, which has left both the
   * command's session and its parent.
   */
  private static final String MARKER_VARIABLE = "FENCELINE_RUN";

  private final String id = UUID.randomUUID().toString();
  private final SupervisorTimings timings;
  private final KeeperProcess keeper;
  private final Process command;

  /** Starts the keeper first, so that the command never runs without one. */
  SupervisedCommand(List<String> words, Lease lease, SupervisorTimings timings) {
    this.timings = timings;
    this.keeper = newKeeper();
    ProcessBuilder builder =
        new ProcessBuilder(Stream.concat(Stream.of("setsid", "--"), words.stream()).toList())
            .inheritIO();
    Map<String, String> environment = builder.environment();
    ProcessText.restoreCallersLocale(environment);
    environment.remove("FENCELINE_TOKEN");
    environment.put("FENCELINE_PLAN", lease.plan().value());
    environment.put("FENCELINE_SITE", lease.site().value());
    environment.put("FENCELINE_GENERATION", String.valueOf(lease.generation()));
    environment.put(MARKER_VARIABLE, id);
    try {
      command = builder.start();
    } catch (IOException e) {
      keeper.stop(() -> {});
      throw UserException.of("cannot start the command", e);
    }
    keeper.watch(command.pid());
  }

  Process command() {
    return command;
  }

  KeeperProcess keeper() {
    return keeper;
  }

  /**
   * Returns once every process has gone.
   *
   * @throws UserException if one is left
   */
  void stop() {
    if (keeper.stop(this::killTree)) {
      return;
    }
    // The keeper was killed, or gave up, or may have acted before the command had started.
    KeeperProcess second = newKeeper();
    second.watch(command.pid());
    if (!second.stop(this::killTree)) {
      throw new UserException("some of the command's processes are STILL RUNNING: fence this site");
    }
  }

  /** The fallback when the keeper hangs. It misses processes that have left their parent. */
  private void killTree() {
    if (command.isAlive()) {
      List<ProcessHandle> descendants = command.descendants().toList();
      command.destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private KeeperProcess newKeeper() {
    return new KeeperProcess(MARKER_VARIABLE + "=" + id, timings);
  }
}
