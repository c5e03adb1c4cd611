package io.fenceline.sim.world;

import io.fenceline.core.plan.SiteName;
import io.fenceline.core.plan.TargetName;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.Map;
import java.util.TreeMap;
import java.util.function.Consumer;

/** A site's one machine, with its BMC, its switch port and its firewall. */
public final class Host {
  /** How a device behaves. */
  public enum Health {
    WORKING,
    DARK,
    /** Its driver never returns. */
    HUNG,
    /** Answers every call with an error. */
    REFUSING,
    /** Reads truly, and accepts changes without making them. */
    DEAF,
    /** Accepts changes without making them, and reads as durably fenced. */
    LYING,
    /** Takes seconds over each change. */
    SLOW,
    /** A switch that works, and cannot be stopped. */
    UNSTOPPABLE,
    /** Answers every other call. */
    FLAKY,
    /** Makes its next change long after the deadline. */
    LATE
  }

  static final Duration BOOT = Duration.ofSeconds(4);
  static final Duration NODE_START = Duration.ofSeconds(2);

  private final SiteName name;
  private final Timeline timeline;
  private final Database database;
  private final Map<TargetName, Health> health = new TreeMap<>();
  private Consumer<Boolean> onPower = on -> {};
  private boolean mains = true;
  private boolean on = true;
  private boolean staysOff;
  private boolean policyFixed;
  private boolean miswired;
  private boolean decoyOff;
  private boolean partitioned;
  private boolean portShut;
  private boolean shieldUp;
  private boolean shieldLost;
  private boolean tampered;
  private boolean switchRunning;
  private boolean switchLost;
  private boolean switchDead;
  private long renewals;
  private long boots;

  Host(SiteName name, Timeline timeline, Database database) {
    this.name = name;
    this.timeline = timeline;
    this.database = database;
  }

  public SiteName name() {
    return name;
  }

  public Database database() {
    return database;
  }

  /** Told false when the machine dies, and true when it has booted far enough to start its node. */
  public void onPower(Consumer<Boolean> listener) {
    onPower = listener;
  }

  public boolean isUp() {
    return mains && on;
  }

  public boolean acceptsWrites() {
    return database.isPrimary() && !portShut;
  }

  /** Whether it can accept no write, now or after a power cycle. */
  public boolean isDurablyFenced() {
    return !database.hasPrimaryShape() || portShut || (!on && staysOff);
  }

  public boolean isPartitioned() {
    return partitioned;
  }

  public void setPartitioned(boolean value) {
    partitioned = value;
  }

  public boolean isShieldUp() {
    return shieldUp;
  }

  /** Whether the shield was raised and then taken away by a flush or a boot. */
  public boolean isShieldLost() {
    return shieldLost;
  }

  /** Whether someone has undone its fence by hand. No promise covers that until it is noticed. */
  public boolean isTampered() {
    return tampered;
  }

  public Health health(TargetName target) {
    return health.getOrDefault(target, Health.WORKING);
  }

  public void setHealth(TargetName target, Health value) {
    health.put(target, value);
  }

  /** Gives it a BMC whose restore policy cannot be changed from last-state. */
  public void setPolicyFixed(boolean value) {
    policyFixed = value;
  }

  /** Gives it the BMC of some other machine. */
  public void setMiswired(boolean value) {
    miswired = value;
  }

  /** Gives it a switch that confirms everything and never fires. */
  public void setSwitchDead(boolean value) {
    switchDead = value;
  }

  public void cutMains() {
    mains = false;
    die();
  }

  public void restoreMains() {
    if (!mains) {
      mains = true;
      on &= !staysOff;
      boot();
    }
  }

  public void demoteByHand() {
    reshape(false);
  }

  public void promoteByHand() {
    if (isUp() && !database.hasPrimaryShape()) {
      tampered = true;
      database.start(true);
    }
  }

  public void flushFirewall() {
    shieldLost |= shieldUp;
    shieldUp = false;
  }

  public boolean isSwitchRunning() {
    return switchRunning;
  }

  /** Whether it has booted since its switch was last armed. No switch covers that boot. */
  public boolean isSwitchLost() {
    return switchLost;
  }

  void restartSwitch(Duration timeout) {
    switchRunning = true;
    switchLost = false;
    long mine = ++renewals;
    timeline.after(
        timeout,
        () -> {
          if (renewals == mine && switchRunning && !switchDead) {
            staysOff = true;
            setPower(false, false);
          }
        });
  }

  void stopSwitch() {
    switchRunning = false;
  }

  boolean hasMains() {
    return mains;
  }

  boolean readsOff() {
    return miswired ? decoyOff : !on;
  }

  boolean staysOff() {
    return staysOff;
  }

  boolean isPortShut() {
    return portShut;
  }

  void setPortShut(boolean value) {
    portShut = value;
  }

  void setShield(boolean up) {
    shieldUp = up;
    shieldLost = false;
  }

  void reshape(boolean primary) {
    tampered = false;
    database.start(primary);
  }

  /**
   * Switches it on or off. Off through the BMC also sets the restore policy, where that can be
   * done.
   */
  public void setPower(boolean wanted, boolean throughBmc) {
    tampered |= wanted && !throughBmc && database.hasPrimaryShape();
    staysOff |= throughBmc && !wanted && !policyFixed;
    if (miswired && throughBmc) {
      decoyOff = !wanted;
    } else if (wanted != on) {
      on = wanted;
      if (on) {
        boot();
      } else {
        die();
      }
    }
  }

  private void die() {
    boots++;
    switchRunning = false;
    switchLost = true;
    database.setRunning(false);
    flushFirewall();
    onPower.accept(false);
  }

  // The database starts by itself, and before the node does.
  private void boot() {
    long mine = ++boots;
    timeline.after(
        BOOT,
        () -> {
          if (boots == mine && isUp()) {
            database.setRunning(true);
          }
        });
    timeline.after(
        BOOT.plus(NODE_START),
        () -> {
          if (boots == mine && isUp()) {
            onPower.accept(true);
          }
        });
  }
}
