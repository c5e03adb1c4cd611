package io.fenceline.model.plan;

import io.fenceline.driver.Layer;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;

/**
 * Which settings of the built-in drivers can change harmlessly. Any other setting, including one
 * that only a plug-in knows, is taken to matter.
 */
public final class SettingKinds {
  private static final Set<String> TIMINGS =
      Set.of("connect_seconds", "reply_seconds", "stop_seconds", "fast_stop_seconds");

  /**
   * A wrong value makes a workload unreadable, and cannot make it another workload. PostgreSQL's
   * {@code host} is not among them: only the other sites use it, so no trial at the owner would
   * test it.
   */
  private static final Map<String, Set<String>> LOCATING =
      Map.of(
          "postgres", Set.of("address", "database", "config_file", "log_file", "keep_dir"),
          "kubernetes", Set.of("replicas"));

  /** These say who logs in, or what is done afterwards, and not where a secret goes. */
  private static final Map<String, Set<String>> NOT_ADDRESSING =
      Map.of(
          "exec", Set.of("expires_seconds"),
          "fence-agent", Set.of("durable", "accept_unknown_state_as_off"),
          "http", Set.of("args", "allow_http"),
          "ipmi",
              Set.of("username", "privilege", "guid", "last_state_is_durable", "expires_seconds"),
          "kubernetes",
              Set.of(
                  "namespace",
                  "kind",
                  "name",
                  "replicas",
                  "nodes",
                  "node_labels",
                  "nothing_scales_it_back",
                  "network_policy"),
          "postgres", Set.of("user", "replication_user", "log_file", "keep_dir"),
          "probe", Set.of("user"),
          "redfish", Set.of("username", "uuid", "serial", "allow_http", "last_state_is_durable"),
          "sql-token", Set.of("user"));

  private SettingKinds() {}

  /** The settings that decide what a fence stops, and what it takes as proof. */
  public static Map<String, Object> decidingProof(Target fence) {
    Map<String, Object> values = new TreeMap<>(fence.settings().values());
    values.keySet().removeAll(TIMINGS);
    values.keySet().removeAll(fence.credentialKeys());
    if (fence.layer() == Layer.WORKLOAD) {
      // The owner's are tried before they apply. Where a port selects the workload, it is part of
      // the device's identity.
      values.remove("port");
      values.keySet().removeAll(LOCATING.getOrDefault(fence.driver(), Set.of()));
    }
    return values;
  }

  static boolean mayRedirectSecrets(String driver, String key) {
    return !TIMINGS.contains(key) && !NOT_ADDRESSING.getOrDefault(driver, Set.of()).contains(key);
  }
}
