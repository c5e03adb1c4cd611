package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.file.Path;
import java.time.Duration;
import java.util.List;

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
    if (directory.has(SEEN_RUNNING_FILE) && !ServerUnit.hostIsStopping(deadline)) {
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
    try {
      instance.postmaster().launch(List.of(), limit);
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
}
