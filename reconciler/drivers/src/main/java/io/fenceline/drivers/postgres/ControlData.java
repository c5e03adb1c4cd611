package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import java.nio.ByteBuffer;
import java.nio.ByteOrder;
import java.util.List;

/** What {@code pg_controldata} says, which needs no running server. */
record ControlData(String report) {
  private static final int STATE_OFFSET = 16;

  /** The states of a cluster, in PostgreSQL's order. */
  enum State {
    STARTING,
    SHUT_DOWN,
    SHUT_DOWN_IN_RECOVERY,
    SHUTTING_DOWN,
    CRASH_RECOVERY,
    ARCHIVE_RECOVERY,
    PRODUCTION;

    boolean isOfStandby() {
      return this == ARCHIVE_RECOVERY || this == SHUT_DOWN_IN_RECOVERY;
    }
  }

  /** Reads the state straight from the file, which is cheap enough for a polling loop. */
  static State stateOf(DataDirectory directory) {
    byte[] bytes = directory.readBytes("global/pg_control", STATE_OFFSET, Integer.BYTES);
    int state =
        bytes.length < Integer.BYTES
            ? -1
            : ByteBuffer.wrap(bytes).order(ByteOrder.nativeOrder()).getInt();
    if (state < 0 || state >= State.values().length) {
      throw new DeviceException(directory.path() + "/global/pg_control is missing or damaged");
    }
    return State.values()[state];
  }

  static ControlData read(PostgresPrograms programs, Deadline deadline) {
    return new ControlData(
        programs
            .postgres("pg_controldata", List.of(), deadline)
            .env("LC_ALL", "C")
            .run(deadline)
            .orThrow());
  }

  boolean cleanlyShutDown() {
    return state().startsWith("shut down");
  }

  /** For a stopped server: whether it last ran as a primary and did not shut down cleanly. */
  boolean crashedAsPrimary() {
    return !cleanlyShutDown() && !state().equals("in archive recovery");
  }

  /** For a stopped server: whether it last ran as a primary. */
  boolean lastRanAsPrimary() {
    return crashedAsPrimary() || state().equals("shut down");
  }

  long checkpointTimeline() {
    return Long.parseLong(field("Latest checkpoint's TimeLineID"));
  }

  /** The latest timeline that it is known to have reached. A promotion makes no checkpoint. */
  long timeline() {
    return Math.max(
        checkpointTimeline(), Long.parseLong(field("Min recovery ending loc's timeline")));
  }

  /** Where the latest checkpoint's record starts. */
  Lsn checkpoint() {
    return Lsn.parse(field("Latest checkpoint location"));
  }

  /** Where replay would begin. The server does not need earlier WAL. */
  Lsn redo() {
    return Lsn.parse(field("Latest checkpoint's REDO location"));
  }

  /** Whether it has yet to replay the WAL that makes a copy or a rewind consistent. */
  boolean isRestoringBackup() {
    return Lsn.parse(field("Backup start location")).isPast(Lsn.START);
  }

  /** How far a standby's data files may have been changed; zero for a primary. */
  Lsn minimumRecoveryEnd() {
    return Lsn.parse(field("Minimum recovery ending location"));
  }

  String systemId() {
    return field("Database system identifier");
  }

  long segmentBytes() {
    return Long.parseLong(field("Bytes per WAL segment"));
  }

  String walLevel() {
    return field("wal_level setting");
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
