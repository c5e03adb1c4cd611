package io.fenceline.drivers.postgres;

import static io.fenceline.drivers.TestHost.call;
import static io.fenceline.drivers.postgres.PostgresSites.CALL_TIMEOUT;
import static io.fenceline.drivers.postgres.PostgresSites.demote;
import static io.fenceline.drivers.postgres.PostgresSites.device;
import static io.fenceline.drivers.postgres.PostgresSites.done;
import static io.fenceline.drivers.postgres.PostgresSites.signal;
import static io.fenceline.drivers.postgres.PostgresSites.startedAt;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.awaitility.Awaitility.await;

import io.fenceline.driver.Call;
import io.fenceline.driver.FenceState;
import io.fenceline.driver.Reading;
import io.fenceline.drivers.support.ProcessTable;
import io.fenceline.testkit.postgres.PostgresServer;
import io.fenceline.testkit.postgres.ServerLocation;
import java.io.IOException;
import java.nio.file.Files;
import java.nio.file.Path;
import java.nio.file.StandardOpenOption;
import java.sql.Connection;
import java.sql.DriverManager;
import java.sql.SQLException;
import java.sql.Statement;
import java.util.Map;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.api.io.TempDir;

class FenceTest {
  @AutoClose
  private final PostgresServer server = PostgresServer.primary(ServerLocation.loopback());

  private final PostgresDevice device = device(server);

  private String postmaster() throws IOException {
    return Files.readAllLines(server.dataDir().resolve("postmaster.pid")).get(0);
  }

  @Test
  void aFenceEndsSessionsOutlastsACrashAndRepeatsNothing() throws SQLException, IOException {
    String started = startedAt(server);
    assertThat(done(device.unfence(call()))).isEqualTo("already a primary");
    assertThat(startedAt(server)).isEqualTo(started);
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    assertThatThrownBy(() -> device.position(call())).hasMessageContaining("primary");
    try (Connection session = DriverManager.getConnection(server.jdbcUrl());
        Statement statement = session.createStatement()) {
      session.setAutoCommit(false);
      statement.execute("create table late (id int)");
      demote(device);
      assertThatThrownBy(session::commit).isInstanceOf(SQLException.class);
    }
    assertThat(ProcessHandle.current().descendants().map(ProcessHandle::pid))
        .doesNotContain(Long.valueOf(postmaster()));
    assertThat(Files.getOwner(server.dataDir().resolve("standby.signal")))
        .isEqualTo(Files.getOwner(server.dataDir()));

    server.kill();
    assertThat(device.check(call()).qualifier()).isEqualTo(Reading.Qualifier.STOPPED);
    server.start();
    started = startedAt(server);
    demote(device);
    assertThat(startedAt(server)).isEqualTo(started);
    assertThat(device.check(call()).durable()).isTrue();
  }

  @Test
  void fencesAndPromotesAStoppedServer() {
    server.stop("fast");
    assertThat(device.check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    demote(device);
    assertThat(device.check(call()).durable()).isTrue();
    server.stop("immediate");
    assertThat(done(device.unfence(call()))).isEqualTo("promoted");
    server.stop("immediate");
    assertThat(done(device.unfence(call()))).isEqualTo("started as a primary");
    assertThat(server.isStandby()).isFalse();
  }

  @Test
  void killsAFrozenPostmasterAndASessionThatOutlivesIt() throws Exception {
    try (Connection session =
        DriverManager.getConnection(server.jdbcUrl() + "&ApplicationName=stuck")) {
      String backend =
          server.query("select pid from pg_stat_activity where application_name = 'stuck'");
      signal(server, "STOP", backend);
      signal(server, "KILL", postmaster());
      demote(device);
      assertThat(ProcessTable.find(Long.parseLong(backend))).isEmpty();
    }
    done(device.unfence(call()));
    signal(server, "STOP", postmaster());
    Call patient = call();
    assertThat(device.check(patient).answered()).isFalse();
    assertThat(patient.deadline().expired()).as("the check used the whole time-out").isFalse();
    done(device(server, Map.of("fast_stop_seconds", 0.1)).fence(call()));
    assertThat(device.check(call()).durable()).isTrue();
  }

  @Test
  void aStandbySignalFileUnderARunningPrimaryIsNoFence() {
    server.run("/usr/bin/touch", server.dataDir().resolve("standby.signal").toString());
    assertThat(device.check(call()).state()).isEqualTo(FenceState.NOT_FENCED);
    done(device.unfence(call()));
    assertThat(server.dataDir().resolve("standby.signal")).doesNotExist();
    server.run("/usr/bin/touch", server.dataDir().resolve("standby.signal").toString());
    demote(device);
    assertThat(server.isStandby()).isTrue();
  }

  @Test
  void aStandbyThatMayYetBecomeAPrimaryIsNotFenced() throws IOException {
    demote(device);
    Files.delete(server.dataDir().resolve("standby.signal"));
    assertThat(device.check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    demote(device);

    signal(
        server,
        "STOP",
        server.query("select pid from pg_stat_activity where backend_type = 'startup'"));
    Thread promotion = new Thread(() -> device.unfence(call()));
    promotion.start();
    await().atMost(CALL_TIMEOUT).until(() -> Files.exists(server.dataDir().resolve("promote")));
    promotion.interrupt();
    assertThat(device.check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    done(device(server, Map.of("fast_stop_seconds", 0.1)).fence(call()));
    assertThat(device.check(call()).durable()).isTrue();
  }

  @Test
  void aRecoveryTargetLeftFromARestoreIsNoFence() {
    server.append(
        "postgresql.conf", "recovery_target_name = 'later'", "recovery_target_action = promote");

    server.stop("fast");
    server.run("/usr/bin/touch", server.dataDir().resolve("standby.signal").toString());
    assertThat(device.check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    server.start();
    assertThat(device.check(call()).state()).isEqualTo(FenceState.UNKNOWN);
    assertThat(device.check(call()).detail()).contains("recovery_target");

    demote(device);

    assertThat(device.check(call()).durable()).isTrue();
    assertThat(server.query("show recovery_target_name")).isEmpty();
  }

  @Test
  void neitherBelievesNorTouchesAnotherServer(@TempDir Path empty) {
    assertThat(device(server, Map.of("data_dir", empty.toString())).fence(call()).detail())
        .contains("with.data_dir");
    try (PostgresServer other = server.newStandby(ServerLocation.loopback())) {
      PostgresDevice confused =
          device(server, Map.of("port", other.port(), "address", other.address()));
      assertThat(confused.fence(call()).detail()).contains("with.port is " + other.port());
      assertThat(server.dataDir().resolve("standby.signal")).doesNotExist();
      server.stop("fast");
      assertThat(confused.check(call()).detail()).contains("serves " + other.dataDir());
    }
  }

  @Test
  void keepsDebiansLayoutAndPeerAuthentication() throws IOException {
    String owner = Files.getOwner(server.dataDir()).getName();
    if (!owner.equals("postgres")) {
      server.query("create role \"" + owner + "\" superuser login");
    }
    server.stop("fast");
    Path config =
        Files.move(
            server.dataDir().resolve("postgresql.conf"), server.home().resolve("postgresql.conf"));
    Path hba =
        Files.move(server.dataDir().resolve("pg_hba.conf"), server.home().resolve("pg_hba.conf"));
    Files.writeString(hba, "local all all peer\nhost all all all scram-sha-256\n");
    Files.writeString(config, "hba_file = '" + hba + "'\n", StandardOpenOption.APPEND);
    server.start(
        "-c config_file=" + config,
        "-c data_directory=" + server.dataDir(),
        "-c 'cluster_name=a b'");
    done(device.fence(call()));
    assertThat(device.position(call())).isPresent();
    done(device.unfence(call()));
    assertThat(server.dataDir().resolve("postmaster.opts"))
        .content()
        .contains("\"cluster_name=a b\"");

    server.stop("fast");
    Files.delete(server.dataDir().resolve("postmaster.opts"));
    assertThat(device.fence(call()).detail()).contains("with.config_file");
    PostgresDevice told = device(server, Map.of("config_file", config.toString()));
    demote(told);
    assertThat(told.check(call()).durable()).isTrue();
  }
}
