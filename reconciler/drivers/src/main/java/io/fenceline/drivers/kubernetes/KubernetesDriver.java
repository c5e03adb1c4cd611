package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.kubernetes.KubernetesClient.KubernetesEndpoint;
import io.fenceline.drivers.kubernetes.KubernetesWorkload.WorkloadName;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.UrlOrigin;
import java.util.List;
import java.util.Optional;

/** Works on one StatefulSet or Deployment, through the API server that the plan names. */
public final class KubernetesDriver extends BuiltInDriver {
  public KubernetesDriver() {
    super(
        "kubernetes",
        kind(SettingKind.TIMING, "connect_seconds"),
        kind(SettingKind.LOCATES_WORKLOAD, "replicas"),
        kind(
            SettingKind.NOT_A_DESTINATION,
            "namespace",
            "kind",
            "name",
            "replicas",
            "nodes",
            "node_labels",
            "nothing_scales_it_back",
            "network_policy"),
        kind(SettingKind.CERTIFICATE_AUTHORITY, "ca"),
        kind(SettingKind.SELECTS_SHIELD, "network_policy"));
  }

  @Override
  public Description describe(Settings settings) {
    UrlOrigin server = KubernetesEndpoint.origin(settings);
    WorkloadName workload = WorkloadName.of(settings);
    Optional<String> policy = KubernetesNames.policy(settings);
    boolean shield = policy.isPresent();
    requireOneLogin(settings);
    requireSettingsOfOneRole(settings, shield);
    String object = policy.map(name -> "NetworkPolicy " + name).orElse(workload.toString());
    String identity = server + "/" + workload.namespace() + "/" + object;
    return Description.builder(shield ? Layer.NETWORK : Layer.WORKLOAD, Place.LEADER, identity)
        .roles(shield ? Role.SHIELD : Role.FENCE)
        .needsNetworks(shield)
        .abilities(Ability.FENCE)
        .credentialKeys("token")
        .credentialKeys(TlsSettings.KEYS.toArray(String[]::new))
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    KubernetesEndpoint server = new KubernetesEndpoint(settings, host);
    return KubernetesNames.policy(settings)
        .<Device>map(policy -> new NetworkPolicyShield(server, WorkloadName.of(settings), policy))
        .orElseGet(() -> new ScaleFence(server, settings));
  }

  private static void requireOneLogin(Settings settings) {
    TlsSettings.requireConsistent(settings);
    if (settings.section("token").isPresent()
        == settings.section("client_certificate").isPresent()) {
      throw new DeviceException("give either with.token or with.client_certificate");
    }
  }

  private static void requireSettingsOfOneRole(Settings settings, boolean shield) {
    boolean named = !KubernetesNames.nodes(settings).isEmpty();
    boolean selected = !KubernetesNames.selector(settings).isEmpty();
    if (named && selected) {
      throw new DeviceException("give with.nodes or with.node_labels, not both");
    }
    for (String key : List.of("replicas", "nodes", "node_labels", "nothing_scales_it_back")) {
      if (shield && settings.values().containsKey(key)) {
        throw new DeviceException(
            "with." + key + " is for a fence, and with.network_policy for a shield; remove one");
      }
    }
  }
}
