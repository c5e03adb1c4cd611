package io.fenceline.drivers.http;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import io.fenceline.drivers.support.TlsSettings;
import java.util.HashSet;
import java.util.List;
import java.util.Set;
import tools.jackson.databind.json.JsonMapper;

/** Posts each action to {@code URL/ACTION}. */
public final class HttpDriver implements Driver {
  @Override
  public String name() {
    return "http";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(HttpDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    HttpEndpoint endpoint = HttpEndpoint.of(settings);
    List<String> args = settings.texts("args");
    Set<String> credentials = new HashSet<>(TlsSettings.KEYS);
    credentials.add("token");
    return new Description(
        // The weakest claim: under shared storage, a network fence alone proves nothing.
        Layer.NETWORK,
        Place.LEADER,
        endpoint + (args.isEmpty() ? "" : " " + JsonMapper.shared().writeValueAsString(args)),
        endpoint.isLoopback(),
        Set.of(Ability.FENCE, Ability.READINESS, Ability.STANDBY),
        credentials);
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new HttpDevice(settings, host);
  }
}
