package io.fenceline.sim.world;

import io.fenceline.model.plan.SiteName;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;

/**
 * A replicated log. In its primary shape it accepts writes whenever it runs.
 *
 * <p>Each write is the moment at which it was made. The log's length stands for a WAL position: two
 * histories that have split can have the same length, and the stale one can be the longer.
 */
public final class SimDatabase {
  /** What one write weighs, so that ten are just within the default limit on lag. */
  public static final long WRITE_BYTES = 100_000;

  private final List<Long> log = new ArrayList<>();
  private final SimCommits commits = new SimCommits(this);
  private boolean configuredAsPrimary;
  private boolean running = true;
  private boolean replicationBroken;
  private boolean stoppedByFence;
  private boolean standbyStartBroken;
  private boolean refusingLogins;
  private boolean diskFull;
  private SiteName upstream;
  private Disk disk = Disk.HAS_DATA;
  private int copySteps;
  private int lengthBeforeRestore;
  private int lag;

  /** What is where its data should be. It can run only if that is its data. */
  public enum Disk {
    HAS_DATA,
    EMPTY,
    SEALED
  }

  SimDatabase(boolean primary, SiteName upstream) {
    this.configuredAsPrimary = primary;
    this.upstream = upstream;
  }

  public SimCommits commits() {
    return commits;
  }

  public boolean isRunning() {
    return running;
  }

  public boolean isConfiguredAsPrimary() {
    return configuredAsPrimary;
  }

  public boolean isPrimary() {
    return running && configuredAsPrimary;
  }

  public SiteName upstream() {
    return upstream;
  }

  public void setRunning(boolean value) {
    if (!running) {
      commits.sessionsEnded();
    }
    running =
        value && disk == Disk.HAS_DATA && (configuredAsPrimary || !standbyStartBroken || running);
    stoppedByFence &= !running;
  }

  /** While this is set, it can start as a primary, but not as a standby. */
  public void setStandbyStartBroken(boolean value) {
    standbyStartBroken = value;
  }

  boolean isStoppedByFence() {
    return stoppedByFence;
  }

  /** A standby is left as it is, running or not. */
  void stopAsStandby() {
    if (configuredAsPrimary) {
      configuredAsPrimary = false;
      running = false;
      stoppedByFence = true;
    }
  }

  public Disk disk() {
    return disk;
  }

  /** Its disk is replaced by an empty one. */
  public void erase() {
    disk = Disk.EMPTY;
    log.clear();
    copySteps = 0;
    running = false;
    configuredAsPrimary = false;
  }

  /** Someone puts an older copy of a standby's data in its place. */
  public void restoreOlderCopy() {
    lengthBeforeRestore = log.size();
    log.subList(log.size() / 2, log.size()).clear();
  }

  boolean hasGoneBackInTime() {
    return log.size() < lengthBeforeRestore;
  }

  void sealIfEmpty() {
    disk = disk == Disk.EMPTY ? Disk.SEALED : disk;
  }

  /** Returns how many steps of a copy have been made. */
  int copyStep() {
    return ++copySteps;
  }

  /** Makes a database that has no data a stopped standby of another. */
  public void fillFrom(SimDatabase source) {
    if (disk != Disk.HAS_DATA) {
      disk = Disk.HAS_DATA;
      log.addAll(source.log);
    }
  }

  boolean isReplicationBroken() {
    return replicationBroken;
  }

  public void setReplicationBroken(boolean value) {
    replicationBroken = value;
  }

  void start(boolean primary) {
    if (disk == Disk.HAS_DATA) {
      running &= primary == configuredAsPrimary;
      configuredAsPrimary = primary;
      setRunning(true);
    }
  }

  /** As a hung postmaster does. Its sessions and its standbys' streams go on. */
  public void setRefusingLogins(boolean value) {
    refusingLogins = value;
  }

  public boolean isRefusingLogins() {
    return refusingLogins && isPrimary();
  }

  /** It cannot be promoted meanwhile. */
  public void setDiskFull(boolean value) {
    diskFull = value;
  }

  boolean cannotBePromoted() {
    return diskFull && !configuredAsPrimary;
  }

  /** Keeps a standby a number of writes behind, while it goes on streaming. */
  public void setLag(int writes) {
    lag = writes;
  }

  void follow(SiteName site) {
    upstream = site;
  }

  void accept(long write) {
    log.add(write);
  }

  long writeAt(int index) {
    return log.get(index);
  }

  /** The writes that another log lacks, oldest first. */
  public List<Long> missingFrom(SimDatabase other) {
    int shared = Math.min(log.size(), other.log.size());
    while (shared > 0 && !log.get(shared - 1).equals(other.log.get(shared - 1))) {
      shared--;
    }
    return List.copyOf(log.subList(shared, log.size()));
  }

  public boolean has(long write) {
    return Collections.binarySearch(log, write) >= 0;
  }

  /** Whether a position is on another branch, so that streaming can never reach it. */
  boolean hasSplitFrom(SimDatabase source) {
    return !holdsAllOf(source) && !source.holdsAllOf(this);
  }

  int length() {
    return log.size();
  }

  /** Names the last write, and so the whole history. */
  public String position() {
    return log.isEmpty() ? "0/0" : log.size() + "/" + log.get(log.size() - 1);
  }

  public boolean holds(String position) {
    int slash = position.indexOf('/');
    int length = Integer.parseInt(position.substring(0, slash));
    return length == 0
        || (length <= log.size()
            && log.get(length - 1) == Long.parseLong(position.substring(slash + 1)));
  }

  public boolean holdsAllOf(SimDatabase other) {
    int length = other.log.size();
    return length == 0
        || (length <= log.size() && log.get(length - 1).equals(other.log.get(length - 1)));
  }

  boolean canStreamFrom(SimDatabase source) {
    return running
        && !configuredAsPrimary
        && !replicationBroken
        && source.running
        && source.holdsAllOf(this);
  }

  void streamFrom(SimDatabase source) {
    log.addAll(source.log.subList(log.size(), source.log.size()));
  }

  void streamWithLagFrom(SimDatabase source) {
    log.addAll(source.log.subList(log.size(), Math.max(log.size(), source.log.size() - lag)));
  }

  void rewindTo(SimDatabase source) {
    while (!source.holdsAllOf(this)) {
      log.remove(log.size() - 1);
    }
  }
}
