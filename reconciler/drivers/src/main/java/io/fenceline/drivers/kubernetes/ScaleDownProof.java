package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.DeviceException;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.kubernetes.KubernetesWorkload.WorkloadName;
import io.fenceline.drivers.support.DeviceJson;
import io.fenceline.drivers.support.DeviceText;
import java.util.LinkedHashSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeSet;
import java.util.function.Function;
import java.util.function.Supplier;
import tools.jackson.databind.JsonNode;

/**
 * Decides whether a workload's pods have stopped. A deleted pod can keep running on a node that is
 * cut off, so the nodes must be Ready and reporting too. It uses only the cluster's state, so any
 * Fenceline node can decide it.
 *
 * @param pending whether a few more seconds may turn it into a fence
 */
record ScaleDownProof(Reading reading, boolean pending) {
  /**
   * Reads the workload, its ReplicaSets and then its pods. Each creates the next, so in this order
   * no new pod is missed.
   */
  static ScaleDownProof of(KubernetesClient api, KubernetesWorkload workload, Settings settings) {
    if (workload.replicas() > 0) {
      String warning =
          workload.losesVolumesWhenScaled()
              ? ", and cannot be fenced: its volumes would be deleted"
              : ScaleFenceWarnings.warning(api.forOptionalReads(), workload, settings);
      return new ScaleDownProof(
          Reading.notFenced(workload.name() + " is scaled to " + workload.replicas() + warning),
          false);
    }
    boolean controllersDone = controllersAreDone(api, workload);
    List<KubernetesWorkload.Pod> pods = workload.pods(api);
    Set<String> hadPods = new TreeSet<>(workload.notedNodes().keySet());
    pods.stream()
        .map(KubernetesWorkload.Pod::node)
        .filter(node -> !node.isEmpty())
        .forEach(hadPods::add);
    KubernetesNodes nodes = new KubernetesNodes(api, settings, hadPods);
    Optional<String> obstacle =
        nodes.missingOrNotReady().or(() -> obstacle(api, workload, settings));
    List<KubernetesWorkload.Pod> left = pods.stream().filter(pod -> !pod.ended()).toList();
    for (KubernetesWorkload.Pod pod : left) {
      if (nodes.isReady(pod.node())) {
        return new ScaleDownProof(
            Reading.notFenced("pod " + pod.name() + " is still on " + pod.node()),
            obstacle.isEmpty());
      }
    }
    if (obstacle.isPresent()) {
      return new ScaleDownProof(Reading.unknown(obstacle.get()), false);
    }
    if (!controllersDone || !left.isEmpty()) {
      return notYet("the controllers have not finished scaling " + workload.name() + " to zero");
    }
    return unconfirmed(api, workload, nodes)
        .map(ScaleDownProof::notYet)
        .orElseGet(
            () ->
                new ScaleDownProof(
                    Reading.fenced(
                        true,
                        workload.name()
                            + " is scaled to zero, with no pod left and the nodes Ready"),
                    false));
  }

  boolean isFenced() {
    return reading.state() == FenceState.FENCED;
  }

  private static ScaleDownProof notYet(String why) {
    return new ScaleDownProof(Reading.unknown(why), true);
  }

  private static boolean controllersAreDone(KubernetesClient api, KubernetesWorkload workload) {
    return KubernetesWorkload.isObserved(workload.json())
        && (!workload.name().isDeployment()
            || workload.replicaSets(api).stream()
                .allMatch(
                    set ->
                        set.at("/spec/replicas").asInt(1) == 0
                            && KubernetesWorkload.isObserved(set)));
  }

  private static Optional<String> unconfirmed(
      KubernetesClient api, KubernetesWorkload workload, KubernetesNodes nodes) {
    Optional<String> justBack = nodes.readyOnlyAfter(api.now().minus(workload.gracePeriod()));
    if (justBack.isPresent()) {
      return justBack.map(
          node -> "node " + node + " has been Ready for less than the pods' grace period");
    }
    // A node stays Ready for most of a minute after it is cut off.
    for (Map.Entry<String, String> noted : workload.notedNodes().entrySet()) {
      String heartbeat = KubernetesNodes.heartbeat(api, noted.getKey());
      if (heartbeat.isEmpty() || heartbeat.equals(noted.getValue())) {
        return Optional.of(
            "node " + noted.getKey() + " has sent no heartbeat since it was seen with a pod");
      }
    }
    return KubernetesWorkload.read(api, workload.name()).hasSameSpecAs(workload)
        ? Optional.empty()
        : Optional.of(workload.name() + " changed while it was being read");
  }

  static Optional<String> obstacle(
      KubernetesClient api, KubernetesWorkload workload, Settings settings) {
    if (workload.gracePeriod().isZero()) {
      return Optional.of(
          "with a terminationGracePeriodSeconds of 0, a pod is deleted from the API before it has stopped");
    }
    return settings.flag("nothing_scales_it_back").orElse(false)
        ? Optional.empty()
        : scaler(api, workload)
            .map(
                who ->
                    who
                        + " may scale it back up. If it never does, set with.nothing_scales_it_back");
  }

  /**
   * Who might scale the workload back up. A plain autoscaler leaves zero replicas alone, but one
   * with an owner, such as KEDA's, is a sign that the owner may not.
   */
  private static Optional<String> scaler(KubernetesClient api, KubernetesWorkload workload) {
    WorkloadName name = workload.name();
    return controller(workload.json())
        .or(
            () ->
                api
                    .list(
                        name.collectionPath("/apis/autoscaling/v2", "horizontalpodautoscalers"),
                        "",
                        Function.identity())
                    .stream()
                    .filter(
                        scaler ->
                            DeviceJson.text(scaler.at("/spec/scaleTargetRef/kind"))
                                .equals(name.kind()))
                    .filter(
                        scaler ->
                            DeviceJson.text(scaler.at("/spec/scaleTargetRef/name"))
                                .equals(name.name()))
                    .filter(
                        scaler ->
                            scaler.at("/spec/minReplicas").asInt(1) == 0
                                || controller(scaler).isPresent())
                    .map(scaler -> "the autoscaler " + DeviceJson.text(scaler.at("/metadata/name")))
                    .findFirst());
  }

  private static Optional<String> controller(JsonNode object) {
    return object
        .at("/metadata/ownerReferences")
        .valueStream()
        .filter(owner -> owner.path("controller").asBoolean(false))
        .map(
            owner ->
                DeviceText.quote(
                    "its owner, "
                        + DeviceJson.text(owner.path("kind"))
                        + " "
                        + DeviceJson.text(owner.path("name"))
                        + ","))
        .findFirst();
  }

  /**
   * For a running workload, lists what would keep a later fence from being proven, so that an
   * operator can fix it before a failover.
   */
  private static final class ScaleFenceWarnings {
    private final Set<String> obstacles = new LinkedHashSet<>();

    private ScaleFenceWarnings() {}

    /**
     * The end of a reading's detail; empty if nothing is in the way. A failed read is an obstacle.
     */
    static String warning(KubernetesClient api, KubernetesWorkload workload, Settings settings) {
      ScaleFenceWarnings warnings = new ScaleFenceWarnings();
      Set<String> withPods = new TreeSet<>();
      warnings.addIfPresent(() -> ScaleDownProof.obstacle(api, workload, settings));
      warnings.addIfItFails(
          () ->
              workload.pods(api).stream()
                  .map(KubernetesWorkload.Pod::node)
                  .filter(node -> !node.isEmpty())
                  .forEach(withPods::add));
      warnings.addIfPresent(
          () -> {
            Set<String> hadPods = new TreeSet<>(withPods);
            hadPods.addAll(workload.notedNodes().keySet());
            return new KubernetesNodes(api, settings, hadPods).missingOrNotReady();
          });
      // One lease shows whether leases can be read.
      warnings.addIfPresent(
          () ->
              withPods.stream()
                  .findFirst()
                  .filter(node -> KubernetesNodes.heartbeat(api, node).isEmpty())
                  .map(node -> "node " + node + " has no lease to show its heartbeat"));
      if (workload.name().isDeployment()) {
        warnings.addIfItFails(() -> workload.replicaSets(api));
      }
      return warnings.obstacles.isEmpty()
          ? ""
          : "; a fence could not be proven: " + String.join("; ", warnings.obstacles);
    }

    private void addIfPresent(Supplier<Optional<String>> obstacle) {
      addIfItFails(() -> obstacle.get().ifPresent(obstacles::add));
    }

    private void addIfItFails(Runnable requests) {
      try {
        requests.run();
      } catch (DeviceException e) {
        obstacles.add(DeviceText.messageOf(e));
      }
    }
  }
}
