package io.fenceline.server.devices;

import io.fenceline.driver.Reading;
import io.fenceline.engine.port.TargetRef;
import io.fenceline.model.call.CallResult;
import io.fenceline.model.state.Action;
import java.util.HashMap;
import java.util.LinkedHashSet;
import java.util.Map;
import java.util.Set;
import java.util.concurrent.Executor;

/**
 * Chooses the thread pool for a call, so that slow calls cannot delay urgent ones. Dead-man
 * switches, calls that a failover waits for, and routine work each have their own pools. Within
 * each, devices that did not answer last time are kept apart, so a dark site with a thousand plans
 * delays no other.
 */
final class CallPools {
  private static final int MAX_SILENT_TARGETS = 65_536;

  private final Map<Kind, CallPool> pools = new HashMap<>();
  private final Set<TargetRef> silent = new LinkedHashSet<>();
  private final CallPool.Limits usual;
  private final CallPool.Limits urgent;
  private final Executor threads;

  private enum Urgency {
    ROUTINE,
    FAILOVER,
    DEADMAN
  }

  private record Kind(Urgency urgency, boolean silent) {}

  /**
   * The urgent limits should be the higher: a device that goes dark holds an urgent thread for one
   * whole time-out before it is known to be silent.
   */
  CallPools(CallPool.Limits usual, CallPool.Limits urgent, Executor threads) {
    this.usual = usual;
    this.urgent = urgent;
    this.threads = threads;
  }

  synchronized CallPool choose(TargetRef key, Action action, boolean routine) {
    Urgency urgency =
        switch (action) {
          case FENCE,
              UNFENCE,
              START_STANDBY,
              POSITION,
              PROGRESS,
              CATCH_UP,
              LAST_IN_STEP,
              PERMIT_PRIMARY ->
              Urgency.FAILOVER;
          case CHECK_SWITCHOVER, PREPARE_SWITCHOVER -> Urgency.FAILOVER;
          // Commits may be waiting for these.
          case WATCH_COMMITS, READ_COMMITS, APPLY_REQUIRED -> Urgency.FAILOVER;
          // So may clients for these.
          case POINT_ROUTE, WITHDRAW_ROUTE, HOLD_ROUTE, RELEASE_ROUTE -> Urgency.FAILOVER;
          case WATCH_ROUTE, READ_ROUTE -> Urgency.ROUTINE;
          case FINISH_ARCHIVING, MAINTAIN_REPLICATION -> Urgency.ROUTINE;
          // If a renewal is delayed, the switch stops a healthy host.
          case ARM, RENEW, DISARM -> Urgency.DEADMAN;
          // A failover waits for readings before it starts, and for each read-back.
          case CHECK, READINESS -> routine ? Urgency.ROUTINE : Urgency.FAILOVER;
          // A return to standby can copy a database for an hour, and no failover waits for it.
          case SEAL_EMPTY, ROUTE, STANDBY -> Urgency.ROUTINE;
          case WATCH_DRILL, MEASURE_LAG, MAKE_COPY, PROMOTE_COPY, CHECK_COPY, REMOVE_COPY ->
              Urgency.ROUTINE;
          case CHECK_RESTART, RESTART -> Urgency.ROUTINE;
          case INSTALL_GATE, PERMIT_STANDBY, REMOVE_GATE, RESTORE_POLICY -> Urgency.ROUTINE;
        };
    return pools.computeIfAbsent(
        new Kind(urgency, silent.contains(key)),
        kind ->
            new CallPool(kind.silent() || urgency == Urgency.ROUTINE ? usual : urgent, threads));
  }

  synchronized void ended(TargetRef key, Action action, CallResult result) {
    Reading reading = result.reading();
    if (result.wentUnanswered() || (reading != null && !reading.answered())) {
      if (silent.add(key) && silent.size() > MAX_SILENT_TARGETS) {
        silent.remove(silent.iterator().next());
      }
    } else if (action != Action.READINESS) {
      // A readiness does not say whether the device answered.
      silent.remove(key);
    }
  }
}
