package io.fenceline.drivers.kubernetes;

import io.fenceline.driver.Call;
import io.fenceline.driver.ConfigurationException;
import io.fenceline.driver.Host;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Https;
import io.fenceline.drivers.support.Origin;
import io.fenceline.drivers.support.Tls;

/** The one server that a target names. No kubeconfig, environment or plugin has a say. */
final class ApiServer {
  private static final int MAX_BODY_MEBIBYTES = 16;

  private final Settings settings;
  private final Host host;
  private final Https https;

  ApiServer(Settings settings, Host host) {
    this.settings = settings;
    this.host = host;
    this.https = new Https("the API server", Https.connectTimeout(settings), MAX_BODY_MEBIBYTES);
  }

  static Origin origin(Settings settings) {
    Origin origin = Origin.of(settings, "url");
    if (!origin.secure()) {
      throw new ConfigurationException("with.url must start with https://");
    }
    return origin;
  }

  /** Reads the secrets afresh. */
  Api during(Call call) {
    return new Api(
        https,
        origin(settings),
        Tls.of(settings, host),
        settings.secret("token", host),
        call.deadline());
  }
}
