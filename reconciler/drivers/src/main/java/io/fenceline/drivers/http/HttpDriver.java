package io.fenceline.drivers.http;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;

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
    return HttpActions.describe(settings, Place.LEADER)
        .abilities(Ability.FENCE, Ability.READINESS, Ability.STANDBY)
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new HttpDevice(settings, host);
  }
}
