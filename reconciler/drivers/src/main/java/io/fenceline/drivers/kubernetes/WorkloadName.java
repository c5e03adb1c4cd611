package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Settings;
import java.util.Set;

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
