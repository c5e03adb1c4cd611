package io.fenceline.lab.bench;

import static io.fenceline.lab.support.Statuses.activeAt;

import io.fenceline.lab.support.Api;
import io.fenceline.lab.support.Nodes;
import io.fenceline.lab.support.ScriptedDevice;
import io.fenceline.lab.support.ScriptedPlan;
import io.fenceline.model.state.Phase;
import java.time.Duration;
import java.time.Instant;
import java.util.Comparator;
import java.util.List;
import java.util.Map;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.Stream;

/**
 * One failover, from sending the request until the node that took it shows the plan ACTIVE.
 *
 * @param calls the device calls made meanwhile, in the order in which they began
 */
record TimedFailover(Instant began, Instant ended, List<ScriptedDevice.Call> calls) {
  private static final Duration POLL = Duration.ofMillis(1);
  private static final Duration TIMEOUT = Duration.ofMinutes(1);

  Duration cost() {
    return Duration.between(began, ended).minus(inDevices());
  }

  /** A line for each device call, with the time at which it began. */
  String timeline() {
    StringBuilder lines = new StringBuilder();
    calls.forEach(call -> lines.append(line(call.began(), call.action() + " " + call.device())));
    return lines.append(line(ended, "ACTIVE")).toString();
  }

  private String line(Instant at, String what) {
    return "  %6.1f ms  %s%n".formatted(Timings.millis(Duration.between(began, at)), what);
  }

  /** Moves the plan to whichever site does not own it. */
  static TimedFailover run(Nodes nodes, ScriptedPlan plan) {
    long generation =
        nodes
            .awaitStatus(
                plan.name(), "readiness", s -> s.state() == Phase.ACTIVE && s.canFailOver())
            .generation()
            .value();
    boolean toDc2 = plan.dc2().db().isFenced();
    String to = toDc2 ? "dc2" : "dc1";
    ScriptedDevice promoted = (toDc2 ? plan.dc2() : plan.dc1()).db();
    Api api = nodes.api();

    Instant began = Instant.now();
    api.post(plan.name(), "failover", Map.of("to", to)).expect(202);
    // The node is asked only once the device has been promoted, so that asking does not slow it.
    while (promoted.isFenced() || !activeAt(to, generation + 1).test(api.status(plan.name()))) {
      if (Instant.now().isAfter(began.plus(TIMEOUT))) {
        throw new IllegalStateException("the failover did not end\n" + nodes.report());
      }
      LockSupport.parkNanos(POLL.toNanos());
    }
    Instant ended = Instant.now();

    List<ScriptedDevice.Call> calls =
        Stream.concat(plan.dc1().devices().stream(), plan.dc2().devices().stream())
            .flatMap(device -> device.calls().stream())
            .filter(call -> call.began().isAfter(began) && call.ended().isBefore(ended))
            .sorted(Comparator.comparing(ScriptedDevice.Call::began))
            .toList();
    return new TimedFailover(began, ended, calls);
  }

  /** How long at least one device's program was running. */
  Duration inDevices() {
    Duration sum = Duration.ZERO;
    Instant reached = Instant.MIN;
    for (ScriptedDevice.Call call : calls) {
      if (call.ended().isAfter(reached)) {
        Instant from = call.began().isAfter(reached) ? call.began() : reached;
        sum = sum.plus(Duration.between(from, call.ended()));
        reached = call.ended();
      }
    }
    return sum;
  }
}
