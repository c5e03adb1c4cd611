package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Text;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/** What would keep a running workload's fence from being proven, told before it is scaled down. */
final class Forecast {
  private final Set<String> obstacles = new LinkedHashSet<>();

  private Forecast() {}

  /**
   * The end of a reading's detail; empty if nothing is in the way. A failed read is an obstacle.
   */
  static String warning(Api api, Workload workload, Settings settings) {
    Forecast forecast = new Forecast();
    Set<String> withPods = new TreeSet<>();
    forecast.look(() -> Proof.obstacle(api, workload, settings));
    forecast.read(
        () ->
            workload.pods(api).stream()
                .map(Workload.Pod::node)
                .filter(node -> !node.isEmpty())
                .forEach(withPods::add));
    forecast.look(
        () -> {
          Set<String> hadPods = new TreeSet<>(withPods);
          hadPods.addAll(workload.notedNodes().keySet());
          return new Nodes(api, settings, hadPods).trouble();
        });
    // One lease shows whether leases can be read.
    forecast.look(
        () ->
            withPods.stream()
                .findFirst()
                .filter(node -> Nodes.heartbeat(api, node).isEmpty())
                .map(node -> "node " + node + " has no lease to show its heartbeat"));
    if (workload.name().isDeployment()) {
      forecast.read(() -> workload.replicaSets(api));
    }
    return forecast.obstacles.isEmpty()
        ? ""
        : "; a fence could not be proven: " + String.join("; ", forecast.obstacles);
  }

  private void look(Supplier<Optional<String>> obstacle) {
    read(() -> obstacle.get().ifPresent(obstacles::add));
  }

  private void read(Runnable requests) {
    try {
      requests.run();
    } catch (DeviceException e) {
      obstacles.add(Text.of(e));
    }
  }
}
