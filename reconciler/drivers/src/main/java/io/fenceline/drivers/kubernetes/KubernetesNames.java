package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DeviceText;
import java.util.List;
import java.util.Optional;
import java.util.regex.Pattern;

/** The settings that go into URLs, checked so that each stays one name. */
final class KubernetesNames {
  private static final Pattern OBJECT = Pattern.compile("[a-z0-9]([a-z0-9.-]{0,251}[a-z0-9])?");
  private static final Pattern LABEL =
      Pattern.compile("[A-Za-z0-9][A-Za-z0-9_./-]*=[A-Za-z0-9_.-]*");

  private KubernetesNames() {}

  static String checked(String name) {
    if (!OBJECT.matcher(name).matches()) {
      throw new ConfigurationException("'" + DeviceText.quote(name) + "' is not a Kubernetes name");
    }
    return name;
  }

  static Optional<String> policy(Settings settings) {
    return settings.optionalText("network_policy").map(KubernetesNames::checked);
  }

  static List<String> nodes(Settings settings) {
    return settings.texts("nodes").stream().map(KubernetesNames::checked).toList();
  }

  /** Empty selects every node. */
  static String selector(Settings settings) {
    List<String> labels = settings.texts("node_labels");
    if (!labels.stream().allMatch(LABEL.asMatchPredicate())) {
      throw new ConfigurationException("each of with.node_labels must be KEY=VALUE");
    }
    return String.join(",", labels);
  }
}
