package io.fenceline.drivers.ipmi;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Device;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.ipmi.Ipmitool.IpmiEndpoint;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.TimeSettings;
import java.time.Duration;
import java.util.Optional;
import java.util.function.BiFunction;

/** Powers a host off and on through its BMC, or runs that BMC's watchdog, with ipmitool. */
public final class IpmiDriver extends BuiltInDriver {
  private final BiFunction<Settings, Host, IpmiTransport> bmcs;

  public IpmiDriver() {
    this((settings, host) -> new Ipmitool(settings, host, System::nanoTime));
  }

  IpmiDriver(BiFunction<Settings, Host, IpmiTransport> bmcs) {
    super(
        "ipmi",
        kind(SettingKind.TIMING, "reply_seconds"),
        kind(
            SettingKind.NOT_A_DESTINATION,
            "username",
            "privilege",
            "guid",
            "last_state_is_durable",
            "expires_seconds"));
    this.bmcs = bmcs;
  }

  @Override
  public Description describe(Settings settings) {
    Optional<Duration> expiry = TimeSettings.expiry(settings);
    Place place = expiry.isPresent() ? Place.SITE : Place.LEADER;
    Description.Builder description =
        Description.builder(Layer.POWER, place, IpmiEndpoint.of(settings).toString())
            .roles(Role.FENCE)
            .credentialKeys("username", "password", "privilege", "cipher_suite");
    return expiry.isPresent()
        ? description.abilities(Ability.DEADMAN).expiry(new Expiry(expiry.get(), true)).build()
        : description.abilities(Ability.FENCE, Ability.POWER_RESTORE).build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    IpmiTransport bmc = bmcs.apply(settings, host);
    return TimeSettings.expiry(settings).isPresent()
        ? new IpmiWatchdog(settings, bmc, System::nanoTime)
        : new IpmiDevice(settings, bmc);
  }
}
