package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.drivers.support.HostFiles;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;

/**
 * Makes one attempt to start a stopped server: through its {@link ServerUnit} if it has one, and
 * otherwise with pg_ctl and what is known of its {@link LastStart}. {@link Postmaster} decides
 * which settings to override.
 */
record ServerLauncher(
    PostgresSettings settings,
    DataDirectory directory,
    PostgresPrograms programs,
    ServerUnit unit) {

  /**
   * Returns why the server did not start, or nothing if it is up.
   *
   * @param overrides each as NAME=VALUE, for this start only
   */
  Optional<String> launch(List<String> overrides, Predicate<PidFile> isUp, Deadline deadline) {
    BooleanSupplier up = () -> PidFile.live(directory).filter(isUp).isPresent();
    Optional<String> name = unit.readyToStart(deadline);
    // A unit takes no options, so they go in a file. On a full disk only pg_ctl can pass them.
    if (name.isPresent() && StartOptions.saveForUnit(directory, overrides)) {
      try {
        return unit.start(name.get(), up, deadline)
            ? Optional.empty()
            : Optional.of("see journalctl -u " + name.get());
      } catch (ServerUnit.NotPermitted e) {
        // The doctor reports that the server runs outside its unit.
      } finally {
        StartOptions.forgetTemporary(directory);
      }
    }
    StartOptions.saveForUnit(directory, List.of());
    Subprocess.Result result = runPgCtl(overrides, up, deadline);
    if (result.exit() != 0) {
      return Optional.of("see " + logFile() + " (" + result.summary() + ")");
    }
    // On PostgreSQL 18, pg_ctl succeeds if a standby that was shut down cleanly exits as it starts.
    return PidFile.live(directory).isPresent() ? Optional.empty() : Optional.of("see " + logFile());
  }

  /** Where an operator finds the server's output. */
  String whereToLook() {
    return unit.name().map(name -> "journalctl -u " + name + " and ").orElse("") + logFile();
  }

  private Path logFile() {
    return settings
        .path("log_file")
        .or(
            () ->
                Optional.ofNullable(unit.lastStart().log())
                    .map(Path::of)
                    .filter(log -> isOwners(log)))
        .orElse(directory.path().resolve("fenceline.log"));
  }

  /** Root may have opened the last log before it became PostgreSQL's user, who then cannot. */
  private boolean isOwners(Path log) {
    try {
      return Files.getAttribute(Files.exists(log) ? log : HostFiles.directoryOf(log), "unix:uid")
          .equals(directory.ownerId());
    } catch (IOException gone) {
      return false;
    }
  }

  /** pg_ctl gives the server a session of its own and the log file as its output. */
  private Subprocess.Result runPgCtl(
      List<String> overrides, BooleanSupplier up, Deadline deadline) {
    List<String> arguments =
        List.of(
            "start",
            "--wait",
            "--silent",
            "--timeout=" + (deadline.remaining().toSeconds() + 1),
            "--log=" + logFile(),
            "--options=" + StartOptions.of(settings, directory, overrides));
    try {
      // pg_ctl also waits until the server is ready, but it looks only every 100 ms.
      return programs
          .pgCtlAsBefore(unit.lastStart(), arguments, deadline)
          .startsDaemon(up)
          .run(deadline);
    } catch (NoAnswerException e) {
      throw PidFile.live(directory).isPresent() ? stillStarting() : e;
    }
  }

  NoAnswerException stillStarting() {
    return new NoAnswerException("PostgreSQL is still starting; see " + whereToLook());
  }
}
