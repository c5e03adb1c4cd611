package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.kubernetes.KubernetesClient.KubernetesEndpoint;
import io.fenceline.drivers.kubernetes.KubernetesWorkload.WorkloadName;
import io.fenceline.drivers.support.Deadlines;
import io.fenceline.drivers.support.DeviceErrors;
import java.time.Duration;
import java.util.Map;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * Fences a workload by scaling it to zero. Each write records the plan's generation, and succeeds
 * only if the object has not changed since it was read.
 */
final class ScaleFence implements Fence {
  private static final Duration SHORTEST_PAUSE = Duration.ofMillis(100);

  private final KubernetesEndpoint server;
  private final Settings settings;
  private final WorkloadName name;

  ScaleFence(KubernetesEndpoint server, Settings settings) {
    this.server = server;
    this.settings = settings;
    this.name = WorkloadName.of(settings);
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(
        () -> {
          KubernetesClient api = api(call);
          return ScaleDownProof.of(api, KubernetesWorkload.read(api, name), settings).reading();
        });
  }

  @Override
  public Outcome fence(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          KubernetesClient api = api(call);
          ScaleDownProof proof =
              Deadlines.pollFor(
                  Deadlines.justBefore(call.deadline()),
                  SHORTEST_PAUSE,
                  () -> scaleDownAndCheck(api, call),
                  found -> !found.pending());
          return proof.isFenced()
              ? Outcome.done("scaled " + name + " to zero")
              : Outcome.failed(proof.reading().detail());
        });
  }

  @Override
  public Outcome unfence(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          KubernetesClient api = api(call);
          api.retryOnConflict(() -> scaleUp(api, call));
          return Outcome.done("released " + name);
        });
  }

  private ScaleDownProof scaleDownAndCheck(KubernetesClient api, Call call) {
    api.retryOnConflict(() -> scaleDown(api, call));
    KubernetesWorkload workload = KubernetesWorkload.read(api, name);
    ScaleDownProof proof = ScaleDownProof.of(api, workload, settings);
    if (proof.isFenced() && !workload.notedNodes().isEmpty()) {
      // The fence is proven, so forget the nodes. They can then leave the cluster without making it
      // UNKNOWN.
      ObjectNode patch = GenerationAnnotation.conditionalPatch(workload.json());
      patch.withObject("/metadata/annotations").putNull(KubernetesWorkload.NODES);
      api.write("PATCH", name.path(), patch);
      // A Deployment's controller must observe that patch before a check reads FENCED, so poll once
      // more.
      return new ScaleDownProof(
          Reading.unknown("the proof of " + name + " was not recorded in time"), true);
    }
    return proof;
  }

  /**
   * Scales to zero, and records the pods' nodes in the same write, since the pod objects are about
   * to be deleted.
   */
  private boolean scaleDown(KubernetesClient api, Call call) {
    KubernetesWorkload workload = KubernetesWorkload.read(api, name);
    GenerationAnnotation.refuseOlderGeneration(workload.json(), call);
    if (workload.replicas() > 0 && workload.losesVolumesWhenScaled()) {
      throw new DeviceException(
          "scaling "
              + name
              + " down would delete its volumes; set persistentVolumeClaimRetentionPolicy.whenScaled to Retain");
    }
    Map<String, String> nodes = workload.notedNodes();
    workload.pods(api).stream()
        .filter(pod -> !pod.ended() && !pod.node().isEmpty())
        .map(KubernetesWorkload.Pod::node)
        .distinct()
        .forEach(node -> nodes.put(node, KubernetesNodes.heartbeat(api, node)));
    String generation = Long.toString(call.generation());
    if (workload.replicas() == 0
        && workload.annotation(KubernetesWorkload.FENCED_AT).equals(generation)
        && nodes.equals(workload.notedNodes())) {
      return true;
    }
    ObjectNode patch = GenerationAnnotation.conditionalPatch(workload.json());
    patch.withObject("/spec").put("replicas", 0);
    ObjectNode annotations = patch.withObject("/metadata/annotations");
    annotations
        .put(GenerationAnnotation.ANNOTATION, generation)
        .put(KubernetesWorkload.FENCED_AT, generation);
    if (workload.replicas() > 0) {
      annotations.put(KubernetesWorkload.REPLICAS, Integer.toString(workload.replicas()));
    }
    if (!nodes.isEmpty()) {
      annotations.put(KubernetesWorkload.NODES, JsonMapper.shared().writeValueAsString(nodes));
    }
    return api.write("PATCH", name.path(), patch);
  }

  private boolean scaleUp(KubernetesClient api, Call call) {
    KubernetesWorkload workload = KubernetesWorkload.read(api, name);
    GenerationAnnotation.refuseOlderGeneration(workload.json(), call);
    String generation = Long.toString(call.generation());
    // Every promotion takes a new generation, so this unfence is older than that fence.
    if (workload.annotation(KubernetesWorkload.FENCED_AT).equals(generation)) {
      throw new DeviceException(
          name
              + " was fenced at generation "
              + generation
              + ", so it needs a new one: fail over to it again");
    }
    ObjectNode patch = GenerationAnnotation.conditionalPatch(workload.json());
    patch
        .withObject("/metadata/annotations")
        .put(GenerationAnnotation.ANNOTATION, generation)
        .putNull(KubernetesWorkload.FENCED_AT);
    if (workload.replicas() == 0) {
      patch.withObject("/spec").put("replicas", replicasToRestore(workload));
    }
    forgetNodesThatReported(
        api.forOptionalReads(), workload, patch.withObject("/metadata/annotations"));
    return api.write("PATCH", name.path(), patch);
  }

  /**
   * Removes the recorded nodes that have reported since. A fence that was never proven leaves them,
   * and they would block a later proof once those nodes left the cluster.
   */
  private static void forgetNodesThatReported(
      KubernetesClient api, KubernetesWorkload workload, ObjectNode annotations) {
    Map<String, String> nodes;
    try {
      nodes = workload.notedNodes();
      if (!nodes
          .entrySet()
          .removeIf(
              node -> KubernetesNodes.hasReportedSince(api, node.getKey(), node.getValue()))) {
        return;
      }
    } catch (DeviceException unreadable) {
      // Leaving the nodes on record is safe, so this failure must not keep the workload down.
      return;
    }
    if (nodes.isEmpty()) {
      annotations.putNull(KubernetesWorkload.NODES);
    } else {
      annotations.put(KubernetesWorkload.NODES, JsonMapper.shared().writeValueAsString(nodes));
    }
  }

  private int replicasToRestore(KubernetesWorkload workload) {
    String noted = workload.annotation(KubernetesWorkload.REPLICAS);
    return settings
        .number("replicas")
        .orElse(noted.matches("[1-9]\\d{0,8}") ? Integer.parseInt(noted) : 1)
        .intValue();
  }

  private KubernetesClient api(Call call) {
    if (call.perimeter() != null) {
      throw new ConfigurationException(
          "as a shield, this would scale the owner itself to zero; add with.network_policy");
    }
    return server.clientFor(call);
  }
}
