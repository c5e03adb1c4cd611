package io.fenceline.sim.world;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import java.util.HashMap;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one plan has at one site: a database, and the devices around it. */
public final class Instance {
  private final PlanName plan;
  private final Host host;
  private final Database database;
  private final Map<TargetName, Health> health = new HashMap<>();
  private boolean portShut;
  private boolean diskShut;
  private boolean shieldUp;
  private boolean shieldLost;
  private @Nullable Waiver tampered;
  private int excuses;
  private boolean excused;
  private boolean gated;
  private boolean gateDue;
  private boolean permitted;
  private long fencedAtGeneration;
  private boolean lagIsStale;

  Instance(PlanName plan, Host host, Database database) {
    this.plan = plan;
    this.host = host;
    this.database = database;
  }

  public PlanName plan() {
    return plan;
  }

  public SiteName site() {
    return host.name();
  }

  public Host host() {
    return host;
  }

  public Database database() {
    return database;
  }

  public boolean acceptsWrites() {
    return database.isPrimary() && !portShut && !diskShut;
  }

  /** Whether it can accept no write, now or after a power cycle. */
  public boolean isDurablyFenced() {
    return !database.hasPrimaryShape() || portShut || diskShut || host.isOffForGood();
  }

  public boolean isShieldUp() {
    return shieldUp;
  }

  /** Whether the shield was raised and then taken away by a flush or a boot. */
  public boolean isShieldLost() {
    return shieldLost;
  }

  /** Why the promises do not hold here, if they do not. */
  public @Nullable Waiver waiver() {
    return excused ? Waiver.BROKEN_ASSUMPTION : tampered;
  }

  public boolean isWithinLimits() {
    return waiver() == null;
  }

  /**
   * Records a fault that is past the limits of the promises. Until it has been repaired, it need
   * only be noticed.
   */
  public void excuse() {
    excused = true;
    excuses++;
  }

  /** How often it has been excused, so that a new fault can be told from an old one. */
  public int excuses() {
    return excuses;
  }

  public void endExcuse() {
    excused = false;
  }

  public boolean isExcused() {
    return excused;
  }

  /** Whether a fault that is past the limits of the promises still stands. */
  public boolean hasBrokenAssumption() {
    return host.isMiswired()
        || host.hasDeadSwitch()
        || host.instances().stream()
            .anyMatch(
                any ->
                    any.health.containsValue(Health.LYING)
                        || any.health.containsValue(Health.LATE));
  }

  public boolean isGated() {
    return gated;
  }

  boolean isWaitingForPermit() {
    return gated && !permitted;
  }

  /** Notes that its plan has been enforced for long enough to have installed its start gate. */
  public void setGateDue(boolean value) {
    gateDue = value;
  }

  /** Whether nothing is promised to keep it from booting as a primary. */
  public boolean mayBootAsPrimary() {
    return !gated && !gateDue;
  }

  /** As the service manager does at boot, or after a crash. */
  public void startIfPermitted() {
    if (host.isUp() && (!gated || permitted)) {
      database.setRunning(true);
    }
  }

  void hostDied() {
    permitted = false;
    database.setRunning(false);
    flushFirewall();
  }

  void installGate() {
    permitted |= !gated && (database.isRunning() || !database.hasPrimaryShape());
    gated = true;
  }

  void removeGate() {
    gated = false;
  }

  /** Returns whether it is free to start. With no lease, the generation is negative. */
  boolean permit(long leasedGeneration) {
    if (gated
        && !permitted
        && (database.isRunning()
            || !database.hasPrimaryShape()
            || leasedGeneration >= fencedAtGeneration)) {
      permitted = true;
      database.setRunning(true);
    }
    return !gated || permitted;
  }

  void fencedAt(long generation) {
    fencedAtGeneration = Math.max(fencedAtGeneration, generation);
  }

  /** Whether the last lag that it gave was a guess. A workload with no positions is believed. */
  public boolean isLagStale() {
    return lagIsStale;
  }

  void setLagStale(boolean value) {
    lagIsStale = value;
  }

  public Health health(TargetName target) {
    return healthOf(target).getOrDefault(target, Health.WORKING);
  }

  public void setHealth(TargetName target, Health value) {
    healthOf(target).put(target, value);
  }

  /** The BMC and the switch are the host's, whichever plan calls them. */
  private Map<TargetName, Health> healthOf(TargetName target) {
    boolean ofTheHost = target.equals(Blueprint.BMC) || target.equals(Blueprint.SWITCH);
    return ofTheHost ? host.instances().get(0).health : health;
  }

  public void demoteByHand() {
    reshape(false);
  }

  public void promoteByHand() {
    if (host.isUp() && !acceptsWrites()) {
      tampered = Waiver.PROMOTED_BY_HAND;
      permitted = true;
      database.start(true);
    }
  }

  /** Nothing kept it from writing while it was outside the plan. */
  public void joinedAnOwnedPlan() {
    if (database.hasPrimaryShape()) {
      tampered = Waiver.JOINED_AS_PRIMARY;
    }
  }

  public void flushFirewall() {
    shieldLost |= shieldUp;
    shieldUp = false;
  }

  boolean isPortShut() {
    return portShut;
  }

  public void setPortShut(boolean value) {
    portShut = value;
  }

  boolean isDiskShut() {
    return diskShut;
  }

  void setDiskShut(boolean value) {
    diskShut = value;
  }

  void setShield(boolean up) {
    shieldUp = up;
    shieldLost = false;
  }

  void reshape(boolean primary) {
    tampered = null;
    permitted = true;
    database.start(primary);
  }

  public void switchedOnByHand() {
    if (mayBootAsPrimary() && database.hasPrimaryShape()) {
      tampered = Waiver.BOOTED_WITHOUT_GATE;
    }
  }

  @Override
  public String toString() {
    return plan + " at " + site();
  }
}
