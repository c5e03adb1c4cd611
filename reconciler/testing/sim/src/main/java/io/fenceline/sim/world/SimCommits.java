package io.fenceline.sim.world;

import io.fenceline.driver.CommitState;
import io.fenceline.driver.Outcome;
import io.fenceline.model.plan.SiteName;
import java.time.Duration;
import java.util.Map;
import java.util.Set;
import java.util.TreeSet;
import java.util.stream.Collectors;
import org.jspecify.annotations.Nullable;

/**
 * A database's synchronous commits. A write is in the log at once, and is acknowledged when every
 * site that commits wait for has confirmed it. As in PostgreSQL, a setting that only adds sites
 * shows in a reading before commits wait for them.
 */
public final class SimCommits {
  private static final Duration RELOAD_TIME = Duration.ofMillis(500);
  private static final Duration SLOW_RELOAD_TIME = Duration.ofSeconds(5);

  private final SimDatabase database;

  /** Null is the operator's own setting, which waits for nobody. */
  private @Nullable Set<SiteName> setting;

  private Set<SiteName> waitsFor = Set.of();
  private Duration inForceAt = Duration.ZERO;
  private boolean reloadsSlowly;
  private boolean changedByHand;

  /** The record of a {@code relax --local}: when its time ends. */
  private @Nullable Duration relaxedUntil;

  /** The writes up to this length of the log are acknowledged, or their clients are gone. */
  private int settled;

  private long lastAcknowledged;

  SimCommits(SimDatabase database) {
    this.database = database;
  }

  public @Nullable Set<SiteName> setting() {
    return setting;
  }

  /** The sites that commits really wait for. */
  public Set<SiteName> waitsFor() {
    return waitsFor;
  }

  /** The last write that a client was told is committed; 0 if there is none. */
  public long lastAcknowledged() {
    return lastAcknowledged;
  }

  public int waiting() {
    return database.isPrimary() ? database.length() - settled : 0;
  }

  public void setReloadsSlowly(boolean value) {
    reloadsSlowly = value;
  }

  public boolean reloadsSlowly() {
    return reloadsSlowly;
  }

  /** Someone puts the operator's setting back, which acknowledges every waiting commit. */
  public void clearByHand() {
    changedByHand |= !waitsFor.isEmpty();
    startWith(null);
  }

  /** Whether someone has released its commits, and Fenceline's setting is not yet back in force. */
  public boolean isChangedByHand() {
    return changedByHand;
  }

  /** What {@code relax --local} does: it leaves a record, and releases the commits. */
  public void relaxLocally(Duration until) {
    relaxedUntil = until;
    startWith(Set.of());
  }

  /** Whether the host has the record of a local relax. */
  public boolean isRelaxedLocally() {
    return relaxedUntil != null;
  }

  public void deleteRelaxRecord() {
    relaxedUntil = null;
  }

  /** A server that starts has its setting in force from the first write. */
  void startWith(@Nullable Set<SiteName> sites) {
    setting = sites;
    waitsFor = wanted();
  }

  Outcome apply(@Nullable Set<SiteName> required, Duration now) {
    if (relaxedUntil != null && now.compareTo(relaxedUntil) < 0) {
      return Outcome.failed("an operator has released its commits");
    }
    if (required == null || !required.containsAll(waitsFor)) {
      startWith(required);
    } else if (!required.equals(setting)) {
      setting = required;
      inForceAt = now.plus(reloadsSlowly ? SLOW_RELOAD_TIME : RELOAD_TIME);
    }
    if (!waitsFor.equals(wanted())) {
      return Outcome.inProgress("it has not yet taken up the setting");
    }
    changedByHand = false;
    return Outcome.done("");
  }

  /** The waiting commits end with their sessions, and are never acknowledged. */
  void sessionsEnded() {
    settled = database.length();
  }

  /** Acknowledges what it may, given how much of the log each connected standby has. */
  void acknowledge(Map<SiteName, Integer> confirmed, Duration now) {
    if (now.compareTo(inForceAt) >= 0) {
      waitsFor = wanted();
    }
    Integer released = released(waitsFor, confirmed);
    if (released != null && released > settled) {
      settled = released;
      lastAcknowledged = database.writeAt(released - 1);
    }
  }

  CommitState read(Map<SiteName, Integer> confirmed) {
    Integer released = released(wanted(), confirmed);
    return new CommitState(
        database.length(),
        released == null ? null : released.longValue(),
        confirmed.entrySet().stream()
            .collect(
                Collectors.toMap(site -> site.getKey().value(), site -> (long) site.getValue())),
        setting == null
            ? null
            : setting.stream().map(SiteName::value).collect(Collectors.toCollection(TreeSet::new)),
        wanted().size(),
        (int) wanted().stream().filter(confirmed::containsKey).count());
  }

  private Set<SiteName> wanted() {
    return setting == null ? Set.of() : setting;
  }

  private @Nullable Integer released(Set<SiteName> sites, Map<SiteName, Integer> confirmed) {
    return confirmed.keySet().containsAll(sites)
        ? sites.stream().map(confirmed::get).reduce(database.length(), Math::min)
        : null;
  }
}
