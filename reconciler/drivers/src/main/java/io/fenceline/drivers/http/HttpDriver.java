package io.fenceline.drivers.http;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.http.HttpDevice.HttpEndpoint;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.TlsSettings;
import java.util.List;
import tools.jackson.databind.json.JsonMapper;

/** Posts each action to {@code URL/ACTION}. */
public final class HttpDriver extends BuiltInDriver {
  public HttpDriver() {
    super(
        "http",
        kind(SettingKind.TIMING, "connect_seconds"),
        kind(SettingKind.NOT_A_DESTINATION, "args", "allow_http"),
        kind(SettingKind.CERTIFICATE_AUTHORITY, "ca"));
  }

  @Override
  public Description describe(Settings settings) {
    HttpEndpoint endpoint = HttpEndpoint.of(settings);
    List<String> args = settings.texts("args");
    String identity =
        endpoint + (args.isEmpty() ? "" : " " + JsonMapper.shared().writeValueAsString(args));
    // The driver cannot know what the server cuts, so it assumes the weakest layer: with shared
    // storage, a network fence alone proves nothing.
    return Description.builder(Layer.NETWORK, Place.LEADER, identity)
        .abilities(Ability.FENCE, Ability.READINESS, Ability.STANDBY)
        .local(endpoint.isLoopback())
        .credentialKeys("token")
        .credentialKeys(TlsSettings.KEYS.toArray(String[]::new))
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new HttpDevice(settings, host);
  }
}
