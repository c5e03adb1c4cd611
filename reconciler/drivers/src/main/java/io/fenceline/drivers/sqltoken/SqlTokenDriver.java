package io.fenceline.drivers.sqltoken;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Call;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Device;
import io.fenceline.driver.Fence;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Outcome;
import io.fenceline.driver.Place;
import io.fenceline.driver.Reading;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.driver.Transience;
import io.fenceline.drivers.support.BuiltInDriver;
import io.fenceline.drivers.support.DeviceErrors;
import java.sql.ResultSet;
import java.sql.SQLException;
import java.util.Optional;

/** Fences a site where its writes land: in a PostgreSQL database that checks each one's token. */
public final class SqlTokenDriver extends BuiltInDriver {
  public SqlTokenDriver() {
    super("sql-token", kind(SettingKind.NOT_A_DESTINATION, "user"));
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

  /**
   * One site's row in {@code fenceline.floors}, which says what token the database accepts from it.
   * A fence changes the row only once no writer's transaction has it locked, so reading the row is
   * proof.
   */
  private static final class SqlTokenDevice implements Fence {
    private static final String READ =
        """
      select pg_is_in_recovery() as standby, current_setting('fsync')::boolean as synced,
             p.plan is null and asked.generation > 0 as forgotten,
             coalesce(f.fenced, true) as fenced, f.generation
        from (values (?, ?, ?)) asked (plan, site, generation)
        left join fenceline.plans p on p.plan = asked.plan
        left join fenceline.floors f on f.plan = asked.plan and f.site = asked.site
      """;

    private final TokenDatabase database;

    SqlTokenDevice(TokenDatabase database) {
      this.database = database;
    }

    @Override
    public Reading check(Call call) {
      return DeviceErrors.catchAsReading(() -> database.query(READ, call, this::reading));
    }

    @Override
    public Optional<Transience> transience(Call call, Reading now) {
      return database.query(READ, call, row -> row.getBoolean("synced"))
          ? Optional.empty()
          : Optional.of(
              new Transience(
                  database.name() + " runs with fsync off", "set fsync = on there, and reload it"));
    }

    @Override
    public Outcome fence(Call call) {
      return change("select fenceline.fence(?, ?, ?)", call, "refuses tokens up to ");
    }

    @Override
    public Outcome unfence(Call call) {
      return change("select fenceline.unfence(?, ?, ?)", call, "accepts token ");
    }

    private Outcome change(String sql, Call call, String effect) {
      return DeviceErrors.catchAsOutcome(
          () -> database.query(sql, call, row -> Outcome.done(effect + call.generation())));
    }

    private Reading reading(ResultSet row) throws SQLException {
      if (row.getBoolean("standby")) {
        return Reading.unknown(
            database.name() + " is a standby, whose floors may be old: name the primary");
      }
      if (row.getBoolean("forgotten")) {
        return Reading.unknown(
            database.name()
                + " has no floor for this plan: is it the database that the writers use?");
      }
      if (!row.getBoolean("fenced")) {
        return Reading.notFenced("accepts token " + row.getLong("generation"));
      }
      return row.getBoolean("synced")
          ? Reading.fenced(true, "accepts no token of this site")
          : Reading.fenced(false, "accepts no token of this site, but runs with fsync off");
    }
  }
}
