package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import io.fenceline.drivers.support.Subprocess;
import java.nio.file.Files;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;
import java.util.Optional;
import java.util.stream.Stream;

/**
 * After a reboot, the start gate makes the host's own start of PostgreSQL fail. Once the server is
 * permitted, this class makes that start again, unless an operator had left the server stopped.
 */
final class ServerAutostart {
  /** A file that exists if the server was running when the node last looked. */
  private static final String SEEN_RUNNING_FILE = "fenceline.running";

  private static final Duration LAUNCH_TIMEOUT = Duration.ofSeconds(4);

  private final PostgresInstance instance;
  private final DataDirectory directory;

  ServerAutostart(PostgresInstance instance) {
    this.instance = instance;
    this.directory = instance.directory();
  }

  void noteRunning() {
    if (!wasSeenRunning()) {
      try {
        directory.write(SEEN_RUNNING_FILE, "");
      } catch (DeviceException diskFull) {
        // The permit matters more, and the next call tries again.
      }
    }
  }

  /**
   * Notes that someone stopped the server. A stop during the host's shutdown does not count, since
   * the server should come back after the reboot.
   */
  void noteStopped(Deadline deadline) {
    if (directory.has(SEEN_RUNNING_FILE)
        && systemctl(deadline, "is-system-running")
            .filter(state -> state.out().strip().equals("stopping"))
            .isEmpty()) {
      forget();
    }
  }

  void forget() {
    directory.delete(SEEN_RUNNING_FILE);
  }

  boolean isMeantToRun() {
    List<String> mode =
        new DataDirectory(startConf().resolveSibling(""))
            .read("start.conf")
            .orElse("")
            .lines()
            .map(line -> line.replaceFirst("#.*", "").strip())
            .toList();
    // A power cut leaves the pid file behind.
    return !mode.contains("disabled")
        && (mode.contains("auto") || directory.has("postmaster.pid") || wasSeenRunning());
  }

  /** Returns once the server's process exists, which may be long before it takes connections. */
  void start(Deadline deadline) {
    Deadline limit = Deadlines.cappedAt(deadline, LAUNCH_TIMEOUT);
    Optional<String> unit = instance.permit().config().debianUnit();
    // Use Debian's unit where there is one, so that systemd tracks the server. But the unit cannot
    // pass the option that keeps a crashed primary on its own timeline.
    if (unit.isPresent()
        && !instance.postmaster().needsOwnTimeline(deadline)
        && systemctl(limit, "start", "--no-block", "--no-ask-password", "--", unit.get())
            .filter(result -> result.exit() == 0)
            .isPresent()) {
      if (!Deadlines.pollUntil(limit, Duration.ofMillis(10), this::isRunning)) {
        throw new DeviceException(
            "it is permitted, but has not started yet: see systemctl status " + unit.get());
      }
      return;
    }
    try {
      instance.postmaster().start(limit);
    } catch (NoAnswerException stillStarting) {
      if (!isRunning()) {
        throw stillStarting;
      }
    }
  }

  private boolean isRunning() {
    return PidFile.live(directory).isPresent();
  }

  /** False if Debian's start.conf was edited since, because that edit is the newer instruction. */
  private boolean wasSeenRunning() {
    return directory.has(SEEN_RUNNING_FILE)
        && directory.path().resolve(SEEN_RUNNING_FILE).toFile().lastModified()
            >= startConf().toFile().lastModified();
  }

  private Path startConf() {
    return instance.permit().config().path().resolveSibling("start.conf");
  }

  /** Empty where systemd is not running. */
  private static Optional<Subprocess.Result> systemctl(Deadline deadline, String... arguments) {
    return Subprocess.onPath("systemctl")
        .findFirst()
        .filter(program -> Files.isDirectory(Path.of("/run/systemd/system")))
        .map(
            program ->
                new Subprocess(
                        "systemctl",
                        Stream.concat(Stream.of(program.toString()), Stream.of(arguments)).toList())
                    .run(deadline));
  }
}
