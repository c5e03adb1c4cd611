package io.fenceline.sim.world;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.SwitchoverCheck;
import io.fenceline.driver.WorkloadProblem;
import java.util.List;

/**
 * What a simulated database has to do around a switchover: flush its cache, stop, and archive its
 * log. Work is counted in calls, each of which takes a second.
 */
public final class SimSwitchover {
  private static final WorkloadProblem STUCK_ARCHIVE =
      new WorkloadProblem(
          WorkloadProblem.Kind.ARCHIVE_FAILING, "archiving fails", "repair the archive");

  private final SimDatabase database;
  private int callsToFlush;
  private int callsToStop;
  private long replayLag;
  private long replayedPerReading;
  private boolean archiveStuck;
  private boolean hasUnreplicatedData;
  private boolean hasUnarchivedLog;

  SimSwitchover(SimDatabase database) {
    this.database = database;
  }

  public void setCallsToFlush(int calls) {
    callsToFlush = calls;
  }

  public void setCallsToStop(int calls) {
    callsToStop = calls;
  }

  public void setArchiveStuck(boolean value) {
    archiveStuck = value;
  }

  public void setUnreplicatedData(boolean value) {
    hasUnreplicatedData = value;
  }

  /** Gives a standby a backlog of log that it has received and not yet replayed. */
  public void setReplayLag(long bytes, long bytesPerReading) {
    replayLag = bytes;
    replayedPerReading = bytesPerReading;
  }

  long readReplayLag() {
    replayLag = Math.max(0, replayLag - replayedPerReading);
    return replayLag;
  }

  boolean hasWorkLeft() {
    return callsToFlush + callsToStop > 0;
  }

  SwitchoverCheck check() {
    return new SwitchoverCheck(
        archiveStuck ? List.of(STUCK_ARCHIVE) : List.of(),
        hasUnreplicatedData ? List.of("the rows of 1 unlogged table") : List.of());
  }

  Outcome prepare() {
    if (!database.isPrimary()) {
      return Outcome.failed("it is not running as a primary");
    } else if (archiveStuck) {
      return Outcome.failed(STUCK_ARCHIVE.describe());
    }
    return callsToFlush > 0
        ? Outcome.inProgress("flushing, " + callsToFlush-- + " to go")
        : Outcome.done("");
  }

  /** A clean stop also flushes whatever the preparation has not. */
  Outcome stopCleanly() {
    callsToStop += callsToFlush;
    callsToFlush = 0;
    if (callsToStop == 0 || !database.isConfiguredAsPrimary()) {
      return Outcome.done("");
    }
    database.setRunning(false);
    return Outcome.inProgress("stopping, " + callsToStop-- + " to go");
  }

  /** Called as a workload fence takes effect. */
  void fenced() {
    hasUnarchivedLog |= archiveStuck && database.isConfiguredAsPrimary();
    callsToFlush = 0;
    callsToStop = 0;
  }

  Outcome finishArchiving() {
    if (!hasUnarchivedLog) {
      return Outcome.done("");
    } else if (archiveStuck) {
      return Outcome.failed(STUCK_ARCHIVE.cause());
    }
    hasUnarchivedLog = false;
    return Outcome.done("archived what was left");
  }
}
