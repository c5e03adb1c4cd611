package io.fenceline.drivers.postgres;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Device;
import io.fenceline.driver.Driver;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.DriverSchemas;
import java.nio.file.Path;
import java.util.List;
import java.util.Set;

/** Fences PostgreSQL by making it a standby, and unfences it by promotion. */
public final class PostgresDriver implements Driver {
  private final List<Path> permitDirectories;

  public PostgresDriver() {
    this(PermitFile.DIRECTORIES);
  }

  PostgresDriver(List<Path> permitDirectories) {
    this.permitDirectories = permitDirectories;
  }

  @Override
  public String name() {
    return "postgres";
  }

  @Override
  public String schema() {
    return DriverSchemas.load(PostgresDriver.class);
  }

  @Override
  public Description describe(Settings settings) {

    // Refused now, and not on the day of a rewind.
    new PostgresSettings(settings).keepDir();
    return new Description(
        Layer.WORKLOAD,
        Place.SITE,
        Path.of(settings.text("data_dir")).normalize().toString(),
        true,
        Set.of(
            Ability.FENCE,
            Ability.STANDBY,
            Ability.READINESS,
            Ability.REPLICATION,
            Ability.START_GATE,
            Ability.CHEAP_READS),
        Set.of("user", "password", "replication_user", "replication_password"));
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new PostgresDevice(PostgresInstance.of(settings, host, permitDirectories), step -> {});
  }
}
