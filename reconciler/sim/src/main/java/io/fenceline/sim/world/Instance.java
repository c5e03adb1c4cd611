package io.fenceline.sim.world;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import java.util.HashMap;
import java.util.Map;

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
  private boolean tampered;
  private boolean excused;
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

  /**
   * Whether the promises hold here: nobody has undone its fence by hand, and no fault was past
   * their limits.
   */
  public boolean isWithinLimits() {
    return !tampered && !excused;
  }

  /**
   * Records a fault that is past the limits of the promises. From now on it need only be noticed
   * and repaired.
   */
  public void excuse() {
    excused = true;
  }

  public boolean isExcused() {
    return excused;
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
      tampered = true;
      database.start(true);
    }
  }

  /** Nothing kept it from writing while it was outside the plan. */
  public void joinedAnOwnedPlan() {
    tampered |= database.hasPrimaryShape();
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
    tampered = false;
    database.start(primary);
  }

  public void switchedOnByHand() {
    tampered |= database.hasPrimaryShape();
  }

  @Override
  public String toString() {
    return plan + " at " + site();
  }
}
