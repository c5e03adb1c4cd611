package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.following;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static org.assertj.core.api.Assertions.assertThat;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Readiness;
import io.fenceline.driver.Readiness.Qualifier;
import io.fenceline.testkit.postgres.PostgresPair;
import io.fenceline.testkit.postgres.PostgresServer;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.attribute.PosixFilePermissions;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.time.Duration;
import java.util.function.Predicate;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

/** A standby is ready only if it could be promoted, and a sick owner does not change that. */
class ReadinessTest {
  @AutoClose
  private final PostgresPair pair =
      PostgresPair.start("max_connections = 30", "max_standby_streaming_delay = -1");

  private final PostgresServer dc1 = pair.dc1();
  private final PostgresServer dc2 = pair.dc2();
  private final PostgresDevice standby = device(dc2);

  private Readiness awaitReading(PostgresDevice device, Predicate<Readiness> wanted) {
    return await()
        .atMost(CALL_TIMEOUT)
        .pollDelay(Duration.ZERO)
        .until(() -> device.readiness(following(dc1)), wanted);
  }

  private void awaitInStep() {
    awaitReading(standby, reading -> reading.ready() && reading.qualifier() == null);
  }

  private Readiness awaitCause(String cause, String fix) {
    Readiness reading = awaitReading(standby, each -> each.detail().contains(cause));
    assertThat(reading.ready()).isFalse();
    assertThat(reading.fix()).contains(fix);
    return reading;
  }

  private static void set(PostgresServer server, String name, String value) {
    server.query("alter system set " + name + " = " + value);
    server.query("select pg_reload_conf()");
  }

  @Test
  void namesWhatKeepsReplayFromGoingOn() throws SQLException {
    awaitInStep();
    dc2.query("select pg_wal_replay_pause()");
    assertThat(awaitCause("replay is paused", "pg_wal_replay_resume").qualifier()).isNull();
    dc2.query("select pg_wal_replay_resume()");
    awaitInStep();

    set(dc2, "recovery_min_apply_delay", "'1h'");
    awaitCause("delayed by 1h", "recovery_min_apply_delay = 0");
    set(dc2, "recovery_min_apply_delay", "0");
    awaitInStep();

    try (Connection report = DriverManager.getConnection(dc2.jdbcUrl());
        Statement sql = report.createStatement()) {
      report.setAutoCommit(false);
      sql.execute("select from writes");
      dc1.query("truncate writes");
      awaitCause("a query that conflicts", "max_standby_streaming_delay");
    }
    awaitInStep();

    dc2.stop("fast");
    assertThat(standby.readiness(following(dc1)).fix()).as("fenceline standby starts it").isNull();
    dc2.start("-c recovery_target_name=before_upgrade");
    awaitCause("recovery target", "remove recovery_target_name");
  }

  @Test
  void namesTheSettingOrDiskThatWouldSpoilAPromotion() throws IOException {
    Path wal = dc2.dataDir().resolve("pg_wal");
    Files.setPosixFilePermissions(wal, PosixFilePermissions.fromString("r-x------"));
    assertThat(awaitCause("cannot write to " + wal, "read-only").qualifier())
        .isEqualTo(Qualifier.CANNOT_PROMOTE);
    Files.setPosixFilePermissions(wal, PosixFilePermissions.fromString("rwx------"));

    set(dc2, "default_transaction_read_only", "on");
    awaitCause("would refuse writes", "turn that setting off");
    set(dc2, "default_transaction_read_only", "off");

    set(dc2, "max_connections", "20");
    awaitCause("after a restart", "max_connections = 30");
    set(dc2, "max_connections", "30");
    awaitInStep();

    // The owner's value is seen before replay has reached the record that announces it.
    dc2.query("select pg_wal_replay_pause()");
    set(dc1, "max_connections", "60");
    dc1.stop("fast");
    dc1.start();
    assertThat(awaitCause("max_connections = 60", "do not resume").qualifier())
        .isEqualTo(Qualifier.CANNOT_PROMOTE);

    // A node that has never read the owner finds it in pg_control.
    dc2.query("select pg_wal_replay_resume(), pg_reload_conf()");
    await()
        .atMost(CALL_TIMEOUT)
        .until(() -> Files.readString(dc2.home().resolve("server.log")).contains("insufficient"));
    dc1.kill();
    Readiness alone = awaitReading(device(dc2), each -> each.detail().contains("max_connections"));
    assertThat(alone.qualifier()).isEqualTo(Qualifier.CANNOT_PROMOTE);
    assertThat(alone.fix()).contains("max_connections = 60");

    set(dc2, "max_connections", "60");
    dc2.stop("fast");
    dc2.start();
    assertThat(standby.readiness(following(dc1)).qualifier()).isNull();
  }

  @Test
  void anOwnerThatCannotBeAskedLeavesItReadyButNotCompared() throws IOException {
    String postmaster = Files.readAllLines(dc1.dataDir().resolve("postmaster.pid")).get(0);
    signal(dc1, "STOP", postmaster);
    Readiness hung = awaitReading(standby, each -> each.qualifier() == Qualifier.NOT_COMPARED);
    assertThat(hung.ready()).isTrue();
    assertThat(hung.lagBytes()).isNotNull();
    signal(dc1, "CONT", postmaster);
    awaitInStep();

    Files.writeString(dc1.dataDir().resolve("pg_hba.conf"), "local all all trust\n");
    dc1.query("select pg_reload_conf()");
    Readiness refused =
        await()
            .atMost(CALL_TIMEOUT)
            .until(
                () -> device(dc2).readiness(following(dc1)),
                each -> each.detail().contains("pg_hba.conf"));
    assertThat(refused.ready()).isTrue();
    assertThat(refused.qualifier()).isEqualTo(Qualifier.NOT_COMPARED);

    dc1.kill();
    awaitCause("no answer", "check that the owner is running");
  }
}
