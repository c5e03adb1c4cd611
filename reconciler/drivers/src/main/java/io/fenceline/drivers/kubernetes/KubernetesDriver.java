package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.DeviceException;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.UrlOrigin;
import java.util.HashSet;
import java.util.List;
import java.util.Optional;
import java.util.Set;

/** Works on one StatefulSet or Deployment, through the API server that the plan names. */
public final class KubernetesDriver implements Driver {
  @Override
  public String name() {
    return "kubernetes";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(KubernetesDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    UrlOrigin server = KubernetesEndpoint.origin(settings);
    WorkloadName workload = WorkloadName.of(settings);
    Optional<String> policy = KubernetesNames.policy(settings);
    requireOneLogin(settings);
    requireSettingsOfOneRole(settings, policy.isPresent());
    Set<String> credentials = new HashSet<>(TlsSettings.KEYS);
    credentials.add("token");
    return new Description(
        policy.isPresent() ? Layer.NETWORK : Layer.WORKLOAD,
        Place.LEADER,
        server
            + "/"
            + workload.namespace()
            + "/"
            + policy.map(name -> "NetworkPolicy " + name).orElse(workload.toString()),
        false,
        Set.of(Ability.FENCE),
        credentials);
  }

  @Override
  public Device open(Settings settings, Host host) {
    KubernetesEndpoint server = new KubernetesEndpoint(settings, host);
    return KubernetesNames.policy(settings)
        .<Device>map(policy -> new NetworkPolicyShield(server, WorkloadName.of(settings), policy))
        .orElseGet(() -> new ScaleFence(server, settings));
  }

  private static void requireOneLogin(Settings settings) {
    if (settings.section("ca").isPresent() && settings.optionalText("fingerprint").isPresent()) {
      throw new DeviceException("give with.ca or with.fingerprint, not both");
    }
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
