package io.fenceline.lab.faults;

import io.fenceline.core.view.PlanStatus;
import io.fenceline.engine.records.Json;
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
final class Recovery {
  private static final Duration PATIENCE = Duration.ofMinutes(10);
  private static final Duration BETWEEN_LOOKS = Duration.ofMillis(150);
  private static final Pattern RANGE = Pattern.compile("\\[(\\d+),(\\d+)\\)");

  private final Rig rig;
  private final Operator operator;

  Recovery(Rig rig) {
    this.rig = rig;
    this.operator = new Operator(rig.console, rig.chronicle, rig.machines);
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
    long began = rig.recorder.now();
    long healthySince = began;
    while (rig.recorder.now() - began < PATIENCE.toNanos()) {
      Optional<PlanStatus> status = agreedHealthy().filter(wanted);
      if (status.isEmpty()) {
        healthySince = rig.recorder.now();
      } else if (isReplicating(status.get(), healthySince) && audit(status.get())) {
        return status;
      }
      look(true);
    }
    String last = rig.watchers.status().map(Json.MAPPER::writeValueAsString).orElse("none");
    rig.recorder.add(
        new Stuck(
            "not healthy after " + PATIENCE.toSeconds() + " s; the status: " + last,
            rig.recorder.now()));
    return Optional.empty();
  }

  private void look(boolean mayTouchHosts) {
    rig.clients.requireNoFailure();
    operator.step(mayTouchHosts);
    Pace.pause(BETWEEN_LOOKS);
  }

  private Optional<PlanStatus> agreedHealthy() {
    List<PlanStatus> all = rig.watchers.views().stream().map(Watchers.View::status).toList();
    return all.size() == rig.machines.size() && all.stream().allMatch(Operator::isHealthy)
        ? all.stream().findFirst()
        : Optional.empty();
  }

  /** Only a primary with a streaming standby can acknowledge a synchronous write. */
  private boolean isReplicating(PlanStatus status, long since) {
    return rig.writers.hasTaken(String.valueOf(status.owner()), true, since);
  }

  /** Returns whether the database answered, as a primary. */
  private boolean audit(PlanStatus status) {
    Machine owner = rig.machines.get(String.valueOf(status.owner()));
    long at = rig.recorder.now();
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
    if (ranges.isEmpty() || !rig.chronicle.catchUp()) {
      return false;
    }
    BitSet ids = new BitSet();
    RANGE
        .matcher(ranges)
        .results()
        .forEach(it -> ids.set(Integer.parseInt(it.group(1)), Integer.parseInt(it.group(2))));
    rig.recorder.add(new Audit(owner.name(), status.generation().value(), ids, at));
    return true;
  }
}
