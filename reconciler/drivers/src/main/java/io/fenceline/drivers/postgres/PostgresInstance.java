package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.file.Path;
import java.util.List;

/** One data directory, with the helpers that read it, run programs on it and query its server. */
record PostgresInstance(
    PostgresSettings settings,
    Host host,
    DataDirectory directory,
    PostgresPrograms programs,
    PermitFile permit,
    Postmaster postmaster,
    LocalServer server) {

  static PostgresInstance of(Settings values, Host host, List<Path> permitDirectories) {
    PostgresSettings settings = new PostgresSettings(values);
    DataDirectory directory = new DataDirectory(settings.dataDir());
    PostgresPrograms programs = new PostgresPrograms(directory);
    PermitFile permit = new PermitFile(settings, directory, permitDirectories);
    return new PostgresInstance(
        settings,
        host,
        directory,
        programs,
        permit,
        new Postmaster(
            settings,
            directory,
            programs,
            permit,
            new ServerUnit(settings, directory, programs, host)),
        new LocalServer(settings, host, directory, programs, new PsqlPool(PsqlPool.IDLE_TIME)));
  }

  /** Throws if a rewind or rebuild of the directory has not finished. */
  void requireNoRewriteInProgress() {
    if (directory.rewriteMarker().isPresent()) {
      throw new DeviceException(
          directory.path()
              + " is part-way through a rewind or rebuild: run fenceline standby to finish it");
    }
  }

  /**
   * Throws if the server answers but its process is hidden, as it is from another container. It
   * would look crashed, and the driver would start a second server on the same files.
   */
  void requireProcessVisible(Deadline deadline) {
    if (postmaster.running().isPresent() || PidFile.read(directory).isEmpty()) {
      return;
    }
    try {
      server.state(deadline);
    } catch (NoAnswerException crashed) {
      return;
    }
    if (postmaster.running().isEmpty()) {
      throw new ConfigurationException(
          "the server of "
              + directory.path()
              + " answers, but its process is hidden from the node: run both in one PID namespace");
    }
  }
}
