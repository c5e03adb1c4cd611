package io.fenceline.drivers.sqltoken;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import java.util.Set;

/** Fences a site where its writes land: in a PostgreSQL database that checks each one's token. */
public final class SqlTokenDriver implements Driver {
  @Override
  public String name() {
    return "sql-token";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(SqlTokenDriver.class);
  }

  @Override
  public Description describe(Settings settings) {
    // No identity: every site names the same database, and has a floor of its own there.
    return new Description(
        Layer.STORAGE, Place.LEADER, "", false, Set.of(Ability.FENCE), Set.of("user", "password"));
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new SqlTokenDevice(new TokenDatabase(settings, host));
  }
}
