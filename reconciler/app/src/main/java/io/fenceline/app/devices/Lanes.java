package io.fenceline.app.devices;

import io.fenceline.core.calls.CallResult;
import io.fenceline.core.state.Action;
import io.fenceline.driver.Reading;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;

/**
 * Sorts calls so that slow ones wait only for their like. Dead-man switches, what a failover waits
 * for and routine reads are kept apart, and within each, devices that were silent last time from
 * those that answered: a dark site with a thousand plans then holds up nothing else.
 */
final class Lanes {
  private static final int MAX_REMEMBERED = 65_536;

  private final Map<Kind, Lane> lanes = new HashMap<>();
  private final Set<TargetKey> silent = new LinkedHashSet<>();
  private final Lane.Limits usual;
  private final Lane.Limits urgent;
  private final Executor threads;

  private enum Urgency {
    ROUTINE,
    FAILOVER,
    SWITCH
  }

  private record Kind(Urgency urgency, boolean silent) {}

  /**
   * A device is known to be silent only after it has held an urgent thread for a whole time-out.
   */
  Lanes(Lane.Limits usual, Lane.Limits urgent, Executor threads) {
    this.usual = usual;
    this.urgent = urgent;
    this.threads = threads;
  }

  synchronized Lane choose(TargetKey key, Action action, boolean routine) {
    Urgency urgency =
        switch (action) {
          case FENCE, UNFENCE, POSITION, PROGRESS, CATCH_UP, LAST_IN_STEP, PERMIT_PRIMARY ->
              Urgency.FAILOVER;
          // A renewal that waits costs a healthy host its power.
          case ARM, RENEW, DISARM -> Urgency.SWITCH;
          // A failover waits for readings before it starts, and for each read-back.
          case CHECK, READINESS -> routine ? Urgency.ROUTINE : Urgency.FAILOVER;
          // A return to standby can copy a database for an hour, and no failover waits for it.
          case ROUTE, STANDBY -> Urgency.ROUTINE;
          case INSTALL_GATE, PERMIT_STANDBY, REMOVE_GATE, RESTORE_POLICY -> Urgency.ROUTINE;
        };
    return lanes.computeIfAbsent(
        new Kind(urgency, silent.contains(key)),
        kind -> new Lane(kind.silent() || urgency == Urgency.ROUTINE ? usual : urgent, threads));
  }

  synchronized void ended(TargetKey key, Action action, CallResult result) {
    Reading reading = result.reading();
    if (result.wentUnanswered() || (reading != null && !reading.answered())) {
      if (silent.add(key) && silent.size() > MAX_REMEMBERED) {
        silent.remove(silent.iterator().next());
      }
    } else if (action != Action.READINESS) {
      // A readiness does not say whether the device answered.
      silent.remove(key);
    }
  }
}
