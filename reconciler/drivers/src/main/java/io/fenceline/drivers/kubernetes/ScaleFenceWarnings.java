package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceText;
import java.util.LinkedHashSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Supplier;

/**
 * For a running workload, lists what would keep a later fence from being proven, so that an
 * operator can fix it before a failover.
 */
final class ScaleFenceWarnings {
  private final Set<String> obstacles = new LinkedHashSet<>();

  private ScaleFenceWarnings() {}

  /**
   * The end of a reading's detail; empty if nothing is in the way. A failed read is an obstacle.
   */
  static String warning(KubernetesClient api, KubernetesWorkload workload, Settings settings) {
    ScaleFenceWarnings warnings = new ScaleFenceWarnings();
    Set<String> withPods = new TreeSet<>();
    warnings.look(() -> ScaleDownProof.obstacle(api, workload, settings));
    warnings.read(
        () ->
            workload.pods(api).stream()
                .map(KubernetesWorkload.Pod::node)
                .filter(node -> !node.isEmpty())
                .forEach(withPods::add));
    warnings.look(
        () -> {
          Set<String> hadPods = new TreeSet<>(withPods);
          hadPods.addAll(workload.notedNodes().keySet());
          return new KubernetesNodes(api, settings, hadPods).missingOrNotReady();
        });
    // One lease shows whether leases can be read.
    warnings.look(
        () ->
            withPods.stream()
                .findFirst()
                .filter(node -> KubernetesNodes.heartbeat(api, node).isEmpty())
                .map(node -> "node " + node + " has no lease to show its heartbeat"));
    if (workload.name().isDeployment()) {
      warnings.read(() -> workload.replicaSets(api));
    }
    return warnings.obstacles.isEmpty()
        ? ""
        : "; a fence could not be proven: " + String.join("; ", warnings.obstacles);
  }

  private void look(Supplier<Optional<String>> obstacle) {
    read(() -> obstacle.get().ifPresent(obstacles::add));
  }

  private void read(Runnable requests) {
    try {
      requests.run();
    } catch (DeviceException e) {
      obstacles.add(DeviceText.messageOf(e));
    }
  }
}
