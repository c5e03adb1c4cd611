package io.fenceline.drivers.postgres;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.NoAnswerException;
import java.nio.file.Path;
import java.util.List;
import java.util.Optional;

/** One data directory and the ways to work on it. */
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
        new Postmaster(settings, directory, programs, permit),
        new LocalServer(settings, host, directory, programs, Optional.empty()));
  }

  /** The same, with its SQL going through a session that stays open. */
  PostgresInstance withSession(PsqlSession session) {
    return new PostgresInstance(
        settings,
        host,
        directory,
        programs,
        permit,
        postmaster,
        new LocalServer(settings, host, directory, programs, Optional.of(session)));
  }

  /** Refuses a directory that is half rewritten. */
  void requireNoRewriteInProgress() {
    if (directory.rewriteMarker().isPresent()) {
      throw new DeviceException(
          directory.path()
              + " is part-way through a rewind or rebuild: run fenceline standby to finish it");
    }
  }

  /** A server in another container looks crashed from here, and must not be started twice. */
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
