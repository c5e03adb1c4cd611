package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.engine.port.Devices;
import io.fenceline.model.plan.Generation;
import io.fenceline.model.plan.NodeName;
import io.fenceline.model.plan.SiteName;
import io.fenceline.model.state.Action;
import io.fenceline.model.state.ArmingRecord;
import io.fenceline.model.state.Operation;
import io.fenceline.model.state.PlanState;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Checks every call of a host's dead-man switch, by any plan, against this plan's armed record. So
 * a broken record is caught even in a seed where no failover waits on it.
 */
final class DeadmanPromises {
  private final GroundTruth truth;
  private @Nullable ArmingRecord record;
  private @Nullable ArmingRecord lastWritten;
  private long armed;
  private long lastCountedHeartbeat;
  private boolean storeLost;

  DeadmanPromises(GroundTruth truth) {
    this.truth = truth;
  }

  /** A snapshot brings back records that their node has long withdrawn. */
  void storeLost() {
    storeLost = true;
  }

  /**
   * Whether a site's node has promised a dead-man switch for a grant, and the plan relies on those.
   */
  boolean backs(SiteName site, @Nullable Generation grant) {
    PlanState state = truth.state;
    return state != null
        && state.plan().fencing().selfFence().backsFailover()
        && lastWritten != null
        && lastWritten.isForGrant(site, grant)
        && lastWritten.timings() != null
        && lastWritten.timings().expiry() != null;
  }

  void armed(ArmingRecord written) {
    lastWritten = written;
    record = written;
    armed = truth.now();
    lastCountedHeartbeat = armed;
  }

  void heartbeatStored(NodeName node, String incarnation) {
    if (record != null && record.site().value().equals(node.value())) {
      if (!record.incarnation().equals(incarnation)) {
        record = null;
      } else if (truth.at(record.site()).owns) {
        lastCountedHeartbeat = truth.now();
      }
    }
  }

  void sent(Devices.Task task) {
    ArmingRecord.Timings timings = record == null ? null : record.timings();
    Duration expiry = timings == null ? null : timings.expiry();
    if (expiry == null || !isBinding(requireNonNull(record), task)) {
      return;
    }
    String call = task.action() + " of " + task.site() + "'s switch, by " + task.plan();
    Promise.AN_ARMED_SWITCH_FIRES.require(
        task.action() != Action.DISARM, () -> call + ", while " + truth.plan + " is armed");
    Promise.AN_ARMED_SWITCH_FIRES.require(
        task.target().expiresAfter().compareTo(expiry) <= 0,
        () -> call + ", has a longer time-out than " + truth.plan + " was promised");
    Promise.AN_ARMED_SWITCH_FIRES.require(
        truth.now() - lastCountedHeartbeat <= requireNonNull(timings).after().toNanos() * 21 / 20,
        () -> call + ", comes after the last report of " + truth.plan + " has lapsed");
  }

  /** Whether a failover could still wait on the record, and find that site writing. */
  private boolean isBinding(ArmingRecord arming, Devices.Task task) {
    PlanState state = truth.state;
    GroundTruth.SiteTruth siteTruth = truth.at(arming.site());
    if (storeLost
        || state == null
        || !arming.site().equals(task.site())
        || !siteTruth.inPlan
        || !siteTruth.instance.hasNoWaiver()) {
      return false;
    }
    Operation operation = state.operation();
    return siteTruth.lastDurablyFenced < armed
        && !siteTruth.instance.host().isMiswired()
        && !siteTruth.instance.host().hasBootedSinceArmed()
        && (arming.isFor(state)
            || (operation != null
                && state.ownership().owner() == null
                && arming.isForGrant(operation.from(), operation.backedGrant())));
  }
}
