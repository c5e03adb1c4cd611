package io.fenceline.drivers.sqltoken;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import java.util.Map;
import java.util.Set;

/** Fences a site where its writes land: in a PostgreSQL database that checks each one's token. */
public final class SqlTokenDriver extends BuiltInDriver {

  private static final Map<SettingKind, Set<String>> SETTING_KINDS =
      Map.of(SettingKind.NOT_A_DESTINATION, Set.of("user"));

  public SqlTokenDriver() {
    super("sql-token", SETTING_KINDS);
  }

  @Override
  public Description describe(Settings settings) {
    // The identity is empty: every site names the same database, and has its own row there.
    return Description.builder(Layer.STORAGE, Place.LEADER, "")
        .roles(Role.FENCE)
        .abilities(Ability.FENCE)
        .credentialKeys("user", "password")
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new SqlTokenDevice(new TokenDatabase(settings, host));
  }
}
