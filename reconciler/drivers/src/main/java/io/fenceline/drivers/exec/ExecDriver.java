package io.fenceline.drivers.exec;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.Schemas;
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
    return Schemas.beside(ExecDriver.class);
  }

  @Override
  public Description describe(Settings settings) {

    String identity =
        Stream.concat(Stream.of(settings.text("command")), settings.texts("args").stream())
            // Quoted where needed, so that ["a b"] and ["a", "b"] stay two devices.
            .map(word -> word.matches("[\\w./:=@-]+") ? word : "'" + word.replace("'", "''") + "'")
            .collect(Collectors.joining(" "));
    return new Description(
        Layer.WORKLOAD,
        Place.SITE,
        identity,
        true,
        Set.of(Ability.FENCE, Ability.READINESS, Ability.STANDBY),
        Set.of("secrets"));
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new ExecDevice(settings, host);
  }
}
