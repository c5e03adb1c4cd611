package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.DeviceException;
import io.fenceline.drivers.support.DeviceJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import tools.jackson.databind.JsonNode;

/**
 * The other ingress policies that select a workload's pods. Policies add up, so one that allows the
 * other sites defeats the shield.
 */
final class OtherNetworkPolicies {
  /** A controller puts these on pods that may not exist yet. */
  private static final Set<String> PER_POD_LABELS =
      Set.of(
          "apps.kubernetes.io/pod-index",
          "controller-revision-hash",
          "pod-template-hash",
          "statefulset.kubernetes.io/pod-name");

  private final List<JsonNode> selecting = new ArrayList<>();
  private boolean selectEveryPod;

  /**
   * @param podLabels those of the workload's template, and of each of its pods
   */
  OtherNetworkPolicies(List<JsonNode> policies, List<JsonNode> podLabels) {
    for (JsonNode policy : policies) {
      if (policy
          .at("/spec/policyTypes")
          .valueStream()
          .map(DeviceJson::text)
          .noneMatch("Ingress"::equals)) {
        continue;
      }
      LabelSelector selector = LabelSelector.of(policy.at("/spec/podSelector"));
      LabelSelector foreseeable =
          new LabelSelector(
              selector.requirements().stream()
                  .filter(each -> !PER_POD_LABELS.contains(each.key()))
                  .toList());
      if (podLabels.stream().anyMatch(foreseeable::matches)) {
        selecting.add(policy);
        selectEveryPod |=
            foreseeable.equals(selector) && podLabels.stream().allMatch(selector::matches);
      }
    }
  }

  /** Whether they already close all that they do not allow. */
  boolean isolateThePods() {
    if (!selectEveryPod && !selecting.isEmpty()) {
      throw new DeviceException(
          "NetworkPolicy %s selects only some of the pods, so a shield would either open those or close the others"
              .formatted(name(selecting.get(0))));
    }
    return selectEveryPod;
  }

  /** The name of one that lets the other sites in. */
  Optional<String> defeating(IngressRules ingress) {
    return selecting.stream()
        .filter(policy -> policy.at("/spec/ingress").valueStream().anyMatch(ingress::isDefeatedBy))
        .map(OtherNetworkPolicies::name)
        .findFirst();
  }

  static String name(JsonNode policy) {
    return DeviceJson.text(policy.at("/metadata/name"));
  }
}
