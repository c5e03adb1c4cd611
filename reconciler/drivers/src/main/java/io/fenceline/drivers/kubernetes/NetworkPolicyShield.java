package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Perimeter;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.kubernetes.KubernetesClient.KubernetesEndpoint;
import io.fenceline.drivers.kubernetes.KubernetesWorkload.WorkloadName;
import io.fenceline.drivers.support.DeviceErrors;
import io.fenceline.drivers.support.DeviceJson;
import java.util.ArrayList;
import java.util.List;
import java.util.Optional;
import java.util.Set;
import java.util.function.Function;
import tools.jackson.databind.JsonNode;
import tools.jackson.databind.json.JsonMapper;
import tools.jackson.databind.node.ObjectNode;

/**
 * A shield made of one NetworkPolicy. Lowering it does not delete the policy, which holds the
 * generation, but makes it select no pod.
 */
final class NetworkPolicyShield implements Fence {
  private static final String MANAGED_BY = "app.kubernetes.io/managed-by";
  private static final JsonNode LOWERED =
      JsonMapper.shared()
          .readTree(
              """
              {"policyTypes": ["Ingress"], "podSelector": {"matchExpressions": [
                {"key": "fenceline.io/lowered", "operator": "Exists"},
                {"key": "fenceline.io/lowered", "operator": "DoesNotExist"}]}}
              """);

  private final KubernetesEndpoint server;
  private final WorkloadName workload;
  private final String name;
  private final String collection;

  /** The policy that is called for now, and another that makes it useless. */
  private record Wanted(JsonNode spec, Optional<String> defeatedBy) {}

  NetworkPolicyShield(KubernetesEndpoint server, WorkloadName workload, String name) {
    this.server = server;
    this.workload = workload;
    this.name = name;
    this.collection = workload.collectionPath("/apis/networking.k8s.io/v1", "networkpolicies");
  }

  @Override
  public Reading check(Call call) {
    return DeviceErrors.catchAsReading(() -> read(perimeter(call), server.clientFor(call)));
  }

  @Override
  public Outcome fence(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          Perimeter perimeter = perimeter(call);
          KubernetesClient api = server.clientFor(call);
          Wanted wanted = wanted(perimeter, api);
          api.retryOnConflict(() -> write(api, call, wanted.spec()));
          return wanted
              .defeatedBy()
              .map(Outcome::failed)
              .orElse(Outcome.done("raised NetworkPolicy " + name));
        });
  }

  @Override
  public Outcome unfence(Call call) {
    return DeviceErrors.catchAsOutcome(
        () -> {
          perimeter(call);
          KubernetesClient api = server.clientFor(call);
          api.retryOnConflict(() -> write(api, call, LOWERED));
          return Outcome.done("lowered NetworkPolicy " + name);
        });
  }

  private Reading read(Perimeter perimeter, KubernetesClient api) {
    JsonNode spec = findOwnPolicy(api).map(policy -> policy.path("spec")).orElse(LOWERED);
    if (spec.equals(LOWERED)) {
      // A misspelt workload should show before the day on which the shield is needed.
      guardedWorkload(api);
      return Reading.notFenced("NetworkPolicy " + name + " is down");
    }
    Wanted wanted = wanted(perimeter, api);
    if (!spec.equals(wanted.spec())) {
      return Reading.unknown(
          "NetworkPolicy " + name + " does not have the rules that are needed now");
    }
    return wanted
        .defeatedBy()
        .map(Reading::unknown)
        .orElse(
            Reading.fenced(
                true,
                "NetworkPolicy "
                    + name
                    + " is as the plan says; nothing shows that the network enforces it"));
  }

  private Wanted wanted(Perimeter perimeter, KubernetesClient api) {
    IngressRules ingress = new IngressRules(perimeter);
    KubernetesWorkload guarded = guardedWorkload(api);
    List<JsonNode> labels =
        new ArrayList<>(List.of(guarded.json().at("/spec/template/metadata/labels")));
    guarded.pods(api).forEach(pod -> labels.add(pod.labels()));
    OtherNetworkPolicies others =
        new OtherNetworkPolicies(
            api.list(collection, "", Function.identity()).stream()
                .filter(policy -> !OtherNetworkPolicies.name(policy).equals(name))
                .toList(),
            labels);
    ObjectNode spec = JsonMapper.shared().createObjectNode();
    spec.set("podSelector", guarded.json().at("/spec/selector"));
    spec.putArray("policyTypes").add("Ingress");
    // If other policies already isolate the pods, add no rule: rules can only allow, and ours would
    // open what they close.
    if (!others.isolateThePods()) {
      spec.set("ingress", ingress.allowingTheRest());
    }
    return new Wanted(
        spec,
        others
            .defeating(ingress)
            .map(
                other ->
                    "NetworkPolicy "
                        + other
                        + " lets the other sites in, and no policy can overrule it"));
  }

  /** Most network plugins apply no policy to a pod that shares its node's network. */
  private KubernetesWorkload guardedWorkload(KubernetesClient api) {
    KubernetesWorkload guarded = KubernetesWorkload.read(api, workload);
    if (guarded.json().at("/spec/template/spec/hostNetwork").asBoolean(false)) {
      throw new ConfigurationException(
          workload
              + " has hostNetwork set, so a NetworkPolicy may not apply to it; use another kind of shield");
    }
    return guarded;
  }

  private boolean write(KubernetesClient api, Call call, JsonNode spec) {
    Optional<JsonNode> found = findOwnPolicy(api);
    found.ifPresent(policy -> GenerationAnnotation.refuseOlderGeneration(policy, call));
    ObjectNode policy =
        found.map(JsonNode::deepCopy).map(ObjectNode.class::cast).orElseGet(this::newPolicy);
    policy
        .withObject("/metadata/annotations")
        .put(GenerationAnnotation.ANNOTATION, Long.toString(call.generation()));
    policy.set("spec", spec);
    // What was read carries its resourceVersion, which guards the replacement.
    return found.isPresent()
        ? api.write("PUT", collection + "/" + name, policy)
        : api.write("POST", collection, policy);
  }

  private ObjectNode newPolicy() {
    ObjectNode policy = JsonMapper.shared().createObjectNode();
    policy.put("apiVersion", "networking.k8s.io/v1").put("kind", "NetworkPolicy");
    policy.putObject("metadata").put("name", name).putObject("labels").put(MANAGED_BY, "fenceline");
    return policy;
  }

  private Optional<JsonNode> findOwnPolicy(KubernetesClient api) {
    Optional<JsonNode> found = api.find(collection + "/" + name);
    if (found.isPresent()
        && !DeviceJson.text(found.get().at("/metadata/labels").path(MANAGED_BY))
            .equals("fenceline")) {
      throw new DeviceException(
          "NetworkPolicy "
              + name
              + " belongs to something else; choose another with.network_policy");
    }
    return found;
  }

  private static Perimeter perimeter(Call call) {
    Perimeter perimeter = call.perimeter();
    if (perimeter == null) {
      throw new DeviceException(
          "a NetworkPolicy does not count as a fence, and is only for a target with the role shield");
    }
    return perimeter;
  }

  /**
   * The other ingress policies that select a workload's pods. Policies add up, so one that allows
   * the other sites defeats the shield.
   */
  private static final class OtherNetworkPolicies {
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
          .filter(
              policy -> policy.at("/spec/ingress").valueStream().anyMatch(ingress::isDefeatedBy))
          .map(OtherNetworkPolicies::name)
          .findFirst();
    }

    static String name(JsonNode policy) {
      return DeviceJson.text(policy.at("/metadata/name"));
    }
  }
}
