package io.fenceline.drivers.exec;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Expiry;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import io.fenceline.drivers.support.ExpirySetting;
import java.util.Set;
import java.util.stream.Collectors;
import java.util.stream.Stream;

/** Runs {@code NAME ACTION args...} from the node's exec directory. */
public final class ExecDriver implements Driver {
  @Override
  public String name() {
    return "exec";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(ExecDriver.class);
  }

  @Override
  public Description describe(Settings settings) {

    String identity =
        Stream.concat(Stream.of(settings.text("command")), settings.texts("args").stream())
            // Quoted where needed, so that ["a b"] and ["a", "b"] stay two devices.
            .map(word -> word.matches("[\\w./:=@-]+") ? word : "'" + word.replace("'", "''") + "'")
            .collect(Collectors.joining(" "));
    Expiry expiry = ExpirySetting.of(settings).map(after -> new Expiry(after, true)).orElse(null);
    return new Description(
        expiry == null ? Layer.WORKLOAD : Layer.POWER,
        Place.SITE,
        identity,
        true,
        expiry == null ? fenceAbilities(settings) : Set.of(Ability.DEADMAN),
        Set.of("secrets"),
        expiry);
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new ExecDevice(settings, host);
  }

  static boolean hasStartGate(Settings settings) {
    return settings.flag("start_gate").orElse(false);
  }

  private static Set<Ability> fenceAbilities(Settings settings) {
    return hasStartGate(settings)
        ? Set.of(Ability.FENCE, Ability.READINESS, Ability.STANDBY, Ability.START_GATE)
        : Set.of(Ability.FENCE, Ability.READINESS, Ability.STANDBY);
  }
}
