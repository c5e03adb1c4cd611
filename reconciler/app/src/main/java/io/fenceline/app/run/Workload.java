package io.fenceline.app.run;

import io.fenceline.app.support.Failure;
import io.fenceline.core.view.Lease;
import io.fenceline.drivers.support.ProcessText;
import java.io.IOException;
import java.util.List;
import java.util.Map;
import java.util.UUID;
import java.util.stream.Stream;

/** A command in a session of its own, everything that it starts, and their keeper. */
final class Workload {
  /** Finds a process that has left both the session and its parent, as a daemon does. */
  private static final String MARK = "FENCELINE_RUN";

  private final String id = UUID.randomUUID().toString();
  private final Timings timings;
  private final Keeper keeper;
  private final Process command;

  /** Starts the keeper first, so that the command never runs without one. */
  Workload(List<String> words, Lease lease, Timings timings) {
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
    environment.put(MARK, id);
    try {
      command = builder.start();
    } catch (IOException e) {
      keeper.stop(() -> {});
      throw Failure.of("cannot start the command", e);
    }
    keeper.watch(command.pid());
  }

  Process command() {
    return command;
  }

  Keeper keeper() {
    return keeper;
  }

  /**
   * Returns once every process has gone.
   *
   * @throws Failure if one is left
   */
  void stop() {
    if (keeper.stop(this::killTree)) {
      return;
    }
    // The keeper was killed, or gave up, or may have acted before the command had started.
    Keeper second = newKeeper();
    second.watch(command.pid());
    if (!second.stop(this::killTree)) {
      throw new Failure("some of the command's processes are STILL RUNNING: fence this site");
    }
  }

  /** As much as can be found without a keeper. */
  private void killTree() {
    if (command.isAlive()) {
      List<ProcessHandle> descendants = command.descendants().toList();
      command.destroyForcibly();
      descendants.forEach(ProcessHandle::destroyForcibly);
    }
  }

  private Keeper newKeeper() {
    return new Keeper(MARK + "=" + id, timings);
  }
}
