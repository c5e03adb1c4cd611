package io.fenceline.drivers.postgres;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;

/** One data directory and the ways to work on it. */
record Instance(
    PostgresSettings settings,
    Host host,
    DataDirectory directory,
    Programs programs,
    Postmaster postmaster,
    LocalServer server) {
  static Instance of(Settings values, Host host) {
    PostgresSettings settings = new PostgresSettings(values);
    DataDirectory directory = new DataDirectory(settings.dataDir());
    Programs programs = new Programs(directory);
    return new Instance(
        settings,
        host,
        directory,
        programs,
        new Postmaster(settings, directory, programs),
        new LocalServer(settings, host, directory, programs));
  }

  /** Refuses a directory that is half rewritten. */
  void requireUnsealed() {
    if (directory.seal().isPresent()) {
      throw new DeviceException(
          directory.path()
              + " is part-way through a rewind or rebuild: run fenceline standby to finish it");
    }
  }
}
