package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.util.List;

/** What {@code pg_controldata} says, which needs no running server. */
record ControlData(String report) {
  static ControlData read(PostgresPrograms programs, Deadline deadline) {
    return new ControlData(
        programs
            .postgres("pg_controldata", List.of(), deadline)
            .env("LC_ALL", "C")
            .run(deadline)
            .orThrow());
  }

  boolean inArchiveRecovery() {
    return state().equals("in archive recovery");
  }

  boolean cleanlyShutDown() {
    return state().startsWith("shut down");
  }

  /** For a stopped server: whether it last ran as a primary and did not shut down cleanly. */
  boolean crashedAsPrimary() {
    return !cleanlyShutDown() && !inArchiveRecovery();
  }

  /** For a stopped server: whether it last ran as a primary. */
  boolean lastRanAsPrimary() {
    return crashedAsPrimary() || state().equals("shut down");
  }

  long checkpointTimeline() {
    return Long.parseLong(field("Latest checkpoint's TimeLineID"));
  }

  /** Whether the WAL records every page that changed, as pg_rewind needs. */
  boolean supportsRewind() {
    return field("wal_log_hints setting").equals("on")
        || !field("Data page checksum version").equals("0");
  }

  /** The lowest value of a setting such as max_connections with which a standby can replay. */
  long standbyLimit(String setting) {
    return Long.parseLong(field(setting.replace("transaction", "xact") + " setting"));
  }

  private String state() {
    return field("Database cluster state");
  }

  private String field(String name) {
    return report
        .lines()
        .filter(line -> line.startsWith(name + ":"))
        .map(line -> line.substring(name.length() + 1).strip())
        .findFirst()
        .orElseThrow(() -> new DeviceException("pg_controldata does not report " + name));
  }
}
