package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.HttpsClient;
import io.fenceline.drivers.support.TlsSettings;
import io.fenceline.drivers.support.UrlOrigin;

/** The one server that a target names. No kubeconfig, environment or plugin has a say. */
final class KubernetesEndpoint {
  private static final int MAX_BODY_MEBIBYTES = 16;

  private final Settings settings;
  private final Host host;
  private final HttpsClient https;

  KubernetesEndpoint(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
    this.https =
        new HttpsClient("the API server", HttpsClient.connectTimeout(settings), MAX_BODY_MEBIBYTES);
  }

  static UrlOrigin origin(Settings settings) {
    UrlOrigin origin = UrlOrigin.of(settings, "url");
    if (!origin.secure()) {
      throw new ConfigurationException("with.url must start with https://");
    }
    return origin;
  }

  /** Reads the secrets afresh. */
  KubernetesClient clientFor(Call call) {
    return new KubernetesClient(
        https,
        origin(settings),
        TlsSettings.of(settings, host),
        settings.secret("token", host),
        call.deadline());
  }
}
