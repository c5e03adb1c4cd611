package io.fenceline.lab.faults;

import io.fenceline.core.status.PlanStatus;
import io.fenceline.engine.store.Json;
import io.fenceline.lab.faults.Event.Audit;
import io.fenceline.lab.faults.Event.Stuck;
import java.time.Duration;
import java.util.BitSet;
import java.util.List;
import java.util.Optional;
import java.util.function.BooleanSupplier;
import java.util.function.Predicate;
import java.util.regex.Pattern;

/** Lets the operator work until the plan is healthy, by its status and in truth. */
final class ReturnToHealth {
  private static final Duration RECOVERY_TIMEOUT = Duration.ofMinutes(10);
  private static final Duration POLL_INTERVAL = Duration.ofMillis(150);
  private static final Pattern RANGE = Pattern.compile("\\[(\\d+),(\\d+)\\)");

  private final FaultLabSetup setup;
  private final ScriptedOperator operator;

  ReturnToHealth(FaultLabSetup setup) {
    this.setup = setup;
    this.operator =
        new ScriptedOperator(setup.commandSender, setup.planHistoryCollector, setup.machines);
  }

  /**
   * Returns the healthy status, having audited its owner; or records that the plan is stuck.
   *
   * @param calm whether the last fault is over, from when the operator's time runs
   */
  Optional<PlanStatus> run(BooleanSupplier calm, Predicate<PlanStatus> wanted) {
    while (!calm.getAsBoolean()) {
      look(false);
    }
    long began = setup.recorder.now();
    long healthySince = began;
    while (setup.recorder.now() - began < RECOVERY_TIMEOUT.toNanos()) {
      Optional<PlanStatus> status = agreedHealthy().filter(wanted);
      if (status.isEmpty()) {
        healthySince = setup.recorder.now();
      } else if (isReplicating(status.get(), healthySince) && audit(status.get())) {
        return status;
      }
      look(true);
    }
    String last = setup.pollers.status().map(Json.MAPPER::writeValueAsString).orElse("none");
    setup.recorder.add(
        new Stuck(
            "not healthy after " + RECOVERY_TIMEOUT.toSeconds() + " s; the status: " + last,
            setup.recorder.now()));
    return Optional.empty();
  }

  private void look(boolean mayTouchHosts) {
    setup.clients.requireNoFailure();
    operator.step(mayTouchHosts);
    OptionalWaits.pause(POLL_INTERVAL);
  }

  private Optional<PlanStatus> agreedHealthy() {
    List<PlanStatus> all = setup.pollers.views().stream().map(StatusPollers.View::status).toList();
    return all.size() == setup.machines.size() && all.stream().allMatch(ScriptedOperator::isHealthy)
        ? all.stream().findFirst()
        : Optional.empty();
  }

  /** Only a primary with a streaming standby can acknowledge a synchronous write. */
  private boolean isReplicating(PlanStatus status, long since) {
    return setup.writers.hasTaken(String.valueOf(status.owner()), true, since);
  }

  /** Returns whether the database answered, as a primary. */
  private boolean audit(PlanStatus status) {
    LabMachine owner = setup.machines.get(String.valueOf(status.owner()));
    long at = setup.recorder.now();
    String ranges;
    try {
      ranges =
          owner
              .site()
              .db()
              .query(
                  "select range_agg(int8range(id, id + 1)) from writes having not pg_is_in_recovery()");
    } catch (IllegalStateException down) {
      return false;
    }
    if (ranges.isEmpty() || !setup.planHistoryCollector.catchUp()) {
      return false;
    }
    BitSet ids = new BitSet();
    RANGE
        .matcher(ranges)
        .results()
        .forEach(it -> ids.set(Integer.parseInt(it.group(1)), Integer.parseInt(it.group(2))));
    setup.recorder.add(new Audit(owner.name(), status.generation().value(), ids, at));
    return true;
  }
}
