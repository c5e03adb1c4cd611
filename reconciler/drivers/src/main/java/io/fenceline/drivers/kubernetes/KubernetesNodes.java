package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceJson;
import java.time.Instant;
import java.time.format.DateTimeParseException;
import java.util.Map;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import tools.jackson.databind.JsonNode;

/**
 * The Kubernetes nodes on which one of the workload's pods may still run. A pod object can be
 * force-deleted before a fence sees it, so this is every node that could have had one.
 */
final class KubernetesNodes {
  private static final String PATH = "/api/v1/nodes";

  /** Each node's last change to Ready; empty if it is not Ready. */
  private final Map<String, Optional<Instant>> readySince = new TreeMap<>();

  private final Set<String> missing = new TreeSet<>();

  /** Those that the plan names, or else selects, and those that are known to have had a pod. */
  KubernetesNodes(KubernetesClient api, Settings settings, Set<String> hadPods) {
    Set<String> named = new TreeSet<>(KubernetesNames.nodes(settings));
    if (named.isEmpty()) {
      api.list(
              PATH,
              KubernetesNames.selector(settings),
              node -> Map.entry(DeviceJson.text(node.at("/metadata/name")), readySince(node)))
          .forEach(node -> readySince.put(node.getKey(), node.getValue()));
      if (readySince.isEmpty()) {
        throw new ConfigurationException("no node was found: is with.node_labels right?");
      }
    }
    named.addAll(hadPods);
    named.removeAll(readySince.keySet());
    for (String name : named) {
      api.find(PATH + "/" + KubernetesNames.checked(name))
          .ifPresentOrElse(node -> readySince.put(name, readySince(node)), () -> missing.add(name));
    }
  }

  /** Changes every 10 s while the kubelet reaches the API server. Empty where there is none. */
  static String heartbeat(KubernetesClient api, String node) {
    return api.find(
            "/apis/coordination.k8s.io/v1/namespaces/kube-node-lease/leases/"
                + KubernetesNames.checked(node))
        .map(lease -> DeviceJson.text(lease.at("/spec/renewTime")))
        .orElse("");
  }

  /** Whether a node is Ready, and has reached the API server since the given heartbeat. */
  static boolean hasReportedSince(KubernetesClient api, String node, String earlier) {
    String heartbeat = heartbeat(api, node);
    return !heartbeat.isEmpty()
        && !heartbeat.equals(earlier)
        && api.find(PATH + "/" + KubernetesNames.checked(node))
            .flatMap(KubernetesNodes::readySince)
            .isPresent();
  }

  boolean isReady(String node) {
    return readySince.getOrDefault(node, Optional.empty()).isPresent();
  }

  /** Names a node that is gone or not Ready, and so may still run a pod. */
  Optional<String> missingOrNotReady() {
    return missing.stream()
        .map(
            node ->
                "node %s is gone from the cluster, and may still run a pod. Once it is off, take it out of with.nodes and the annotation %s"
                    .formatted(node, KubernetesWorkload.NODES))
        .findFirst()
        .or(
            () ->
                readySince.keySet().stream()
                    .filter(node -> !isReady(node))
                    .findFirst()
                    .map(node -> "node " + node + " is not Ready, and may still run a pod"));
  }

  /** A node that has only just come back may still be stopping what was deleted meanwhile. */
  Optional<String> readyOnlyAfter(Instant moment) {
    return readySince.entrySet().stream()
        .filter(node -> node.getValue().filter(moment::isBefore).isPresent())
        .map(Map.Entry::getKey)
        .findFirst();
  }

  private static Optional<Instant> readySince(JsonNode node) {
    try {
      return node.at("/status/conditions")
          .valueStream()
          .filter(condition -> DeviceJson.text(condition.path("type")).equals("Ready"))
          .filter(condition -> DeviceJson.text(condition.path("status")).equals("True"))
          .findFirst()
          .map(condition -> Instant.parse(DeviceJson.text(condition.path("lastTransitionTime"))));
    } catch (DateTimeParseException undated) {
      return Optional.empty();
    }
  }
}
