package io.fenceline.drivers.exec;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.TimeSettings;
import java.time.Duration;
import java.util.Optional;

/** Runs {@code NAME ACTION args...} from the node's exec directory. */
public final class ExecDriver extends BuiltInDriver {
  public ExecDriver() {
    super(
        "exec",
        kind(SettingKind.NOT_A_DESTINATION, "expires_seconds", "drill"),
        kind(SettingKind.ENABLES_START_GATE, "start_gate"));
  }

  @Override
  public Description describe(Settings settings) {
    String identity = ExecProgram.identity(settings);
    Optional<Duration> expiry = TimeSettings.expiry(settings);
    Description.Builder description =
        Description.builder(expiry.isPresent() ? Layer.POWER : Layer.WORKLOAD, Place.SITE, identity)
            .local(true)
            .credentialKeys("secrets");
    if (expiry.isPresent()) {
      return description.abilities(Ability.DEADMAN).expiry(new Expiry(expiry.get(), true)).build();
    }
    if (hasStartGate(settings)) {
      description.abilities(Ability.START_GATE);
    }
    if (hasDrill(settings)) {
      description.abilities(Ability.DRILL);
    }
    return description.abilities(Ability.FENCE, Ability.READINESS, Ability.STANDBY).build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new ExecDevice(settings, host);
  }

  static boolean hasDrill(Settings settings) {
    return settings.flag("drill").orElse(false);
  }

  static boolean hasStartGate(Settings settings) {
    return settings.flag("start_gate").orElse(false);
  }
}
