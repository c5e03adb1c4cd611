package io.fenceline.sim.promises;

import static java.util.Objects.requireNonNull;

import io.fenceline.core.plan.Generation;
import io.fenceline.core.plan.NodeName;
import io.fenceline.core.plan.SiteName;
import io.fenceline.core.state.Action;
import io.fenceline.core.state.Arming;
import io.fenceline.core.state.Operation;
import io.fenceline.core.state.PlanState;
import io.fenceline.engine.port.Devices;
import java.time.Duration;
import org.jspecify.annotations.Nullable;

/**
 * Holds every call of a host's switch, whichever plan makes it, to one plan's armed record. So a
 * broken record shows even in a seed where no failover waits on it.
 */
final class SwitchPromises {
  private final Truth truth;
  private @Nullable Arming record;
  private @Nullable Arming lastWritten;
  private long armed;
  private long counted;
  private boolean storeLost;

  SwitchPromises(Truth truth) {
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
        && lastWritten.names(site, grant)
        && lastWritten.timings() != null
        && lastWritten.timings().expiry() != null;
  }

  void armed(Arming written) {
    lastWritten = written;
    record = written;
    armed = truth.now();
    counted = armed;
  }

  void reported(NodeName node, String incarnation) {
    if (record != null && record.site().value().equals(node.value())) {
      if (!record.incarnation().equals(incarnation)) {
        record = null;
      } else if (truth.at(record.site()).owns) {
        counted = truth.now();
      }
    }
  }

  void sent(Devices.Task task) {
    Arming.Timings timings = record == null ? null : record.timings();
    Duration expiry = timings == null ? null : timings.expiry();
    if (expiry == null || !binds(requireNonNull(record), task)) {
      return;
    }
    String call = task.action() + " of " + task.site() + "'s switch, by " + task.plan();
    Promise.AN_ARMED_SWITCH_FIRES.require(
        task.action() != Action.DISARM, () -> call + ", while " + truth.plan + " is armed");
    Promise.AN_ARMED_SWITCH_FIRES.require(
        task.target().expiresAfter().compareTo(expiry) <= 0,
        () -> call + ", has a longer time-out than " + truth.plan + " was promised");
    Promise.AN_ARMED_SWITCH_FIRES.require(
        truth.now() - counted <= requireNonNull(timings).after().toNanos() * 21 / 20,
        () -> call + ", comes after the last report of " + truth.plan + " has lapsed");
  }

  /** Whether a failover could still wait on the record, and find that site writing. */
  private boolean binds(Arming arming, Devices.Task task) {
    PlanState state = truth.state;
    Truth.Past past = truth.at(arming.site());
    if (storeLost
        || state == null
        || !arming.site().equals(task.site())
        || !past.inPlan
        || !past.instance.isWithinLimits()) {
      return false;
    }
    Operation operation = state.operation();
    return past.durablyFenced < armed
        && !past.instance.host().isMiswired()
        && !past.instance.host().isSwitchLost()
        && (arming.isFor(state)
            || (operation != null
                && state.ownership().owner() == null
                && arming.names(operation.from(), operation.backedGrant())));
  }
}
