package io.fenceline.drivers.pgbouncer;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import java.nio.file.Path;

/** Points a database of the PgBouncer on the node's host at the owner. */
public final class PgbouncerRouteDriver extends BuiltInDriver {
  public PgbouncerRouteDriver() {
    super("pgbouncer-route", kind(SettingKind.NOT_A_DESTINATION, "user", "database", "file"));
  }

  @Override
  public Description describe(Settings settings) {
    PgbouncerFile file = file(settings);
    return Description.builder(Layer.NETWORK, Place.SITE, file.database() + " in " + file.path())
        .abilities(
            Ability.ROUTE, Ability.ROUTE_HOLD, Ability.ROUTE_NEEDS_ENDPOINT, Ability.CHEAP_READS)
        .local(true)
        .credentialKeys("user", "password")
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new PgbouncerRoute(new PgbouncerConsole(settings, host), file(settings));
  }

  private static PgbouncerFile file(Settings settings) {
    return new PgbouncerFile(Path.of(settings.text("file")).normalize(), settings.text("database"));
  }
}
