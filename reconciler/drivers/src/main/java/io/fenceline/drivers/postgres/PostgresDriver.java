package io.fenceline.drivers.postgres;

import io.fenceline.driver.Ability;
import io.fenceline.driver.Description;
import io.fenceline.driver.Description.Role;
import io.fenceline.driver.Description.RunsOn;
import io.fenceline.driver.Device;
import io.fenceline.driver.Host;
import io.fenceline.driver.Layer;
import io.fenceline.driver.Place;
import io.fenceline.driver.SettingKind;
import io.fenceline.driver.Settings;
import io.fenceline.drivers.support.BuiltInDriver;
import java.nio.file.Path;
import java.util.List;

/** Fences PostgreSQL by making it a standby, and unfences it by promotion. */
public final class PostgresDriver extends BuiltInDriver {
  private final List<Path> permitDirectories;

  public PostgresDriver() {
    this(PermitFile.DIRECTORIES);
  }

  PostgresDriver(List<Path> permitDirectories) {
    super(
        "postgres",
        kind(SettingKind.TIMING, "fast_stop_seconds"),
        // Not host: only the other sites use it, so a trial at the owner would not test it.
        kind(
            SettingKind.LOCATES_WORKLOAD,
            "address",
            "port",
            "database",
            "config_file",
            "unit",
            "log_file",
            "keep_dir"),
        kind(SettingKind.NOT_A_DESTINATION, "user", "replication_user", "log_file", "keep_dir"),
        kind(SettingKind.PEER_HOST, "host"),
        kind(SettingKind.PEER_PORT, "port"));
    this.permitDirectories = permitDirectories;
  }

  @Override
  public Description describe(Settings settings) {
    PostgresSettings own = new PostgresSettings(settings);
    // Throws for a bad keep_dir now, when the plan is validated, and not during a rewind.
    own.keepDir();
    String identity = Path.of(settings.text("data_dir")).normalize().toString();
    String host = settings.optionalText("host").orElse(null);
    // Sites tend to use the same paths, so the leader would find its own site's database there.
    return Description.builder(Layer.WORKLOAD, Place.SITE, identity)
        .roles(Role.FENCE)
        .runsOn(RunsOn.SITE_ONLY_OR_ALL_ON_LEADER)
        .local(true)
        .abilities(Ability.FENCE, Ability.START_GATE, Ability.CHEAP_READS)
        .abilities(Ability.STANDBY, Ability.STANDBY_START, Ability.READINESS, Ability.REPLICATION)
        .abilities(Ability.SWITCHOVER, Ability.RESTART, Ability.REPLICATION_UPKEEP)
        .abilities(Ability.SYNCHRONOUS_COMMIT, Ability.DRILL, Ability.DRILL_SQL)
        .credentialKeys("user", "password", "replication_user", "replication_password")
        .replicationEndpoint(new Description.ReplicationEndpoint("PostgreSQL", host, own.port()))
        .build();
  }

  @Override
  public Device open(Settings settings, Host host) {
    return new PostgresDevice(PostgresInstance.of(settings, host, permitDirectories), step -> {});
  }
}
