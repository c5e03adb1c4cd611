package io.fenceline.sim.world;

import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.engine.port.Devices;
import io.fenceline.model.plan.Cidrs;
import io.fenceline.model.plan.PlanName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.plan.TargetName;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import org.jspecify.annotations.Nullable;

/** What one plan has at one site: a database, and the devices around it. */
public final class SimInstance {
  private final PlanName plan;
  private final SimHost host;
  private final SimDatabase database;
  private final SimRestarts restarts;
  private final SimSwitchover switchover;
  private final SimCopy copy;
  private final Map<TargetName, DeviceBehavior> behavior = new HashMap<>();
  private boolean portShut;
  private boolean diskShut;
  private boolean shieldUp;
  private boolean shieldLost;
  private List<String> refused = List.of();
  private @Nullable Waiver tampered;
  private int brokenAssumptions;
  private boolean assumptionWaived;
  private boolean onlyFalselyAttested;
  private boolean gated;
  private boolean gateDue;
  private boolean permitted;
  private long fencedAtGeneration;
  private boolean lagIsStale;

  SimInstance(PlanName plan, SimHost host, SimDatabase database) {
    this.plan = plan;
    this.host = host;
    this.database = database;
    this.restarts = new SimRestarts(database);
    this.switchover = new SimSwitchover(database);
    this.copy = new SimCopy(database);
  }

  public SimCopy copy() {
    return copy;
  }

  public SimSwitchover switchover() {
    return switchover;
  }

  public PlanName plan() {
    return plan;
  }

  public SiteName site() {
    return host.name();
  }

  public SimHost host() {
    return host;
  }

  public SimDatabase database() {
    return database;
  }

  public SimRestarts restarts() {
    return restarts;
  }

  public boolean acceptsWrites() {
    return database.isPrimary() && !portShut && !diskShut;
  }

  /** Whether it can accept no write, now or after a power cycle. */
  public boolean isDurablyFenced() {
    return !database.isConfiguredAsPrimary() || portShut || diskShut || host.isDurablyOff();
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
    return assumptionWaived ? Waiver.BROKEN_ASSUMPTION : tampered;
  }

  public boolean hasNoWaiver() {
    return waiver() == null;
  }

  /**
   * Records a fault that breaks an assumption of the promises. Until it is repaired, the product
   * only has to report it.
   */
  public void waiveForBrokenAssumption() {
    onlyFalselyAttested = false;
    assumptionWaived = true;
    brokenAssumptions++;
  }

  /** A false attestation can leave two primaries, but must not lose a synchronous commit. */
  public void waiveForFalseAttestation() {
    boolean only = !assumptionWaived || onlyFalselyAttested;
    waiveForBrokenAssumption();
    onlyFalselyAttested = only;
  }

  public @Nullable Waiver waiverBesidesAttestation() {
    return onlyFalselyAttested ? tampered : waiver();
  }

  /** Counts those faults, so that a new one can be told from an old one. */
  public int brokenAssumptions() {
    return brokenAssumptions;
  }

  public void endAssumptionWaiver() {
    assumptionWaived = false;
  }

  public boolean isAssumptionWaived() {
    return assumptionWaived;
  }

  /** Whether a fault that breaks an assumption of the promises is still there. */
  public boolean hasBrokenAssumption() {
    return host.isMiswired()
        || host.hasBrokenDeadman()
        || host.instances().stream()
            .anyMatch(
                any ->
                    any.behavior.containsValue(DeviceBehavior.LYING)
                        || any.behavior.containsValue(DeviceBehavior.LATE));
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
    restarts.interrupt();
    permitted = false;
    database.setRunning(false);
    flushFirewall();
  }

  void installGate() {
    permitted |= !gated && (database.isRunning() || !database.isConfiguredAsPrimary());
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
            || !database.isConfiguredAsPrimary()
            || leasedGeneration >= fencedAtGeneration)) {
      permitted = true;
      database.setRunning(true);
    }
    return !gated || permitted;
  }

  void fencedAt(long generation) {
    restarts.interrupt();
    fencedAtGeneration = Math.max(fencedAtGeneration, generation);
  }

  /** Whether the last lag that it gave was a guess. A workload with no positions is believed. */
  public boolean isLagStale() {
    return lagIsStale;
  }

  void setLagStale(boolean value) {
    lagIsStale = value;
  }

  public DeviceBehavior behavior(TargetName target) {
    return behaviorsFor(target).getOrDefault(target, DeviceBehavior.WORKING);
  }

  public void setBehavior(TargetName target, DeviceBehavior value) {
    behaviorsFor(target).put(target, value);
  }

  /** The BMC and the switch are the host's, whichever plan calls them. */
  private Map<TargetName, DeviceBehavior> behaviorsFor(TargetName target) {
    boolean ofTheHost = target.equals(PlanTemplate.BMC) || target.equals(PlanTemplate.DEADMAN);
    return ofTheHost ? host.instances().get(0).behavior : behavior;
  }

  public void demoteByHand() {
    restartAs(false);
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
    if (database.isConfiguredAsPrimary()) {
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

  /** Whether its shield is up, and was raised with rules that refuse another site's own address. */
  public boolean refuses(SiteName other) {
    return shieldUp && Cidrs.overlap(refused, List.of(PlanTemplate.address(other)));
  }

  void setShield(boolean up, Perimeter perimeter) {
    refused = Cidrs.subtract(perimeter.reject(), perimeter.replicas());
    shieldUp = up;
    shieldLost = false;
  }

  /** The second half of a restart call. */
  Outcome finishRestart(Devices.Task task) {
    return restarts
        .refuseStart(task)
        .orElseGet(
            () -> {
              restarts.started();
              permitted = true;
              database.setRunning(true);
              return Outcome.done("");
            });
  }

  void stopAsStandby() {
    tampered = null;
    database.stopAsStandby();
  }

  void restartAs(boolean primary) {
    restarts.started();
    tampered = null;
    permitted = true;
    database.start(primary);
  }

  public void switchedOnByHand() {
    if (mayBootAsPrimary() && database.isConfiguredAsPrimary()) {
      tampered = Waiver.BOOTED_WITHOUT_GATE;
    }
  }

  @Override
  public String toString() {
    return plan + " at " + site();
  }
}
