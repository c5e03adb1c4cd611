package io.fenceline.sim.world;

import io.fenceline.driver.Machine;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.sim.time.Timeline;
import java.time.Duration;
import java.util.ArrayList;
import java.util.Collections;
import java.util.List;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * A site's one machine, with its BMC and its dead-man switch. It runs the node and every plan's
 * database.
 */
public final class SimHost {
  private static final Duration BOOT_TIME = Duration.ofSeconds(4);
  private static final Duration NODE_START_TIME = Duration.ofSeconds(2);

  private final SiteName name;
  private final Timeline timeline;
  private final List<SimInstance> instances = new ArrayList<>();
  private Consumer<Boolean> onPower = on -> {};
  private Runnable onDeadmanFiring = () -> {};
  private @Nullable SimHost bmcOf;
  private boolean mains = true;
  private boolean on = true;
  private boolean staysOff;
  private boolean policyFixed;
  private boolean miswired;
  private boolean otherMachineOff;
  private boolean sends = true;
  private boolean receives = true;
  private boolean deadmanRunning;
  private boolean bootedSinceArmed;
  private boolean deadmanBroken;
  private long renewals;
  private long boots;

  SimHost(SiteName name, Timeline timeline) {
    this.name = name;
    this.timeline = timeline;
  }

  public SiteName name() {
    return name;
  }

  public List<SimInstance> instances() {
    return Collections.unmodifiableList(instances);
  }

  /** Told false when the machine dies, and true when it has booted far enough to start its node. */
  public void onPower(Consumer<Boolean> listener) {
    onPower = listener;
  }

  public boolean isUp() {
    return mains && on;
  }

  public void setPartitioned(boolean value) {
    sends = !value;
    receives = !value;
  }

  public boolean sends() {
    return sends;
  }

  public void setSends(boolean value) {
    sends = value;
  }

  public boolean receives() {
    return receives;
  }

  public void setReceives(boolean value) {
    receives = value;
  }

  /** Gives it a BMC whose restore policy cannot be changed from last-state. */
  public void setPolicyFixed(boolean value) {
    policyFixed = value;
  }

  /** What its firmware says, or with {@code throughBmc} what its BMC does. */
  Machine machine(boolean throughBmc) {
    String serial = throughBmc && bmcOf != null ? bmcOf.name.value() : name.value();
    return new Machine(null, serial, throughBmc && !staysOff ? "previous" : null);
  }

  /** Gives its BMC's address to another site's BMC, which says whose it is; null undoes that. */
  public void setBmcOf(@Nullable SimHost other) {
    bmcOf = other;
  }

  /** The host that calls to its BMC really reach. */
  public SimHost behindBmc() {
    return bmcOf == null ? this : bmcOf;
  }

  void restorePolicy() {
    staysOff = false;
  }

  /** Told just before its dead-man switch cuts the power. */
  public void onDeadmanFiring(Runnable listener) {
    onDeadmanFiring = listener;
  }

  public boolean hasBrokenDeadman() {
    return deadmanBroken;
  }

  /** Gives it the BMC of some other machine. */
  public void setMiswired(boolean value) {
    miswired = value;
  }

  public boolean isMiswired() {
    return miswired;
  }

  /** Gives it a switch that confirms everything and never fires. */
  public void setDeadmanBroken(boolean value) {
    deadmanBroken = value;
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

  /** Ends a power cut that the BMC outlived. The restore policy decides whether it boots. */
  public void followRestorePolicy() {
    if (!on && !staysOff) {
      on = true;
      boot();
    }
  }

  public boolean isDeadmanRunning() {
    return deadmanRunning;
  }

  /** Whether it has booted since its switch was last armed. No switch covers that boot. */
  public boolean hasBootedSinceArmed() {
    return bootedSinceArmed;
  }

  /**
   * Switches it on or off. Off through the BMC also sets the restore policy, where that can be
   * done.
   */
  public void setPower(boolean wanted, boolean throughBmc) {
    if (wanted && !throughBmc) {
      instances.forEach(SimInstance::switchedOnByHand);
    }
    staysOff |= throughBmc && !wanted && !policyFixed;
    if (miswired && throughBmc) {
      otherMachineOff = !wanted;
    } else if (wanted != on) {
      on = wanted;
      if (on) {
        boot();
      } else {
        die();
      }
    }
  }

  SimInstance add(PlanName plan, SimDatabase database) {
    SimInstance instance = new SimInstance(plan, this, database);
    instances.add(instance);
    return instance;
  }

  void restartDeadman(Duration timeout) {
    deadmanRunning = true;
    bootedSinceArmed = false;
    long mine = ++renewals;
    timeline.after(
        timeout,
        () -> {
          if (renewals == mine && deadmanRunning) {
            deadmanRunning = false;
            if (!deadmanBroken) {
              onDeadmanFiring.run();
              staysOff = true;
              setPower(false, false);
            }
          }
        });
  }

  void stopDeadman() {
    deadmanRunning = false;
  }

  boolean hasMains() {
    return mains;
  }

  boolean readsOff() {
    return miswired ? otherMachineOff : !on;
  }

  public boolean staysOff() {
    return staysOff;
  }

  boolean isDurablyOff() {
    return !on && staysOff;
  }

  private void die() {
    boots++;
    deadmanRunning = false;
    bootedSinceArmed = true;
    for (SimInstance instance : instances) {
      instance.hostDied();
    }
    onPower.accept(false);
  }

  // A database with no start gate starts by itself, and before the node does.
  private void boot() {
    long mine = ++boots;
    timeline.after(
        BOOT_TIME,
        () -> {
          if (boots == mine && isUp()) {
            instances.forEach(SimInstance::startIfPermitted);
          }
        });
    timeline.after(
        BOOT_TIME.plus(NODE_START_TIME),
        () -> {
          if (boots == mine && isUp()) {
            onPower.accept(true);
          }
        });
  }
}
