package io.fenceline.sim.world;

import io.fenceline.core.plan.PlanName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.driver.Machine;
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
public final class Host {
  private static final Duration BOOT = Duration.ofSeconds(4);
  private static final Duration NODE_START = Duration.ofSeconds(2);

  private final SiteName name;
  private final Timeline timeline;
  private final List<Instance> instances = new ArrayList<>();
  private Consumer<Boolean> onPower = on -> {};
  private Runnable onSwitchFiring = () -> {};
  private @Nullable Host bmcOf;
  private boolean mains = true;
  private boolean on = true;
  private boolean staysOff;
  private boolean policyFixed;
  private boolean miswired;
  private boolean decoyOff;
  private boolean sends = true;
  private boolean receives = true;
  private boolean switchRunning;
  private boolean switchLost;
  private boolean switchDead;
  private long renewals;
  private long boots;

  Host(SiteName name, Timeline timeline) {
    this.name = name;
    this.timeline = timeline;
  }

  public SiteName name() {
    return name;
  }

  public List<Instance> instances() {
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
  public void setBmcOf(@Nullable Host other) {
    bmcOf = other;
  }

  /** The host that calls to its BMC really reach. */
  public Host behindBmc() {
    return bmcOf == null ? this : bmcOf;
  }

  void restorePolicy() {
    staysOff = false;
  }

  /** Told just before its dead-man switch cuts the power. */
  public void onSwitchFiring(Runnable listener) {
    onSwitchFiring = listener;
  }

  public boolean hasDeadSwitch() {
    return switchDead;
  }

  /** Gives it the BMC of some other machine. */
  public void setMiswired(boolean value) {
    miswired = value;
  }

  public boolean isMiswired() {
    return miswired;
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

  /** Ends a power cut that the BMC outlived. The restore policy decides whether it boots. */
  public void followRestorePolicy() {
    if (!on && !staysOff) {
      on = true;
      boot();
    }
  }

  public boolean isSwitchRunning() {
    return switchRunning;
  }

  /** Whether it has booted since its switch was last armed. No switch covers that boot. */
  public boolean isSwitchLost() {
    return switchLost;
  }

  /**
   * Switches it on or off. Off through the BMC also sets the restore policy, where that can be
   * done.
   */
  public void setPower(boolean wanted, boolean throughBmc) {
    if (wanted && !throughBmc) {
      instances.forEach(Instance::switchedOnByHand);
    }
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

  Instance add(PlanName plan, Database database) {
    Instance instance = new Instance(plan, this, database);
    instances.add(instance);
    return instance;
  }

  void restartSwitch(Duration timeout) {
    switchRunning = true;
    switchLost = false;
    long mine = ++renewals;
    timeline.after(
        timeout,
        () -> {
          if (renewals == mine && switchRunning) {
            switchRunning = false;
            if (!switchDead) {
              onSwitchFiring.run();
              staysOff = true;
              setPower(false, false);
            }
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

  public boolean staysOff() {
    return staysOff;
  }

  boolean isOffForGood() {
    return !on && staysOff;
  }

  private void die() {
    boots++;
    switchRunning = false;
    switchLost = true;
    for (Instance instance : instances) {
      instance.hostDied();
    }
    onPower.accept(false);
  }

  // A database with no start gate starts by itself, and before the node does.
  private void boot() {
    long mine = ++boots;
    timeline.after(
        BOOT,
        () -> {
          if (boots == mine && isUp()) {
            instances.forEach(Instance::startIfPermitted);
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
