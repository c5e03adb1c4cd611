package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import java.util.ArrayList;
import java.util.List;

/**
 * Completes the crash recovery of a former primary in single-user mode, which has no socket. As a
 * standby, such a server accepts no connection, not even for replication, if a transaction with
 * more than 64 subtransactions was open at its last checkpoint. After a clean shutdown it does.
 *
 * <p>Single-user mode refuses to run with {@code standby.signal}. While that file is away, {@link
 * #GUARD} keeps a postmaster from starting. The recovery adds checkpoint records to the WAL, so it
 * must not run once another server has been promoted.
 */
final class OfflineRecovery {
  /**
   * Settings on which a postmaster exits, and which single-user mode ignores. There are two, in
   * case a start overrides one on its command line.
   */
  static final List<String> GUARD =
      List.of(
          "hba_file = '/fenceline-is-recovering-this-server/run-fenceline-standby-to-finish'",
          "superuser_reserved_connections = 262143 # while Fenceline recovers this server");

  private OfflineRecovery() {}

  static boolean isUnfinished(DataDirectory directory) {
    return AutoConf.has(directory, GUARD.get(0));
  }

  /** Runs it on a stopped server, and leaves a stopped standby. */
  static void run(PostgresInstance instance, Deadline deadline) {
    DataDirectory directory = instance.directory();
    ControlData control = ControlData.read(instance.programs(), deadline);
    List<String> settings = new ArrayList<>();
    settings.add("config_file=" + instance.permit().config().path());
    settings.add("data_directory=" + directory.path());
    // The checkpoint must not recycle the WAL that a standby is about to fetch.
    settings.add("wal_keep_size=2000000000");
    // A changed value would go into the WAL, and could stop that standby's replay.
    settings.add("wal_level=" + control.walLevel());
    ConfiguredSettings.STANDBY_LIMITS.forEach(
        name -> settings.add(name + "=" + control.standbyLimit(name)));
    List<String> arguments = new ArrayList<>(List.of("--single"));
    settings.forEach(setting -> arguments.addAll(List.of("-c", setting)));
    arguments.add("template1");

    instance.permit().grantIfGated(deadline);
    AutoConf.append(directory, GUARD);
    try {
      directory.delete(DataDirectory.STANDBY_SIGNAL);
      instance
          .programs()
          .postgres("postgres", arguments, deadline)
          .input("")
          .run(deadline)
          .orThrow();
    } finally {
      finish(instance, deadline);
    }
  }

  /** Puts {@code standby.signal} back, also after the node was killed during a recovery. */
  static void finish(PostgresInstance instance, Deadline deadline) {
    DataDirectory directory = instance.directory();
    if (isUnfinished(directory)) {
      directory.write(DataDirectory.STANDBY_SIGNAL, "");
      instance.postmaster().stop(deadline);
      AutoConf.remove(directory, GUARD);
    }
  }
}
