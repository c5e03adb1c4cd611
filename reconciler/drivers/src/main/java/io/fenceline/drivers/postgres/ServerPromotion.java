package io.fenceline.drivers.postgres;

import io.fenceline.driver.Deadline;
import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.Subprocess;
import java.time.Duration;
import java.util.List;

/**
 * One promotion, made with no SQL, so that it also works on a standby that accepts no connection.
 * PostgreSQL replays all the WAL that it has first. The request ends a pause and {@code
 * recovery_min_apply_delay}, and {@link ReplayObstacles} removes the other causes of a wait.
 */
final class ServerPromotion {
  private static final Duration POLL = Duration.ofMillis(2);
  private static final Duration OBSTACLE_INTERVAL = Duration.ofMillis(500);

  /** Most promotions have ended by then. */
  private static final Duration FIRST_WAKE_UP = Duration.ofMillis(150);

  private final PostgresInstance instance;
  private final DataDirectory directory;
  private final Postmaster postmaster;
  private final ReplayObstacles obstacles;
  private final Deadline deadline;
  private Deadline nextLook = Deadline.after(OBSTACLE_INTERVAL);
  private Duration wakeUpInterval = FIRST_WAKE_UP;
  private Deadline nextWakeUp = Deadline.after(FIRST_WAKE_UP);
  private boolean asked;
  private boolean restartedAfterExit;
  private boolean targetsCleared;
  private String remark = "";

  ServerPromotion(PostgresInstance instance, Deadline deadline) {
    this.instance = instance;
    this.directory = instance.directory();
    this.postmaster = instance.postmaster();
    this.obstacles = new ReplayObstacles(instance);
    this.deadline = deadline;
  }

  /** Leaves the server running as a primary, and says what that took. */
  String run() {
    OfflineRecovery.finish(instance, deadline);
    boolean stopped = postmaster.running().filter(file -> !file.stopping()).isEmpty();
    if (stopped) {
      start();
    }
    if (!Deadlines.pollUntil(Deadlines.justBefore(deadline), POLL, this::step)) {
      throw new DeviceException(
          asked
              ? "the promotion has been asked for, and PostgreSQL is still replaying WAL"
              : "PostgreSQL is still starting");
    }
    // An interrupted fence may have left standby.signal under a running primary.
    directory.delete(DataDirectory.STANDBY_SIGNAL);
    directory.delete(DataDirectory.PROMOTING_MARKER);
    new StandbyProof(instance).forgetStop();
    obstacles.putBackRestoreCommand();
    StartOptions.saveForUnit(directory, List.of());
    ReplicationLink.resumeArchive(directory);
    return (asked ? "promoted" : stopped ? "started as a primary" : "already a primary") + remark;
  }

  /**
   * A primary that a fence stopped, and that has not run since, starts as the primary that it was.
   * That keeps its timeline and its unlogged tables, and works even if it cannot be a standby.
   */
  private void start() {
    postmaster.stop(deadline);
    if (!directory.has("backup_label")
        && ControlData.read(instance.programs(), deadline).lastRanAsPrimary()) {
      directory.delete(DataDirectory.STANDBY_SIGNAL);
    }
    postmaster.launch(List.of(), deadline);
  }

  private boolean step() {
    PidFile server = postmaster.running().orElse(null);
    if (server == null) {
      // A standby that has paused because its max_connections is too low exits when it is
      // promoted. The next start raises the setting.
      if (!asked || restartedAfterExit) {
        throw postmaster.exited();
      }
      restartedAfterExit = true;
      asked = false;
      start();
      return false;
    }
    ControlData.State state = ControlData.stateOf(directory);
    if (state == ControlData.State.PRODUCTION && server.ready()) {
      return true;
    }
    if (!asked && state == ControlData.State.ARCHIVE_RECOVERY && canBeAsked(server)) {
      ask();
    } else if (asked && state == ControlData.State.ARCHIVE_RECOVERY && nextWakeUp.expired()) {
      wakeUp();
    } else if (nextLook.expired()) {
      obstacles.endConflictingQueries();
      if (obstacles.restoreCommandHangs()) {
        obstacles.restartWithoutRestoreCommand(deadline);
        remark = "; its restore_command hung, so it was restarted without one";
        asked = false;
      }
      nextLook = Deadline.after(OBSTACLE_INTERVAL);
    }
    return false;
  }

  /**
   * During a start, pg_control may describe the previous run. A postmaster also deletes an earlier
   * request for promotion, which it does before it has any child.
   */
  private boolean canBeAsked(PidFile server) {
    return !server.starting()
        || (directory.has(DataDirectory.STANDBY_SIGNAL)
            && ProcessHandle.of(server.pid())
                .flatMap(process -> process.children().findAny())
                .isPresent());
  }

  private void ask() {
    directory.write(DataDirectory.PROMOTING_MARKER, "");
    // Recovery would end at a target, short of the WAL that the catch-up counted on.
    if (!targetsCleared && ConfigFiles.read(instance).clearRecoveryTargets()) {
      targetsCleared = true;
      new StandbyStarter(instance).restart(List.of(), deadline);
      return;
    }
    // PostgreSQL looks in the archive for a timeline number that no other server has used.
    if (ReplicationLink.isArchiveSuspended(directory)) {
      ReplicationLink.resumeArchive(directory);
      instance.server().reloadWithoutSql(deadline);
    }
    Subprocess.Result result =
        instance
            .programs()
            .postgres("pg_ctl", List.of("promote", "--no-wait"), deadline)
            .run(deadline);
    // pg_ctl fails if an earlier request has just been carried out.
    if (ControlData.stateOf(directory) != ControlData.State.PRODUCTION) {
      result.orThrow();
    }
    asked = true;
    nextWakeUp = Deadline.after(wakeUpInterval);
  }

  /**
   * If the request arrives just as an attempt to stream begins, PostgreSQL counts that attempt as
   * failed, and sleeps for wal_retrieve_retry_interval (5 s) before it goes on. A reload ends the
   * sleep.
   */
  private void wakeUp() {
    // If the server has exited meanwhile, the next step finds that out.
    var unused = instance.programs().postgres("pg_ctl", List.of("reload"), deadline).run(deadline);
    wakeUpInterval = wakeUpInterval.multipliedBy(2);
    nextWakeUp = Deadline.after(wakeUpInterval);
  }
}
