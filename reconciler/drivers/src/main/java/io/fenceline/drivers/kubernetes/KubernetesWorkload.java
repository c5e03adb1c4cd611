package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceJson;
import java.time.Duration;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.stream.Stream;
import tools.jackson.databind.JsonNode;

/** A StatefulSet or a Deployment, as it was read. */
record KubernetesWorkload(WorkloadName name, JsonNode json) {
  /** The generation of the last fence, until the workload is unfenced. */
  static final String FENCED_AT = "fenceline.io/fenced-at";

  /** The replicas that the last fence took away. */
  static final String REPLICAS = "fenceline.io/replicas";

  /** Each node on which a fence saw a pod, with its heartbeat at the time, while in doubt. */
  static final String NODES = "fenceline.io/nodes";

  /** One of its pods. One that has ended may be listed for ever, as an evicted one is. */
  record Pod(String name, String node, boolean ended, JsonNode labels) {
    static Pod of(JsonNode pod) {
      return new Pod(
          DeviceJson.text(pod.at("/metadata/name")),
          DeviceJson.text(pod.at("/spec/nodeName")),
          Set.of("Succeeded", "Failed").contains(DeviceJson.text(pod.at("/status/phase"))),
          pod.at("/metadata/labels"));
    }
  }

  static KubernetesWorkload read(KubernetesClient api, WorkloadName name) {
    JsonNode json = api.get(name.path());
    if (!DeviceJson.text(json.path("kind")).equals(name.kind())
        || !json.at("/spec/replicas").isInt()) {
      throw new ConfigurationException("the API server's answer is not a " + name.kind());
    }
    return new KubernetesWorkload(name, json);
  }

  /** Whether a controller has acted on an object's present spec, and so starts no more pods. */
  static boolean isObserved(JsonNode object) {
    return object.at("/status/observedGeneration").asLong(0)
        >= object.at("/metadata/generation").asLong(Long.MAX_VALUE);
  }

  int replicas() {
    return json.at("/spec/replicas").intValue();
  }

  String selector() {
    return LabelSelector.of(json.at("/spec/selector")).query();
  }

  List<Pod> pods(KubernetesClient api) {
    return api.list(name.collectionPath("/api/v1", "pods"), selector(), Pod::of);
  }

  List<JsonNode> replicaSets(KubernetesClient api) {
    return api.list(name.collectionPath("/apis/apps/v1", "replicasets"), selector(), set -> set);
  }

  Duration gracePeriod() {
    return Duration.ofSeconds(
        json.at("/spec/template/spec/terminationGracePeriodSeconds").asLong(0));
  }

  boolean losesVolumesWhenScaled() {
    return DeviceJson.text(json.at("/spec/persistentVolumeClaimRetentionPolicy/whenScaled"))
        .equals("Delete");
  }

  String annotation(String key) {
    return GenerationAnnotation.annotation(json, key);
  }

  Map<String, String> notedNodes() {
    Map<String, String> nodes = new TreeMap<>();
    if (!annotation(NODES).isEmpty()) {
      DeviceJson.object(annotation(NODES))
          .orElseThrow(
              () -> new ConfigurationException("the annotation " + NODES + " is not a JSON object"))
          .forEachEntry(
              (node, heartbeat) ->
                  nodes.put(KubernetesNames.checked(node), DeviceJson.text(heartbeat)));
    }
    return nodes;
  }

  /** Whether nobody has scaled or replaced it between two reads. */
  boolean hasSameSpecAs(KubernetesWorkload other) {
    return Stream.of("/metadata/uid", "/metadata/generation")
        .allMatch(field -> json.at(field).equals(other.json.at(field)));
  }

  /** Which StatefulSet or Deployment. */
  record WorkloadName(String namespace, String kind, String name) {
    static WorkloadName of(Settings settings) {
      String kind = settings.text("kind");
      if (!Set.of("StatefulSet", "Deployment").contains(kind)) {
        throw new ConfigurationException("with.kind is StatefulSet or Deployment");
      }
      return new WorkloadName(
          KubernetesNames.checked(settings.text("namespace")),
          kind,
          KubernetesNames.checked(settings.text("name")));
    }

    boolean isDeployment() {
      return kind.equals("Deployment");
    }

    String path() {
      return collectionPath("/apis/apps/v1", isDeployment() ? "deployments" : "statefulsets")
          + "/"
          + name;
    }

    /** The path of a collection in the same namespace. */
    String collectionPath(String api, String resource) {
      return api + "/namespaces/" + namespace + "/" + resource;
    }

    @Override
    public String toString() {
      return kind + " " + name;
    }
  }
}
